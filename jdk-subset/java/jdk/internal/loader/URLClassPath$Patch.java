package jdk.internal.loader;

import java.net.URL;
import jdk.internal.vm.Jaot;

final class URLClassPath$Patch {
    private static native URL original$toFileURL(String path);

    /** An image has no class path of files, not even the working directory that an empty one means. */
    private static URL toFileURL(String path) {
        return Jaot.isBuildingImage() ? null : original$toFileURL(path);
    }
}
