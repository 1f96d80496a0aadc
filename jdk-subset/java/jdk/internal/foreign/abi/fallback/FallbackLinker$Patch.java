package jdk.internal.foreign.abi.fallback;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodType;
import java.util.Map;
import jdk.internal.foreign.abi.AbstractLinker.UpcallStubFactory;
import jdk.internal.foreign.abi.LinkerOptions;
import jdk.internal.foreign.abi.x64.sysv.SysVx64Linker;

/** The JDK describes functions to libffi. Its own calls open an arena and allocate for each argument, so ours replace them. */
final class FallbackLinker$Patch {
    private static native MemorySegment makeCif(MethodType type, FunctionDescriptor function, LinkerOptions options, Arena scope);

    private static native void assertNotEmpty(FunctionDescriptor function);

    private static native IllegalArgumentException empty(MemoryLayout layout);

    protected MethodHandle arrangeDowncall(MethodType type, FunctionDescriptor function, LinkerOptions options) {
        assertNotEmpty(function);
        return new Downcall(makeCif(type, function, options, Arena.ofAuto()), function, options).handle(type);
    }

    protected UpcallStubFactory arrangeUpcall(MethodType type, FunctionDescriptor function, LinkerOptions options) {
        assertNotEmpty(function);
        return new Upcall.Factory(makeCif(type, function, options, Arena.ofAuto()), function);
    }

    /** The platform's own linker knows more names. */
    public Map<String, MemoryLayout> canonicalLayouts() {
        return SysVx64Linker.getInstance().canonicalLayouts();
    }

    /** Empty members are no obstacle, since libffi never sees members. */
    private static void assertNotEmpty(MemoryLayout layout) {
        if (layout.byteSize() == 0) {
            throw empty(layout);
        }
    }
}
