package jdk.internal.vm;

import java.io.IOException;
import java.nio.charset.Charset;

/** What the VM finds easier to say in Java, and what patches ask of the VM. */
public final class Jaot {
    private Jaot() {}

    /** A class file or other resource of one of the JDK's modules, or null. */
    public static native byte[] moduleResource(String module, String name) throws IOException;

    public static native String[] moduleResourceNames(String module) throws IOException;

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
