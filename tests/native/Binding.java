import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** The Java half of binding.c. */
public class Binding {
    static class Inner {
        synchronized native Object caf\u00e9_self();
    }

    static final Map<String, Thread> REPORTS = new ConcurrentSkipListMap<>();
    static volatile Object garbage;

    static native int registered(int number);
    static native int over(int number);
    static native int over(String[] texts, long number);
    static native boolean truthy();
    static native byte narrow(int number);
    static native float half(float number);
    static native String many(byte a, float b, long c, double d, char e, float f, short g, double h, boolean i, float j,
            double k, float l, double m, float n, int[] o);
    static native int absent(String text);
    static native void unregister();
    static native void registerPlainMethod();
    static native int recurse(int depth);
    static native String invocation();
    static native boolean callWithKeptEnv();
    static native void runThreads();

    static int descend(int depth) {
        return depth == 0 ? new Throwable().getStackTrace().length : recurse(depth - 1);
    }

    static void pause() throws InterruptedException {
        Thread.sleep(1);
    }

    static void step(int[] count) {
        garbage = new byte[50_000];
        if (++count[0] % 101 == 0) {
            System.gc();
        }
    }

    static void report(int index, int statusBefore, int[] count) {
        Thread thread = Thread.currentThread();
        String name = thread.getName().replaceAll("\\d+", "N");
        REPORTS.put(index + " " + statusBefore + " " + count[0] + " " + name + " " + thread.getThreadGroup().getName()
                + " " + thread.isDaemon() + " " + thread.getState() + " " + thread.getPriority(), thread);
    }

    static void show(Callable<Object> action) {
        try {
            System.out.println(action.call());
        } catch (Throwable thrown) {
            System.out.println(thrown.toString().replace(Path.of("").toAbsolutePath().toString(), ""));
        }
    }

    static Object load(Path file) {
        System.load(file.toAbsolutePath().toString());
        return "loaded";
    }

    public static void main(String[] args) throws Exception {
        show(() -> over(0));
        show(() -> load(Path.of("libmissing.so")));
        show(() -> load(Files.writeString(Path.of("libtext.so"), "no library")));
        Path unpacked = Path.of("unpacked.so");
        Files.copy(Binding.class.getResourceAsStream("libbinding.so"), unpacked);
        show(() -> load(unpacked));
        Files.delete(unpacked);
        Inner inner = new Inner();
        show(() -> registered(5) + " " + over(0) + " " + over(null, 0) + " " + (inner.caf\u00e9_self() == inner));
        show(() -> (truthy() == true) + " " + narrow(0x1ff) + " " + half(3));
        show(() -> many((byte) -1, 2, 1L << 40, 4, '\uffff', 6, (short) -7, 8, true, 10, 11, 12, 13, 14, new int[15]));
        show(() -> absent(""));
        show(() -> {
            registerPlainMethod();
            return "registered";
        });
        show(() -> recurse(20) - recurse(0));
        show(() -> recurse(-1));
        show(Binding::invocation);
        try (var executor = Executors.newVirtualThreadPerTaskExecutor()) {
            var calls = executor.invokeAll(Collections.<Callable<Boolean>>nCopies(20, Binding::callWithKeptEnv));
            show(() -> calls.stream().allMatch(Future::resultNow));
        }
        runThreads();
        REPORTS.forEach((report, thread) -> System.out.println(report + " " + thread.getState()));
        unregister();
        show(() -> registered(5));
        show(() -> over(0));
        System.out.println("done");
    }
}
