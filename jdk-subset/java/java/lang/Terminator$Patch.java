package java.lang;

import jdk.internal.misc.VM;

final class Terminator$Patch {
    private static native void original$setup();

    /** Booting leaves the signals to the VM's default handlers, which need no thread. */
    static void setup() {
        if (VM.initLevel() > 0) {
            original$setup();
        }
    }
}
