package java.util;

public final class Locale$Patch {
    private static volatile Locale defaultLocale;

    private Locale$Patch() {}

    private static native Locale initDefault();

    private static native Locale original$initDefault(Locale.Category category);

    public static void forgetDefault() {
        defaultLocale = null;
    }

    /** An image has no default locale until one is asked for. */
    public static Locale getDefault() {
        if (defaultLocale == null) {
            synchronized (Locale.class) {
                if (defaultLocale == null) {
                    defaultLocale = initDefault();
                }
            }
        }
        return defaultLocale;
    }

    private static Locale initDefault(Locale.Category category) {
        getDefault();
        return original$initDefault(category);
    }
}
