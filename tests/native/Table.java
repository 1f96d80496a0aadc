import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The Java half of table.c. */
public class Table {
    static class Base {
        boolean z; byte b; char c; short s; int i; volatile long j; float f; double d; Object l;
        static boolean sz; static byte sb; static char sc; static short ss; static int si; static long sj;
        static float sf; static double sd; static Object sl;

        boolean echo(boolean it) { return it; }
        byte echo(byte it) { return it; }
        char echo(char it) { return it; }
        short echo(short it) { return it; }
        int echo(int it) { return it; }
        long echo(long it) { return it; }
        float echo(float it) { return it; }
        double echo(double it) { return it; }
        Object echo(Object it) { return it; }
        void echo(String it) { System.out.println("base " + it); }

        static boolean same(boolean it) { return it; }
        static byte same(byte it) { return it; }
        static char same(char it) { return it; }
        static short same(short it) { return it; }
        static int same(int it) { return it; }
        static long same(long it) { return it; }
        static float same(float it) { return it; }
        static double same(double it) { return it; }
        static Object same(Object it) { return it; }
        static void same(String it) { System.out.println("static " + it); }
    }

    static class Derived extends Base {
        @Override boolean echo(boolean it) { return !it; }
        @Override byte echo(byte it) { return ++it; }
        @Override char echo(char it) { return ++it; }
        @Override short echo(short it) { return ++it; }
        @Override int echo(int it) { return ++it; }
        @Override long echo(long it) { return ++it; }
        @Override float echo(float it) { return ++it; }
        @Override double echo(double it) { return ++it; }
        @Override Object echo(Object it) { return it + "!"; }
        @Override void echo(String it) { System.out.println("derived " + it); }
    }

    static native void calls(Base object);
    static native void fields(Base object);
    static native void arrays(ByteBuffer direct, ByteBuffer onHeap);
    static native void strings(String text);
    static native void classes(byte[] bytes, ClassLoader loader);
    static native void references();
    static native void watch(Object object);
    static native void reportWatched();
    static native void exceptions(Throwable given);

    static void say(String text, Object object, Throwable thrown) {
        if (object != null && object.getClass().isArray()) {
            Object array = object;
            object = IntStream.range(0, Array.getLength(array)).mapToObj(index -> Array.get(array, index)).toList();
        }
        String line = text + (object == null ? "" : " " + object) + (thrown == null ? "" : " threw " + thrown);
        System.out.println(line.chars().mapToObj(it -> it >= ' ' && it <= '~' ? Character.toString(it) : "\\" + it).collect(Collectors.joining()));
    }

    static String many(int a, float b, long c, double d, byte e, float f, char g, double h, short i, float j, boolean k,
            double l, float m, double n, float o, double p, String q) {
        return Arrays.asList(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q).toString();
    }

    static void collect() {
        System.gc();
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("table");
        calls(new Derived());
        Base it = new Derived();
        fields(it);
        say("seen", new Object[] {it.z, it.b, it.c, it.s, it.i, it.j, it.f, it.d, it.l, Base.sz, Base.sj, Base.sl}, null);
        arrays(ByteBuffer.allocateDirect(9).put(0, (byte) 5), ByteBuffer.allocate(9));
        for (String text : new String[] {"plain", "a\0\u00e9b", "x\u20ac\ud83d\ude00"}) {
            strings(text);
        }
        classes(Table.class.getResourceAsStream("Table$Base.class").readAllBytes(), new ClassLoader(null) {});
        references();
        Thread watcher = new Thread(() -> watch(new int[1]));
        watcher.start();
        watcher.join();
        collect();
        reportWatched();
        try {
            exceptions(new java.io.IOException("given"));
        } catch (Throwable thrown) {
            say("caught", null, thrown);
        }
        System.out.println("done");
    }
}
