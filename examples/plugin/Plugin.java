/** What a class loaded at run time implements. It also needs a public constructor without parameters. */
public interface Plugin {
    String apply(String text);
}
