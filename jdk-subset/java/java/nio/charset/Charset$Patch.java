package java.nio.charset;

public final class Charset$Patch {
    /** Found again in each run. */
    private static Charset defaultCharset;

    private Charset$Patch() {}

    public static void forgetDefault() {
        defaultCharset = null;
    }
}
