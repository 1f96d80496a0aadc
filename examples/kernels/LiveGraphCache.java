// Exercises the old generation and write barriers by mutating a graph and an LRU cache that outlive every round.
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SplittableRandom;

public final class LiveGraphCache {
    private static final int MEMBERS = 200_000;
    private static final int CACHE_CAPACITY = 40_000;
    private static final int OPERATIONS = 240_000;

    // Posts and cache keys carry their epoch, so leftovers of earlier rounds stay live but never affect a result.
    private record Post(int epoch, long score, Member mentions) {}

    private record Key(int epoch, int memberId) {}

    private static final class Member {
        final int id;
        final Member[] friends = new Member[4];
        Post latest;

        Member(int id) {
            this.id = id;
        }

        long influence(int epoch) {
            Post post = latest;
            return post != null && post.epoch() == epoch ? post.score() + post.mentions().id : id;
        }
    }

    @SuppressWarnings("serial")
    private static final class FeedCache extends LinkedHashMap<Key, long[]> {
        FeedCache() {
            super(16, 0.75f, true);
        }

        @Override
        protected boolean removeEldestEntry(Map.Entry<Key, long[]> eldest) {
            return size() > CACHE_CAPACITY;
        }
    }

    private static final Member[] members = buildGraph();
    private static final FeedCache feeds = new FeedCache();
    private static int lastEpoch;

    private static Member[] buildGraph() {
        Member[] graph = new Member[MEMBERS];
        for (int i = 0; i < graph.length; i++) {
            graph[i] = new Member(i);
        }
        SplittableRandom random = new SplittableRandom(7);
        for (Member member : graph) {
            for (int i = 0; i < member.friends.length; i++) {
                member.friends[i] = graph[(member.id + 1 + random.nextInt(2000)) % graph.length];
            }
        }
        return graph;
    }

    private static long[] feedOf(Member member, int epoch) {
        Key key = new Key(epoch, member.id);
        long[] feed = feeds.get(key);
        if (feed == null) {
            feed = new long[member.friends.length];
            for (int i = 0; i < feed.length; i++) {
                feed[i] = member.friends[i].influence(epoch);
            }
            feeds.put(key, feed);
        }
        return feed;
    }

    public static long run(long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        int epoch = ++lastEpoch;
        long checksum = 0;
        for (int i = 0; i < OPERATIONS; i++) {
            Member member = members[random.nextInt(random.nextInt(4) == 0 ? MEMBERS : MEMBERS / 10)];
            for (long item : feedOf(member, epoch)) {
                checksum = checksum * 31 + item;
            }
            Member friend = member.friends[random.nextInt(member.friends.length)];
            member.latest = new Post(epoch, checksum >>> 40, friend);
            friend.latest = new Post(epoch, friend.influence(epoch) + 1, member);
        }
        return checksum;
    }

    public static void main(String[] args) throws Exception { Harness.measure(args, LiveGraphCache::run); }
}
