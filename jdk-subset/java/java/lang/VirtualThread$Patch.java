package java.lang;

final class VirtualThread$Patch {
    private volatile Thread carrierThread;

    Thread carrier() {
        return carrierThread;
    }

    private native void unblock();

    /** Waits for a thread that may try again to enter its monitor. */
    private static native VirtualThread$Patch nextToUnblock();

    private static void unblockVirtualThreads() {
        while (true) {
            nextToUnblock().unblock();
        }
    }

    // There is neither JVMTI nor a flight recorder to tell.

    private void notifyJvmtiStart() {}

    private void notifyJvmtiEnd() {}

    private void notifyJvmtiMount(boolean hide) {}

    private void notifyJvmtiUnmount(boolean hide) {}

    private static void notifyJvmtiDisableSuspend(boolean enter) {}

    private static void postPinnedEvent(String operation) {}
}
