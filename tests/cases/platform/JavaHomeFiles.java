// The files under java.home that libraries read can be opened, listed and examined.
import java.io.*;
import java.nio.channels.FileChannel;
import java.nio.file.*;
import java.security.KeyStore;
import java.util.*;

public class JavaHomeFiles {
    public static void main(String[] args) throws Exception {
        Path home = Path.of(System.getProperty("java.home")), zones = home.resolve("lib/tzdb.dat");
        System.out.println(List.of(Files.isDirectory(home), Files.isRegularFile(zones), Files.isReadable(zones), Files.size(zones)));
        try (var stream = new FileInputStream(zones.toFile()); var channel = FileChannel.open(zones)) {
            System.out.println(Arrays.hashCode(stream.readAllBytes()) + " " + channel.map(FileChannel.MapMode.READ_ONLY, 0, 9).getLong());
        }
        try (var all = Files.walk(home.resolve("conf/security/policy"))) {
            System.out.println(all.map(home::relativize).sorted().toList());
        }
        System.out.println(new TreeSet<>(List.of(home.resolve("conf/security").toFile().list())));
        File roundabout = new File(home + "/lib/../conf/./missing");
        System.out.println(roundabout.exists() + " " + roundabout.getCanonicalPath().endsWith("/conf/missing"));
        System.out.println(Files.isSameFile(home.resolve("conf/../lib/tzdb.dat"), zones) + " " + Files.isSameFile(home, zones));
        for (String name : List.of("conf", "conf/missing")) {
            try {
                new FileInputStream(home.resolve(name).toFile());
            } catch (FileNotFoundException e) {
                System.out.println(e.getMessage().replace(home.toString(), ""));
            }
        }
        System.out.println(KeyStore.getInstance(home.resolve("lib/security/cacerts").toFile(), (char[]) null).size() > 0);
    }
}
