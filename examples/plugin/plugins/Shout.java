import java.util.Locale;

public class Shout implements Plugin {
    @Override
    public String apply(String text) {
        return text.toUpperCase(Locale.ROOT) + "!";
    }
}
