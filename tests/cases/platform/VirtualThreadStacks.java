// Checks the stacks of virtual threads: traces, overflow, survival while parked, and release when unreachable.
// options: -Djdk.trackAllThreads=false -Djdk.virtualThreadScheduler.parallelism=3
import java.lang.ref.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.concurrent.locks.LockSupport;

public class VirtualThreadStacks {
    static volatile boolean isSpinning;
    static volatile Object garbage;

    static void print(String title, StackTraceElement[] trace) {
        System.out.println(title + Arrays.stream(trace).map(StackTraceElement::getMethodName).toList());
    }

    static Thread await(Thread thread, Thread.State state) {
        while (thread.getState() != state) {
            Thread.yield();
        }
        return thread;
    }

    static void showItself() {
        print("own ", new Throwable().getStackTrace());
        System.out.println("walked " + StackWalker.getInstance().walk(it -> it.map(f -> f.getMethodName()).toList()));
        System.out.println(Thread.currentThread().toString().replaceAll("\\d+", "N"));
        LockSupport.park();
        isSpinning = true;
        while (isSpinning) {}
    }

    static void traces() throws Exception {
        Thread thread = await(Thread.startVirtualThread(VirtualThreadStacks::showItself), Thread.State.WAITING);
        System.gc();
        print("unmounted ", thread.getStackTrace());
        LockSupport.unpark(thread);
        while (!isSpinning) {
            Thread.yield();
        }
        print("mounted ", thread.getStackTrace());
        System.out.println("listed: " + Thread.getAllStackTraces().containsKey(thread));
        isSpinning = false;
        thread.join();
        print("ended ", thread.getStackTrace());
    }

    static long descend(int depth, Runnable atBottom) {
        long[] mine = {depth};
        if (depth == 0) {
            atBottom.run();
            return 0;
        }
        return descend(depth - 1, atBottom) + mine[0];
    }

    static void overflow() throws Exception {
        Thread.startVirtualThread(() -> {
            for (int i = 0; i < 2; i++) {
                try {
                    descend(-1, null);
                } catch (StackOverflowError e) {
                    System.out.println("overflowed, then " + descend(500, Thread::yield));
                }
            }
        }).join();
    }

    /** Enough threads for some of their stacks to be packed away, with collections of both kinds between their turns. */
    static void survival() throws Exception {
        int count = 6000;
        var phases = new Phaser(count + 1);
        var sum = new AtomicLong();
        var threads = new ArrayList<Thread>();
        for (int i = 0; i < count; i++) {
            int id = i;
            threads.add(Thread.startVirtualThread(() -> {
                for (int round = 0; round < 3; round++) {
                    var text = new StringBuilder().append(id + round);
                    synchronized (text) {
                        sum.addAndGet(descend(id % 1000 == 0 ? 700 : id % 7, phases::arriveAndAwaitAdvance));
                        sum.addAndGet(Thread.holdsLock(text) ? Integer.parseInt(text.toString()) : -1);
                    }
                }
            }));
        }
        for (int round = 0; round < 3; round++) {
            while (phases.getUnarrivedParties() > 1) {
                Thread.sleep(1);
            }
            for (int i = 0; i < 3000; i++) {
                garbage = new byte[20_000];
            }
            if (round > 0) {
                System.gc();
            }
            var trace = Arrays.stream(await(threads.get(1000), Thread.State.WAITING).getStackTrace());
            System.out.println("depth " + trace.filter(it -> it.getMethodName().equals("descend")).count());
            phases.arrive();
        }
        for (Thread thread : threads) {
            thread.join();
        }
        System.out.println("sum " + sum);
    }

    static void hold(List<Reference<Object>> watched, Object next) {
        Object local = new Object();
        watched.add(new WeakReference<>(local));
        LockSupport.park();
        Reference.reachabilityFence(local);
        Reference.reachabilityFence(next);
    }

    /** Each thread is reachable only from the stack of the one after it. */
    static Thread chain(List<Reference<Object>> watched) {
        Thread last = null;
        for (int i = 0; i < 200; i++) {
            var previous = new AtomicReference<>(last);
            last = await(Thread.startVirtualThread(() -> hold(watched, previous.getAndSet(null))), Thread.State.WAITING);
        }
        return last;
    }

    static long survivors(List<Reference<Object>> watched) {
        System.gc();
        System.gc();
        return watched.stream().filter(it -> !it.refersTo(null)).count();
    }

    static void reachability() {
        var watched = new CopyOnWriteArrayList<Reference<Object>>();
        garbage = chain(watched);
        System.out.println("kept through a chain: " + survivors(watched));
        garbage = null;
        watched.clear();
        for (int i = 0; i < 200; i++) {
            await(Thread.startVirtualThread(() -> hold(watched, null)), Thread.State.WAITING);
        }
        // A stale word on a running thread's stack may keep a few.
        System.out.println("abandoned threads are freed: " + (survivors(watched) < 20));
    }

    public static void main(String[] args) throws Exception {
        traces();
        overflow();
        survival();
        reachability();
    }
}
