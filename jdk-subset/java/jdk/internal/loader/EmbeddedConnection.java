package jdk.internal.loader;

import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.net.JarURLConnection;
import java.net.URL;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import jdk.internal.vm.Jaot;
import sun.net.www.ParseUtil;

/** A resource of an executable. It is read through the VM's index, and appears to be in a jar of its own entry's files. */
final class EmbeddedConnection extends JarURLConnection {
    private final int entry;
    private final String name;
    private byte[] contents;
    private JarFile jar;

    EmbeddedConnection(URL url, int entry) throws IOException {
        super(url);
        this.entry = entry;
        this.name = super.getEntryName().substring(EmbeddedClassPath.folderOf(entry).length());
    }

    @Override
    public void connect() throws IOException {
        if (!connected) {
            contents = Jaot.classPathResource(entry, name);
            if (contents == null) {
                throw new FileNotFoundException("JAR entry " + name + " not found in jar file " + executable());
            }
            connected = true;
        }
    }

    @Override
    public InputStream getInputStream() throws IOException {
        connect();
        // As a file: URL does, a folder of a class-path folder reads as the names in it.
        if (contents.length == 0 && Jaot.classPathEntryName(entry).endsWith("/")) {
            try (var files = new EmbeddedJar(executable(), entry)) {
                return new ByteArrayInputStream(files.listing(name).getBytes());
            }
        }
        return new ByteArrayInputStream(contents);
    }

    @Override
    public String getEntryName() {
        return name.isEmpty() ? null : name;
    }

    @Override
    public JarFile getJarFile() throws IOException {
        connect();
        if (jar == null) {
            jar = new EmbeddedJar(executable(), entry);
        }
        return jar;
    }

    @Override
    public JarEntry getJarEntry() throws IOException {
        return name.isEmpty() ? null : getJarFile().getJarEntry(name);
    }

    @Override
    public long getContentLengthLong() {
        try {
            connect();
            return contents.length;
        } catch (IOException e) {
            return -1;
        }
    }

    @Override
    public String getContentType() {
        String type;
        try {
            type = guessContentTypeFromStream(getInputStream());
        } catch (IOException e) {
            type = null;
        }
        type = type == null ? guessContentTypeFromName(name) : type;
        return type == null ? "content/unknown" : type;
    }

    /** In whole seconds, as from a header field. */
    @Override
    public long getLastModified() {
        return executable().lastModified() / 1000 * 1000;
    }

    private File executable() {
        return new File(ParseUtil.decode(getJarFileURL().getFile()));
    }
}
