package java.lang.invoke;

final class ResolvedMethodName$Patch {
    /** The address of the method's metadata. */
    private int vmTarget;
}
