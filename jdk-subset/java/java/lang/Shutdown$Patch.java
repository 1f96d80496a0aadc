package java.lang;

import jdk.internal.misc.VM;

final class Shutdown$Patch {
    private static final Runnable[] hooks = null;
    private static int currentRunningHook;
    private static Object lock;

    /** Signals need a thread and Java handlers only once there is a hook for them to run. */
    static void add(int slot, boolean registerShutdownInProgress, Runnable hook) {
        if (slot < 0 || slot >= hooks.length) {
            throw new IllegalArgumentException("Invalid slot: " + slot);
        }
        Terminator.setup();
        synchronized (lock) {
            if (hooks[slot] != null) {
                throw new InternalError("Shutdown hook at slot " + slot + " already registered");
            }
            boolean isTooLate =
                    registerShutdownInProgress ? VM.isShutdown() || slot <= currentRunningHook : currentRunningHook >= 0;
            if (isTooLate) {
                throw new IllegalStateException("Shutdown in progress");
            }
            hooks[slot] = hook;
        }
    }
}
