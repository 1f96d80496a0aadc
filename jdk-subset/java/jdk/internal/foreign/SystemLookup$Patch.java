package jdk.internal.foreign;

import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandles;
import jdk.internal.loader.NativeLibrary;
import jdk.internal.loader.RawNativeLibraries;

final class SystemLookup$Patch {
    private static native SymbolLookup lookup(NativeLibrary library);

    /** The JDK opens an empty library of its own that depends on these. */
    private static SymbolLookup sysLookup() {
        RawNativeLibraries libraries = RawNativeLibraries.newInstance(MethodHandles.lookup());
        SymbolLookup all = lookup(libraries.load("libc.so.6"));
        for (String name : new String[] {"libm.so.6", "libdl.so.2"}) {
            NativeLibrary library = libraries.load(name);
            all = library == null ? all : all.or(lookup(library));
        }
        return all;
    }
}
