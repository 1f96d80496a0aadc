package jdk.internal.vm;

/** Only virtual threads need these pins, so a program without any never initialises {@code Continuation}. */
class ContinuationSupport$Patch {
    public static boolean isSupported() {
        return true;
    }

    private static boolean isSupported0() {
        return true;
    }

    public static void pinIfSupported() {
        if (Thread.currentThread().isVirtual()) {
            Continuation.pin();
        }
    }

    public static void unpinIfSupported() {
        if (Thread.currentThread().isVirtual()) {
            Continuation.unpin();
        }
    }
}
