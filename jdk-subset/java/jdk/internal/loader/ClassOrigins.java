package jdk.internal.loader;

import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.net.URL;
import java.security.CodeSigner;
import java.security.CodeSource;
import java.security.Permissions;
import java.security.ProtectionDomain;
import java.util.concurrent.ConcurrentHashMap;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import jdk.internal.vm.Jaot;
import sun.net.www.ParseUtil;

/** What the platform and application loaders would have noted about the classes that the VM loads for them. */
public final class ClassOrigins {
    /** By module or by the index of a class-path entry. */
    private static final ConcurrentHashMap<Object, ProtectionDomain> DOMAINS = new ConcurrentHashMap<>();

    private ClassOrigins() {}

    /** Null unless the VM found the class itself. */
    public static ProtectionDomain domainOf(Class<?> type, ClassLoader loader) {
        int entry = Jaot.originOf(type);
        if (entry == Jaot.NOT_FOUND_BY_VM) {
            return null;
        }
        Object key = entry == Jaot.IN_MODULE ? type.getModule() : Integer.valueOf(entry);
        if (!DOMAINS.containsKey(key)) {
            var source = new CodeSource(location(type.getModule(), entry), (CodeSigner[]) null);
            DOMAINS.putIfAbsent(key, new ProtectionDomain(source, new Permissions(), loader, null));
        }
        return DOMAINS.get(key);
    }

    /** Defines the package of a class from a jar on the class path, with what the jar's manifest says of it. */
    public static void describePackage(Class<?> type, BuiltinClassLoader loader) {
        int entry = Jaot.originOf(type);
        if (entry < Jaot.modulePathLength() || type.getPackageName().isEmpty() || Jaot.classPathEntryName(entry).endsWith("/")) {
            return;
        }
        try {
            Manifest manifest = manifestOf(entry);
            if (manifest != null) {
                patched(loader).definePackage(type.getPackageName(), manifest, location(type.getModule(), entry));
            }
        } catch (IOException | IllegalArgumentException e) {
            // The package is left without a description, or another thread has given it one.
        }
    }

    /** Where a file of a class-path entry can be opened. */
    public static URI addressOf(int entry, String name) {
        boolean isEmbedded = patched(ClassLoaders.appClassLoader()).ucp instanceof EmbeddedClassPath;
        String root = String.valueOf(location(null, entry));
        if (isEmbedded || !root.endsWith("/")) {
            root = "jar:" + root + "!/" + (isEmbedded ? EmbeddedClassPath.folderOf(entry) : "");
        }
        return URI.create(root + ParseUtil.encodePath(name, false));
    }

    static Manifest manifestOf(int entry) throws IOException {
        byte[] bytes = Jaot.classPathResource(entry, JarFile.MANIFEST_NAME);
        return bytes == null ? null : new Manifest(new ByteArrayInputStream(bytes));
    }

    private static URL location(Module module, int entry) {
        try {
            if (entry == Jaot.IN_MODULE) {
                return URI.create("jrt:/" + module.getName()).toURL();
            } else if (patched(ClassLoaders.appClassLoader()).ucp instanceof EmbeddedClassPath embedded) {
                return embedded.location();
            }
            return ParseUtil.fileToEncodedURL(new File(Jaot.classPathEntryName(entry)).getCanonicalFile());
        } catch (IOException e) {
            return null;
        }
    }

    private static BuiltinClassLoader$Patch patched(Object loader) {
        return (BuiltinClassLoader$Patch) loader;
    }
}
