package jdk.internal.loader;

public final class ClassLoaders$Patch {
    private ClassLoaders$Patch() {}

    public static void useEmbeddedClassPath() {
        ((BuiltinClassLoader) ClassLoaders.appClassLoader()).setClassPath(new EmbeddedClassPath());
    }
}
