package jdk.internal.foreign.abi.fallback;

import java.lang.foreign.MemoryLayout;
import java.util.Map;
import jdk.internal.foreign.abi.x64.sysv.SysVx64Linker;

final class FallbackLinker$Patch {
    private static native IllegalArgumentException empty(MemoryLayout layout);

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
