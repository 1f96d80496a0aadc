package java.lang;

final class Shutdown$Patch {
    private static native void original$add(int slot, boolean registerShutdownInProgress, Runnable hook);

    /** Signals need a thread and Java handlers only once there is a hook for them to run. */
    static void add(int slot, boolean registerShutdownInProgress, Runnable hook) {
        Terminator.setup();
        original$add(slot, registerShutdownInProgress, hook);
    }
}
