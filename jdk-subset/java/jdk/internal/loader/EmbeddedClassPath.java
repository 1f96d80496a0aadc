package jdk.internal.loader;

import java.io.File;
import java.io.IOException;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLConnection;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Enumeration;
import jdk.internal.misc.VM;
import jdk.internal.vm.Jaot;
import sun.net.www.ParseUtil;

/**
 * The resources of the class path that an executable carries. The executable is a zip with entry {@code i} of the class
 * path under {@code cp/i/}, so their URLs also work when a program makes them again from text.
 */
final class EmbeddedClassPath extends URLClassPath {
    /** The executable. It is null in an image, which must not know a path. */
    private URL location;

    EmbeddedClassPath() {
        super(new URL[0]);
    }

    static String folderOf(int entry) {
        return "cp/" + entry + "/";
    }

    URL location() throws MalformedURLException {
        if (location == null) {
            location = ParseUtil.fileToEncodedURL(new File(VM.getSavedProperty("java.class.path")));
        }
        return location;
    }

    @Override
    public URL findResource(String name) {
        int[] entries = Jaot.classPathEntriesWith(name);
        return entries.length == 0 ? null : urlOf(entries[0], name);
    }

    @Override
    public Enumeration<URL> findResources(String name) {
        var urls = new ArrayList<URL>();
        for (int entry : Jaot.classPathEntriesWith(name)) {
            urls.add(urlOf(entry, name));
        }
        return Collections.enumeration(urls);
    }

    @SuppressWarnings("deprecation")
    private URL urlOf(int entry, String name) {
        try {
            String root = location() + "!/" + folderOf(entry);
            URL base = new URL("jar", "", -1, root, new Handler(entry, root));
            // The dot keeps a colon in the name from being taken for the end of a protocol.
            return new URL(base, "./" + ParseUtil.encodePath(name, false));
        } catch (MalformedURLException e) {
            throw new InternalError(e);
        }
    }

    /** URLs that a program derives from a resource's inherit its handler, wherever they lead. */
    private static final class Handler extends sun.net.www.protocol.jar.Handler {
        private final int entry;
        private final String root;

        Handler(int entry, String root) {
            this.entry = entry;
            this.root = root;
        }

        @Override
        protected URLConnection openConnection(URL url) throws IOException {
            return url.getFile().startsWith(root) ? new EmbeddedConnection(url, entry) : super.openConnection(url);
        }
    }
}
