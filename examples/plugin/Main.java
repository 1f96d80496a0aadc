import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Arrays;

public class Main {
    private static final String SUFFIX = ".class";

    public static void main(String[] args) throws IOException, ReflectiveOperationException {
        if (args.length == 0 || !new File(args[0]).isDirectory()) {
            System.err.println("usage: plugin FOLDER [TEXT]");
            System.exit(2);
        }
        File folder = new File(args[0]);
        String text = args.length > 1 ? args[1] : "Hello, plug-ins";
        String[] files = folder.list((parent, name) -> name.endsWith(SUFFIX));
        Arrays.sort(files);

        try (URLClassLoader loader = new URLClassLoader(new URL[] {folder.toURI().toURL()})) {
            for (String file : files) {
                Class<?> type = loader.loadClass(file.substring(0, file.length() - SUFFIX.length()));
                if (Plugin.class.isAssignableFrom(type)) {
                    Plugin plugin = type.asSubclass(Plugin.class).getConstructor().newInstance();
                    System.out.println(type.getName() + ": " + plugin.apply(text));
                }
            }
        }
    }
}
