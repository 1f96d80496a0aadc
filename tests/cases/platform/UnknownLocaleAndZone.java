// A locale that is not installed counts as C, and a zone that Java does not know becomes its offset.
// env: LC_ALL=xx_YY.UTF-8
// env: TZ=ABC-5:30
import java.io.File;
import java.nio.file.Files;
import java.util.*;
import java.util.prefs.Preferences;

public class UnknownLocaleAndZone {
    public static void main(String[] args) throws Exception {
        System.out.println(Locale.getDefault() + " " + System.getProperty("sun.jnu.encoding") + " " + TimeZone.getDefault().getID());
        File folder = Files.createTempDirectory(new File("").toPath(), "names").toFile();
        System.out.println(new File(folder, "caf\u00e9").createNewFile() + " " + List.of(folder.list()));
        System.setProperty("java.util.prefs.userRoot", folder.getPath());
        new File(folder, ".java/.userPrefs").mkdirs();
        Preferences node = Preferences.userRoot().node("example");
        node.putInt("answer", 42);
        node.sync();
        System.out.println(Files.readString(new File(folder, ".java/.userPrefs/example/prefs.xml").toPath()));
    }
}
