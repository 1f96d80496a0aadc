package java.lang;

abstract class ClassLoader$Patch {
    static volatile ClassLoader scl;

    /** The address of the loader's metadata, or zero until the VM first meets the loader. */
    private int vmLoader;
}
