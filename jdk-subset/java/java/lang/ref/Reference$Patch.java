package java.lang.ref;

abstract class Reference$Patch {
    private static native void processPendingReferences();

    /** The VM starts the thread when a collection first clears a reference. */
    static void startReferenceHandlerThread(ThreadGroup group) {}

    private static void handleReferences() {
        while (true) {
            processPendingReferences();
        }
    }
}
