package java.lang;

final class Module$Patch {
    /** The address of a named module's metadata. */
    private int vmModule;
}
