// The classes that Proxy makes: their members, conversions, exceptions, default methods, and what they refuse.
import java.io.FileNotFoundException;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.concurrent.Callable;

public class ProxyClasses {
    public interface Wide {
        long all(boolean z, byte b, char c, short s, int i, long j, float f, double d, String[] texts);
        void read(int... more) throws IOException, InterruptedException;
        Object result();
        default String greet(String name) { return "hello " + name; }
        static void helper() {}
    }

    interface Narrow {
        void read(int... more) throws FileNotFoundException;
        String result();
        char letter();
    }

    interface Clashing { Integer result(); }

    interface Primitive { int result(); }

    static Object proxy(InvocationHandler handler, Class<?>... interfaces) {
        return Proxy.newProxyInstance(ProxyClasses.class.getClassLoader(), interfaces, handler);
    }

    static void show(Callable<Object> action) {
        try {
            System.out.println(action.call());
        } catch (Exception e) {
            System.out.println(e.getClass().getName() + " " + (e instanceof IllegalArgumentException ? e.getMessage() : e.getCause()));
        }
    }

    public static void main(String[] args) {
        Object both = proxy((self, method, arguments) -> {
            System.out.println(method + " " + Arrays.deepToString(arguments));
            return switch (method.getName()) {
                case "all" -> 5L;
                case "greet" -> InvocationHandler.invokeDefault(self, method, arguments);
                case "hashCode" -> null;
                default -> "text";
            };
        }, Wide.class, Narrow.class);
        Arrays.stream(both.getClass().getDeclaredMethods()).map(it -> it.toString().replaceAll("\\$Proxy\\d+", "P")).sorted()
                .forEach(System.out::println);
        show(() -> ((Wide) both).all(true, (byte) -1, 'c', (short) -2, 3, 4, 5, 6, new String[] {"t"}));
        show(() -> ((Wide) both).greet("you") + ((Wide) both).result() + ((Narrow) both).result() + both);
        show(() -> ((Narrow) both).letter());
        show(both::hashCode);
        for (Exception thrown : new Exception[] {new FileNotFoundException(), new IOException(), new ArithmeticException()}) {
            Wide failing = (Wide) proxy((_, _, _) -> { throw thrown; }, Wide.class, Narrow.class);
            show(() -> { failing.read(); return null; });
        }
        show(() -> proxy((_, _, _) -> null, Narrow.class, Clashing.class));
        show(() -> proxy((_, _, _) -> null, Wide.class, Primitive.class));
        Class<?> open = proxy((_, _, _) -> null, Wide.class).getClass();
        System.out.println(Proxy.isProxyClass(open) + " " + open.getModifiers() + " " + open.getModule().isNamed());
    }
}
