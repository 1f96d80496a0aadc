package java.io;

final class File$Patch {
    static final FileSystem FS = null;
}
