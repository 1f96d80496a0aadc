package jdk.internal.loader;

import java.net.URL;

public final class ClassLoaders$Patch {
    private ClassLoaders$Patch() {}

    public static void useEmbeddedClassPath() {
        ((BuiltinClassLoader) ClassLoaders.appClassLoader()).setClassPath(new URLClassPath(new URL[0]));
    }
}
