package java.lang.invoke;

final class MemberName$Patch {
    /** The address of the metadata of the method or field, once resolved. */
    private int vmTarget;
}
