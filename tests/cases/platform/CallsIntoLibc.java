// Calls the C library through the foreign function API: variadics, errno, heap segments, callbacks and arenas.
// options: --enable-native-access=ALL-UNNAMED
import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.Arrays;
import java.util.TreeMap;

public class CallsIntoLibc {
    interface Action {
        Object run() throws Throwable;
    }

    static final Linker LINKER = Linker.nativeLinker();

    static MethodHandle function(String name, FunctionDescriptor descriptor, Linker.Option... options) {
        return LINKER.downcallHandle(LINKER.defaultLookup().findOrThrow(name), descriptor, options);
    }

    static void show(Action action) {
        try {
            System.out.println(action.run());
        } catch (Throwable thrown) {
            System.out.println(thrown.getClass().getName());
        }
    }

    static int compare(MemorySegment key, MemorySegment element) {
        System.gc();
        return Long.compare(key.address(), element.reinterpret(8).get(JAVA_LONG, 0));
    }

    public static void main(String[] args) throws Throwable {
        Arena arena = Arena.ofShared();
        System.out.println(new TreeMap<>(LINKER.canonicalLayouts()));
        show(() -> LINKER.defaultLookup().find("no_such_function"));
        show(() -> SymbolLookup.libraryLookup("libno-such-library.so", arena));
        show(() -> function("powf", FunctionDescriptor.of(JAVA_FLOAT, JAVA_FLOAT, JAVA_FLOAT)).invoke(2f, 10f));

        MemorySegment text = arena.allocate(100);
        MemoryLayout[] doubles = new MemoryLayout[10];
        Arrays.fill(doubles, JAVA_DOUBLE);
        FunctionDescriptor print = FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS, JAVA_LONG).appendArgumentLayouts(doubles);
        show(() -> function("sprintf", print, Linker.Option.firstVariadicArg(2))
                .invoke(text, arena.allocateFrom("%ld" + " %g".repeat(10)), 1L << 40, 1., 2., 3., 4., 5., 6., 7., 8., 9., .5) + " " + text.getString(0));

        FunctionDescriptor parse = FunctionDescriptor.of(JAVA_LONG, ADDRESS, ADDRESS, JAVA_INT);
        int[] errno = new int[2];
        show(() -> function("strtol", parse, Linker.Option.captureCallState("errno"), Linker.Option.critical(true))
                .invoke(MemorySegment.ofArray(errno).asSlice(4), arena.allocateFrom("9".repeat(30)), MemorySegment.NULL, 10) + " " + Arrays.toString(errno));

        FunctionDescriptor fill = FunctionDescriptor.ofVoid(ADDRESS, JAVA_INT, JAVA_LONG);
        long[] words = new long[3];
        show(() -> function("memset", fill, Linker.Option.critical(true)).invoke(MemorySegment.ofArray(words).asSlice(8), 1, 2L) + Arrays.toString(words));
        show(() -> function("memset", fill).invoke(MemorySegment.ofArray(words), 1, 2L));
        show(() -> function("memset", fill).invoke(null, 1, 2L));
        show(() -> LINKER.downcallHandle(fill).invoke(MemorySegment.NULL, text, 1, 2L));

        FunctionDescriptor order = FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS);
        MemorySegment callback = LINKER.upcallStub(MethodHandles.lookup().findStatic(CallsIntoLibc.class, "compare", order.toMethodType()), order, arena);
        MemorySegment sorted = arena.allocateFrom(JAVA_LONG, 2, 3, 5, 7, 11, 13);
        MethodHandle search = function("bsearch", FunctionDescriptor.of(ADDRESS, ADDRESS, ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS));
        show(() -> ((MemorySegment) search.invoke(MemorySegment.ofAddress(11), sorted, 6L, 8L, callback)).address() - sorted.address());

        Thread reader = new Thread(() -> show(() -> {
            for (;;) {
                sorted.get(JAVA_LONG, 0);
            }
        }));
        reader.start();
        arena.close();
        reader.join();
        show(() -> function("memset", fill).invoke(text, 1, 2L));
    }
}
