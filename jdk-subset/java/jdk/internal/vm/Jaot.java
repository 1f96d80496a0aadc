package jdk.internal.vm;

import java.io.IOException;
import java.nio.charset.Charset;

/** What the VM finds easier to say in Java, and what patches ask of the VM. */
public final class Jaot {
    /** What {@link #originOf} returns in place of the index of a class-path entry. */
    public static final int IN_MODULE = -1, NOT_FOUND_BY_VM = -2;

    private Jaot() {}

    /** A class file or other resource of one of the JDK's modules, or null. */
    public static native byte[] moduleResource(String module, String name) throws IOException;

    /** Sorted. */
    public static native String[] moduleResourceNames(String module) throws IOException;

    /** The folders of a module that have files in them or below them. */
    public static native String[] moduleFolders(String module) throws IOException;

    public static native boolean hasModule(String module);

    public static native String[] moduleNames() throws IOException;

    /** The indices of the class-path entries that have a file or folder called {@code name}. */
    public static native int[] classPathEntriesWith(String name);

    /** A file of a class-path entry, or null. A folder's contents are empty. */
    public static native byte[] classPathResource(int entry, String name) throws IOException;

    public static native String[] classPathFiles(int entry) throws IOException;

    /** How many of the class path's first entries are really the module path. */
    public static native int modulePathLength();

    /** A folder's name ends with a slash. */
    public static native String classPathEntryName(int entry);

    /** The index of the class-path entry that a class came from. */
    public static native int originOf(Class<?> type);

    /** A class of that package that the loader has defined, or null. */
    public static native Class<?> classInPackage(ClassLoader loader, String name);

    public static native Class<?>[] classOfEachPackage(ClassLoader loader);

    static String platformString(byte[] bytes) {
        return new String(bytes, Charset.forName(System.getProperty("sun.jnu.encoding")));
    }

    public static native boolean isBuildingImage();

    /** The cause that later uses of a class report, once its initialiser has thrown {@code failure}. */
    static Throwable initializationError(Throwable failure) {
        StringBuilder message = new StringBuilder("Exception ").append(failure.getClass().getName());
        String detail = failure.getMessage();
        if (detail != null) {
            message.append(": ").append(detail);
        }
        message.append(" [in thread \"").append(Thread.currentThread().getName()).append("\"]");
        Throwable summary = new ExceptionInInitializerError(message.toString());
        summary.setStackTrace(failure.getStackTrace());
        return summary;
    }
}
