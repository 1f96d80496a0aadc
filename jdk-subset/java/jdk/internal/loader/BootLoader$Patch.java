package jdk.internal.loader;

final class BootLoader$Patch {
    /** The natives of the JDK's own libraries are part of the VM. */
    public static void loadLibrary(String name) {}
}
