package java.lang;

final class Class$Patch {
    /** The address of the class's metadata. */
    private int vmClass;
}
