// Method.invoke and Constructor.newInstance: every shape of signature, conversions, errors, callers and stack traces.
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Callable;

public class ReflectiveCalls {
    interface Named {
        default String name() { return "default"; }
    }

    static class Base implements Named {
        @Override public String toString() { return "base"; }
        private String secret() { return "base's"; }
    }

    static class Derived extends Base {
        @Override public String name() { return "derived"; }
        String secret() { return "derived's"; }
    }

    static class Shapes {
        static boolean not(boolean value) { return !value; }
        static byte negate(byte value) { return (byte) -value; }
        static char next(char value) { return (char) (value + 1); }
        static short twice(short value) { return (short) (2 * value); }
        static int less(int value) { return value - 100; }
        static long shift(long value) { return value << 33; }
        static float half(float value) { return value / 2; }
        static double third(double value) { return value / 3; }
        static void nothing(Object value) {}
        String text(String value) { return value + "!"; }
        float scale(float value) { return value * 3; }
        long widen(int value) { return value; }
    }

    record Row(int a, String b, double c, long d, float e, Object f, byte g, char h, boolean i, short j, int k) {}

    record Pair(String left, Integer right) {}

    static String join(Object a, String b, Object c, Object d, Object e) { return "" + a + b + c + d + e; }

    static String joinMore(Object a, Object b, Object c, Object d, Object e, String f) { return "" + a + b + c + d + e + f; }

    static double mix(String a, String b, double c) { return a.length() + b.length() + c; }

    static float spread(float a, long b, float c) { return a + b + c; }

    static void fail(Object value) { ((String) value).length(); }

    static void trace() { throw new IllegalStateException(); }

    static void show(String label, Callable<Object> action) {
        String outcome;
        try {
            Object result = action.call();
            outcome = result == null ? "null" : result.getClass().getSimpleName() + " " + result;
        } catch (Exception e) {
            outcome = e + " / " + (e.getCause() == null ? null : e.getCause().getClass());
        }
        System.out.println(label + ": " + outcome);
    }

    static Method method(String name) {
        return Arrays.stream(ReflectiveCalls.class.getDeclaredMethods()).filter(it -> it.getName().equals(name)).findAny().get();
    }

    public static void main(String[] args) throws Exception {
        Object[] values = {true, (byte) -3, 'x', (short) -300, -70000, 5L, 1.5f, -2.25, "s", null};
        Method[] methods = Shapes.class.getDeclaredMethods();
        Arrays.sort(methods, Comparator.comparing(Method::getName));
        for (Method method : methods) {
            for (Object value : values) {
                show(method.getName() + " " + value, () -> method.invoke(new Shapes(), value));
            }
        }
        show("five", () -> method("join").invoke(null, 1, "b", 'c', 4L, null));
        show("six", () -> method("joinMore").invoke(null, 1, 2, 3, 4, 5, "f"));
        show("six, mismatch", () -> method("joinMore").invoke(null, 1, 2, 3, 4, 5, 6));
        show("mix", () -> method("mix").invoke(null, "a", "bc", 1));
        show("spread", () -> method("spread").invoke(null, 1.5f, 'a', 2));
        show("too few", () -> method("mix").invoke(null, "a"));
        show("callee's cast", () -> method("fail").invoke(null, 1));
        show("callee's null", () -> method("fail").invoke(null, (Object) null));

        Method name = Named.class.getMethod("name"), secret = Base.class.getDeclaredMethod("secret");
        for (Object receiver : List.of(new Base(), new Derived(), new Base(), "stranger")) {
            show("name", () -> name.invoke(receiver));
            show("secret", () -> secret.invoke(receiver));
            show("toString", () -> Object.class.getMethod("toString").invoke(receiver));
        }

        Constructor<?> row = Row.class.getDeclaredConstructors()[0], pair = Pair.class.getDeclaredConstructors()[0];
        show("row", () -> row.newInstance(1, "b", 3, 4, 5, 6, (byte) 7, '8', true, (byte) 10, 'a'));
        show("pair", () -> pair.newInstance("a", 1));
        show("pair, mismatch", () -> pair.newInstance("a", "b"));
        show("abstract", () -> Number.class.getConstructor().newInstance());

        show("lookup", () -> MethodHandles.class.getMethod("lookup").invoke(null));
        show("forName", () -> Class.class.getMethod("forName", String.class).invoke(null, "ReflectiveCalls$Base"));
        show("invoke invoke", () -> Method.class.getMethod("invoke", Object.class, Object[].class).invoke(secret, new Base(), null));
        show("polymorphic", () -> MethodHandle.class.getMethod("invoke", Object[].class).invoke(MethodHandles.zero(int.class), (Object) null));
        try {
            method("trace").invoke(null);
        } catch (ReflectiveOperationException e) {
            System.out.println(Arrays.toString(e.getStackTrace()) + "\n" + Arrays.toString(e.getCause().getStackTrace()));
        }
    }
}
