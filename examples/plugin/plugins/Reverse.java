public class Reverse implements Plugin {
    @Override
    public String apply(String text) {
        return new StringBuilder(text).reverse().toString();
    }
}
