package java.lang.invoke;

final class Invokers$Patch {
    /** A form of its own helps a method handle only under a JIT, and would replace compiled code with bytecode. */
    static void checkCustomized(MethodHandle handle) {}
}
