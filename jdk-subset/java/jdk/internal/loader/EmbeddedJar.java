package jdk.internal.loader;

import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.util.Collections;
import java.util.Enumeration;
import java.util.TreeSet;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import jdk.internal.vm.Jaot;

/** The part of an executable's zip that holds one class-path entry, with the names that its files had there. */
final class EmbeddedJar extends JarFile {
    private final int entry;
    private final String folder;

    EmbeddedJar(File executable, int entry) throws IOException {
        super(executable, false);
        this.entry = entry;
        this.folder = EmbeddedClassPath.folderOf(entry);
    }

    /** The names in a folder, sorted, each on a line. */
    String listing(String name) {
        String prefix = name.isEmpty() || name.endsWith("/") ? name : name + "/";
        var children = new TreeSet<String>(String.CASE_INSENSITIVE_ORDER.thenComparing(String::compareTo));
        stream().map(JarEntry::getName)
                .filter(path -> path.length() > prefix.length() && path.startsWith(prefix))
                .forEach(path -> children.add(path.substring(prefix.length()).split("/")[0] + "\n"));
        return String.join("", children);
    }

    private JarEntry renamed(ZipEntry stored) {
        var file = new JarEntry(stored.getName().substring(folder.length()));
        file.setMethod(stored.getMethod());
        file.setSize(stored.getSize());
        file.setCompressedSize(stored.getCompressedSize());
        file.setCrc(stored.getCrc());
        file.setTime(stored.getTime());
        return file;
    }

    @Override
    public Stream<JarEntry> stream() {
        return super.stream()
                .filter(stored -> stored.getName().length() > folder.length() && stored.getName().startsWith(folder))
                .map(this::renamed);
    }

    @Override
    public Enumeration<JarEntry> entries() {
        return Collections.enumeration(stream().toList());
    }

    @Override
    public int size() {
        return (int) stream().count();
    }

    @Override
    public ZipEntry getEntry(String name) {
        ZipEntry stored = super.getEntry(folder + name);
        return stored == null ? null : renamed(stored);
    }

    @Override
    public InputStream getInputStream(ZipEntry file) throws IOException {
        byte[] contents = Jaot.classPathResource(entry, file.getName());
        return contents == null ? null : new ByteArrayInputStream(contents);
    }

    @Override
    public Manifest getManifest() throws IOException {
        return ClassOrigins.manifestOf(entry);
    }
}
