// Checks that a program can compile against the platform's classes with the JDK's compiler, and run the result.
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.function.Supplier;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.StandardLocation;
import javax.tools.ToolProvider;

public class SystemCompiler {
    public static void main(String[] args) throws Exception {
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        var files = compiler.getStandardFileManager(null, null, null);
        var listed = files.list(StandardLocation.PLATFORM_CLASS_PATH, "java.lang", Set.of(JavaFileObject.Kind.CLASS), false);
        System.out.println("platform classes: " + listed.iterator().hasNext());

        Files.writeString(Path.of("Late.java"), """
            public class Late implements java.util.function.Supplier<Object> {
                public Object get() { return java.util.List.of(1, 2); }
            }""");
        System.out.println("status: " + compiler.run(null, null, null, "-cp", ".", "Late.java"));
        try (var loader = new URLClassLoader(new URL[] {Path.of("").toUri().toURL()})) {
            System.out.println(((Supplier<?>) loader.loadClass("Late").getConstructor().newInstance()).get());
        }
    }
}
