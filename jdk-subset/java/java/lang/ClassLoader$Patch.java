package java.lang;

import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import jdk.internal.loader.BuiltinClassLoader;
import jdk.internal.loader.ClassOrigins;
import jdk.internal.loader.NativeLibrary;
import jdk.internal.misc.VM;
import jdk.internal.vm.Jaot;

abstract class ClassLoader$Patch {
    static volatile ClassLoader scl;
    private final ConcurrentHashMap<String, NamedPackage> packages = null;

    /** The address of the loader's metadata, or zero until the VM first meets the loader. */
    private int vmLoader;

    /** An object among that metadata, which keeps it from being unloaded. */
    private Object vmAnchor;

    native Package definePackage(String name, Module module);

    private native Package original$getDefinedPackage(String name);

    private native Stream<Package> original$packages();

    private static native NativeLibrary original$loadLibrary(Class<?> caller, String name);

    /** The VM loads for the built-in loaders, which learn of a package only when it is asked for. */
    Package definePackage(Class<?> type) {
        if (type.isPrimitive() || type.isArray()) {
            return null;
        }
        if ((Object) this instanceof BuiltinClassLoader loader && !packages.containsKey(type.getPackageName())) {
            ClassOrigins.describePackage(type, loader);
        }
        return definePackage(type.getPackageName(), type.getModule());
    }

    public final Package getDefinedPackage(String name) {
        Package known = original$getDefinedPackage(name);
        if (known == null && (Object) this instanceof BuiltinClassLoader loader) {
            Class<?> member = Jaot.classInPackage(loader, name);
            return member == null ? null : definePackage(member);
        }
        return known;
    }

    Stream<Package> packages() {
        if ((Object) this instanceof BuiltinClassLoader loader) {
            for (Class<?> member : Jaot.classOfEachPackage(loader)) {
                definePackage(member);
            }
        }
        return original$packages();
    }

    /** The natives of the JDK's own libraries are part of the VM. */
    static NativeLibrary loadLibrary(Class<?> caller, String name) {
        boolean isForJdk = caller != null && VM.isSystemDomainLoader(caller.getClassLoader());
        return isForJdk ? null : original$loadLibrary(caller, name);
    }
}
