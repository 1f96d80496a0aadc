package java.io;

public final class UnixFileSystem$Patch {
    /** Set again in each run. */
    private String userDir;

    private UnixFileSystem$Patch() {}

    public static void setUserDirectory(String directory) {
        ((UnixFileSystem$Patch) (Object) File$Patch.FS).userDir = directory;
    }
}
