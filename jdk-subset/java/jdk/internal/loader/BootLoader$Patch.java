package jdk.internal.loader;

public final class BootLoader$Patch {
    /** Only a JDK without a run-time image needs it. */
    public static String JAVA_HOME;

    private BootLoader$Patch() {}

    /** The natives of the JDK's own libraries are part of the VM. */
    public static void loadLibrary(String name) {}
}
