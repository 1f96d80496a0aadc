import static java.lang.foreign.MemoryLayout.*;
import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.nio.file.Path;
import java.util.HexFormat;

/** The Java half of shapes.c. */
public class Shapes {
    static final Linker LINKER = Linker.nativeLinker();
    static final Arena ARENA = Arena.ofAuto();
    static final MemoryLayout MIXED = structLayout(JAVA_FLOAT, JAVA_INT, JAVA_DOUBLE);
    static final MemoryLayout LARGE = structLayout(sequenceLayout(5, JAVA_LONG));
    static SymbolLookup library;
    static Thread caller;

    static MethodHandle function(String name, FunctionDescriptor descriptor) {
        return LINKER.downcallHandle(library.findOrThrow(name), descriptor);
    }

    static MemorySegment callback(String name, FunctionDescriptor descriptor) throws ReflectiveOperationException {
        return LINKER.upcallStub(MethodHandles.lookup().findStatic(Shapes.class, name, descriptor.toMethodType()), descriptor, ARENA);
    }

    static MemorySegment sample(MemoryLayout layout) {
        MemorySegment value = ARENA.allocate(layout);
        for (int index = 0; index < value.byteSize(); index++) {
            value.set(JAVA_BYTE, index, (byte) (0x40 + index % 3));
        }
        return value;
    }

    static MemorySegment print(MemorySegment value) {
        System.out.println(HexFormat.of().formatHex(value.toArray(JAVA_BYTE)));
        return value;
    }

    static void pass(String name, MemoryLayout layout) throws Throwable {
        FunctionDescriptor direct = FunctionDescriptor.of(layout, layout);
        print((MemorySegment) function(name, direct).invoke(ARENA, sample(layout)));
        MethodHandle through = function(name + "_through", FunctionDescriptor.of(layout, ADDRESS, layout));
        print((MemorySegment) through.invoke(ARENA, callback("print", direct), sample(layout)));
    }

    static float scalars(boolean a, byte b, char c, short d, int e, long f, float g, double h, byte i) {
        System.out.println(java.util.List.of(a, b, (int) c, d, e, f, g, h, i));
        return -g;
    }

    static void arrive(int round) {
        System.gc();
        Thread thread = Thread.currentThread();
        System.out.println(round + " " + thread.isDaemon() + " " + (thread == caller));
        caller = thread;
    }

    public static void main(String[] args) throws Throwable {
        library = SymbolLookup.libraryLookup(Path.of(System.getProperty("java.library.path"), "libshapes.so"), ARENA);
        pass("floats", structLayout(JAVA_FLOAT, sequenceLayout(2, JAVA_FLOAT)));
        pass("mixed", MIXED);
        pass("odd", structLayout(sequenceLayout(3, JAVA_BYTE)));
        pass("large", LARGE);
        pass("integer_union", unionLayout(JAVA_FLOAT, JAVA_INT));
        pass("float_union", unionLayout(sequenceLayout(2, JAVA_FLOAT), JAVA_DOUBLE));
        pass("open_ended", structLayout(JAVA_DOUBLE, sequenceLayout(0, JAVA_LONG)));
        MethodHandle large = function("large", FunctionDescriptor.of(LARGE, LARGE));
        SegmentAllocator onHeap = (size, alignment) -> MemorySegment.ofArray(new long[2]);
        print((MemorySegment) large.invoke(ARENA, MemorySegment.ofArray(new long[] {1, 2, 3, 4, 5})));
        print((MemorySegment) function("mixed", FunctionDescriptor.of(MIXED, MIXED)).invoke(onHeap, sample(MIXED)));
        try {
            large.invoke(ARENA, sample(MIXED));
        } catch (IndexOutOfBoundsException tooSmall) {
            System.out.println("too small");
        }
        FunctionDescriptor scalars = FunctionDescriptor.of(JAVA_FLOAT, JAVA_BOOLEAN, JAVA_BYTE, JAVA_CHAR, JAVA_SHORT, JAVA_INT, JAVA_LONG, JAVA_FLOAT, JAVA_DOUBLE, JAVA_BYTE);
        System.out.println(LINKER.downcallHandle(callback("scalars", scalars), scalars).invoke(true, (byte) -2, '\ufff0', (short) -4, -5, -6L, 7.5f, 8.5, (byte) -9));
        System.out.println(function("negate", FunctionDescriptor.of(JAVA_BYTE, JAVA_BYTE)).invoke((byte) 5));
        FunctionDescriptor spill = FunctionDescriptor.of(JAVA_DOUBLE, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, MIXED, JAVA_SHORT, MIXED, JAVA_FLOAT);
        System.out.println(function("spill", spill).invoke(1L, 2L, 3L, 4L, 5L, sample(MIXED), (short) -7, sample(MIXED), 9f));
        function("on_new_thread", FunctionDescriptor.ofVoid(ADDRESS)).invoke(callback("arrive", FunctionDescriptor.ofVoid(JAVA_INT)));
        System.out.println(caller.getState());
        System.loadLibrary("shapes");
        System.out.println(SymbolLookup.loaderLookup().find("negate").equals(library.find("negate")));
        System.out.println("done");
    }
}
