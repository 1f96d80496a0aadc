package jdk.internal.jrtfs;

import java.io.IOException;
import java.net.URI;
import java.nio.file.FileSystem;
import java.nio.file.Path;
import java.util.Map;
import jdk.internal.util.StaticProperty;

final class JrtFileSystemProvider$Patch {
    public native FileSystem newFileSystem(URI uri, Map<String, ?> environment) throws IOException;

    private native FileSystem original$newFileSystem(String home, URI uri, Map<String, ?> environment)
            throws IOException;

    /** Only another JDK's modules need that JDK's jrt-fs.jar, and an executable has none of its own. */
    private FileSystem newFileSystem(String home, URI uri, Map<String, ?> environment) throws IOException {
        boolean isOwn = Path.of(home).equals(Path.of(StaticProperty.javaHome()));
        return isOwn ? newFileSystem(uri, Map.of()) : original$newFileSystem(home, uri, environment);
    }
}
