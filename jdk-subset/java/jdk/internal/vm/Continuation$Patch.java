package jdk.internal.vm;

import jdk.internal.vm.annotation.Hidden;

/** A continuation runs on a stack of its own, and has no chunks in the heap. */
class Continuation$Patch {
    /** The VM's stack, from the first run until the last. */
    private long stack;

    /** Runs the target, or resumes it. Sets {@code done} when that ends. */
    @Hidden
    private native void runOnOwnStack(boolean isVirtualThread);

    /** Returns zero once the continuation runs again, or at once the reason why it is pinned. */
    @Hidden
    private static native int returnToParent();

    @Hidden
    private static void enterSpecial(Continuation$Patch continuation, boolean isContinue, boolean isVirtualThread) {
        continuation.runOnOwnStack(isVirtualThread);
    }

    @Hidden
    private static int doYield() {
        return returnToParent();
    }

    private boolean isStarted() {
        return stack != 0;
    }

    private boolean isEmpty() {
        return stack == 0;
    }
}
