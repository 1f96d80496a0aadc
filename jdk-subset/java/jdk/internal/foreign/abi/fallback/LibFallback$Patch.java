package jdk.internal.foreign.abi.fallback;

final class LibFallback$Patch {
    /** libffi is part of the VM. */
    private static boolean tryLoadLibrary() {
        return true;
    }
}
