package java.lang.reflect;

import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import jdk.internal.access.SharedSecrets;
import jdk.internal.loader.ClassLoaderValue;

/** The VM writes a proxy's class file, which saves loading and starting the JDK's class-file library. */
final class Proxy$ProxyBuilder$Patch {
    private static final AtomicLong nextUniqueNumber = null;
    private static final ClassLoaderValue<Boolean> reverseProxyCache = null;

    /** {@code methods} has the public methods of each interface. */
    private static native byte[] generate(String name, int modifiers, Object[] interfaces, Method[][] methods);

    private static Class<?> defineProxyClass(
            Proxy$ProxyBuilder$ProxyClassContext$Patch context, List<Class<?>> interfaces) {
        String simpleName = "$Proxy" + nextUniqueNumber.getAndIncrement();
        String name = context.packageName().isEmpty() ? simpleName : context.packageName() + "." + simpleName;
        var methods = new Method[interfaces.size()][];
        for (int i = 0; i < methods.length; i++) {
            methods[i] = interfaces.get(i).getMethods();
        }
        byte[] classFile = generate(name, context.accessFlags() | Modifier.FINAL, interfaces.toArray(), methods);
        ClassLoader loader = context.module().getClassLoader();
        Class<?> proxy = SharedSecrets.getJavaLangAccess().defineClass(loader, name, classFile, null, "__dynamic_proxy__");
        reverseProxyCache.sub(proxy).putIfAbsent(loader, Boolean.TRUE);
        return proxy;
    }
}

final class Proxy$ProxyBuilder$ProxyClassContext$Patch {
    native Module module();

    native String packageName();

    native int accessFlags();
}
