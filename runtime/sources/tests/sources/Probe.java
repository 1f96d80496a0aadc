import java.io.InputStream;
import java.net.URI;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** Prints what Java finds on its class path or in a zip. */
class Probe {
    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "resources" -> {
                for (String name : Files.readAllLines(Path.of(args[1]))) {
                    StringBuilder line = new StringBuilder(name);
                    for (URL url : Collections.list(ClassLoader.getSystemResources(name))) {
                        boolean isFolder = url.getProtocol().equals("file") && Files.isDirectory(Path.of(url.toURI()));
                        line.append(" [").append(isFolder ? "" : read(url)).append(']');
                    }
                    System.out.println(line);
                }
            }
            case "zip" -> {
                try (ZipFile zip = new ZipFile(args[1])) {
                    for (ZipEntry entry : Collections.list(zip.entries())) {
                        CRC32 crc = new CRC32();
                        crc.update(zip.getInputStream(entry).readAllBytes());
                        if (crc.getValue() != entry.getCrc()) {
                            throw new AssertionError("wrong CRC for " + entry);
                        }
                    }
                    System.out.println(zip.size());
                }
                for (int i = 2; i < args.length; i++) {
                    System.out.println(read(URI.create("jar:" + Path.of(args[1]).toUri() + "!/" + args[i]).toURL()));
                }
            }
            default -> throw new IllegalArgumentException(args[0]);
        }
    }

    private static String read(URL url) throws Exception {
        try (InputStream input = url.openStream()) {
            return new String(input.readAllBytes(), StandardCharsets.UTF_8);
        }
    }
}
