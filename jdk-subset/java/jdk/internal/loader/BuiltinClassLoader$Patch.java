package jdk.internal.loader;

import java.net.URL;
import java.util.jar.Manifest;

final class BuiltinClassLoader$Patch {
    URLClassPath ucp;

    native Package definePackage(String name, Manifest manifest, URL location);
}
