package java.util.concurrent;

public final class ConcurrentHashMap$Patch {
    /** Counted again in each run. */
    static int NCPU;

    private ConcurrentHashMap$Patch() {}

    public static native void runtimeSetup();
}
