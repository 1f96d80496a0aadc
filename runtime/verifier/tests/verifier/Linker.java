import java.io.*;
import java.lang.invoke.MethodHandles;
import java.util.*;

/** Defines and links each class in a file of length-prefixed class files, runs none of them, and prints the verdicts. */
public class Linker extends ClassLoader {
    static final Map<String, Optional<byte[]>> FILES = new HashMap<>();

    static Optional<byte[]> read(String name) {
        try (InputStream in = getSystemResourceAsStream(name.replace('.', '/') + ".class")) {
            return in == null ? Optional.empty() : Optional.of(in.readAllBytes());
        } catch (IOException | IllegalArgumentException e) {
            return Optional.empty();
        }
    }

    /** Defines its own copy of all that it may, so that a class shares its run-time package with its neighbours. */
    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (name.startsWith("java.")) {
            return getPlatformClassLoader().loadClass(name);
        }
        byte[] bytes = FILES.computeIfAbsent(name, Linker::read).orElseThrow(() -> new ClassNotFoundException(name));
        return defineClass(name, bytes, 0, bytes.length);
    }

    static String link(byte[] bytes) {
        try {
            Class<?> defined = new Linker().defineClass(null, bytes, 0, bytes.length);
            // Looking for a member links the class and does not initialize it.
            MethodHandles.privateLookupIn(defined, MethodHandles.lookup()).findStaticGetter(defined, "no such field", int.class);
            throw new AssertionError();
        } catch (NoSuchFieldException e) {
            return "accepted ";
        } catch (IllegalAccessException | LinkageError | SecurityException e) {
            Throwable error = e instanceof IllegalAccessException ? e.getCause() : e;
            String message = String.valueOf(error.getMessage()).replaceAll("[^!-~]+", " ");
            return error.getClass().getSimpleName() + " " + message.substring(0, Math.min(message.length(), 500));
        }
    }

    public static void main(String[] arguments) throws IOException {
        try (var in = new DataInputStream(new BufferedInputStream(new FileInputStream(arguments[0])))) {
            while (in.available() > 0) {
                System.out.println(link(in.readNBytes(in.readInt())));
            }
        }
    }
}
