// Resources of the class path and of the JDK through every door, and where classes say that they came from.
// resource: data/a b.txt = first
// resource: data/deep/c.txt = second
// resource: greeting.properties = word=hello
import java.io.InputStream;
import java.lang.module.ModuleFinder;
import java.net.JarURLConnection;
import java.net.URI;
import java.net.URL;
import java.net.URLConnection;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.Map;
import java.util.ResourceBundle;

public class ResourcesAndOrigins {
    static String read(InputStream stream) throws Exception {
        try (stream) {
            return new String(stream.readAllBytes()).strip();
        }
    }

    public static void main(String[] args) throws Exception {
        ClassLoader loader = ResourcesAndOrigins.class.getClassLoader();
        URL url = loader.getResource("data/a b.txt");
        System.out.println(url.toString().endsWith("/data/a%20b.txt") + " " + read(url.openStream()));
        System.out.println(read(URI.create(url.toString()).toURL().openStream()));
        System.out.println(url.equals(URI.create(url.toString()).toURL()));
        @SuppressWarnings("deprecation")
        URL sibling = new URL(url, "deep/c.txt");
        System.out.println(read(sibling.openStream()) + " " + read(ResourcesAndOrigins.class.getResourceAsStream("data/deep/../a b.txt")));
        System.out.println(read(loader.getResourceAsStream("data")).lines().toList());
        System.out.println(Collections.list(loader.getResources("data/deep")).size() + " " + loader.getResource("/data"));
        System.out.println(ResourceBundle.getBundle("greeting").getString("word"));
        URLConnection connection = url.openConnection();
        System.out.println(connection.getContentLength() + " " + connection.getContentType() + " " + (connection.getLastModified() > 0));
        System.out.println(!(connection instanceof JarURLConnection jar)
                || jar.getEntryName().equals("data/a b.txt") && jar.getJarEntry().getSize() == connection.getContentLength()
                        && jar.getJarFile().stream().anyMatch(it -> it.getName().equals("data/deep/c.txt")));

        var domain = ResourcesAndOrigins.class.getProtectionDomain();
        Runnable lambda = () -> {};
        System.out.println(Files.exists(Path.of(domain.getCodeSource().getLocation().toURI())) + " " + (domain.getClassLoader() == loader));
        System.out.println((lambda.getClass().getProtectionDomain() == domain) + " " + String.class.getProtectionDomain().getCodeSource());
        System.out.println(java.sql.Date.class.getProtectionDomain().getCodeSource().getLocation());
        ClassLoader platform = ClassLoader.getPlatformClassLoader();
        System.out.println(platform.getDefinedPackage("java.sql") + " " + loader.getDefinedPackage("java.sql") + " " + java.sql.Date.class.getPackage().isSealed());
        System.out.println(Arrays.asList(Package.getPackages()).containsAll(Arrays.asList(String.class.getPackage(), ResourcesAndOrigins.class.getPackage())));

        URL object = Object.class.getResource("Object.class");
        int size = object.openStream().readAllBytes().length;
        System.out.println(object + " " + (size == object.openConnection().getContentLength()));
        FileSystem jrt = FileSystems.getFileSystem(URI.create("jrt:/"));
        System.out.println((Files.size(Path.of(object.toURI())) == size) + " " + Files.exists(jrt.getPath("/modules/java.base/java/nothing")));
        System.out.println(Files.list(jrt.getPath("/")).sorted().toList() + " " + Files.list(jrt.getPath("/packages/java.util.zip")).toList());
        System.out.println(Files.readSymbolicLink(jrt.getPath("/packages/java.lang/java.base")) + " " + jrt.getPath("/packages/java.lang/java.base/java/io").toRealPath());
        System.out.println(Files.walk(jrt.getPath("/modules/java.base/java/lang/ref")).sorted().toList());
        try (FileSystem own = FileSystems.newFileSystem(URI.create("jrt:/"), Map.of("java.home", System.getProperty("java.home")))) {
            System.out.println(Files.isRegularFile(own.getPath("/modules/java.base/module-info.class")));
        }
        try (var reader = ModuleFinder.ofSystem().find("java.base").get().open()) {
            System.out.println(reader.find("java/lang/Void.class") + " " + reader.list().filter(it -> it.startsWith("java/math/Big")).sorted().toList());
        }
    }
}
