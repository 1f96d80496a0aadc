// Sends every kind of method handle and variable handle through the same call sites, which compiled code specialises.
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

public class HandleShortcuts {
    interface Named {
        default String inherited(int n) { return "default " + n; }
    }

    static class Base implements Named {
        int count;
        final int fixed = 3;
        long wide;
        Object item = "item";
        static int shared;

        String open(int n) { return "base " + n; }
        final String closed(int n) { return "final " + n; }
        static String plain(Base base, int n) { return "static " + n; }
    }

    static class Derived extends Base {
        @Override String open(int n) { return "derived " + n; }
    }

    static class Lazy {
        static { System.out.println("Lazy is initialised"); }

        static String plain(Base base, int n) { return "lazy " + n; }
    }

    interface Attempt {
        Object run() throws Throwable;
    }

    static void attempt(Attempt attempt) {
        try {
            System.out.println(attempt.run());
        } catch (Throwable e) {
            System.out.println(e.getClass().getName());
        }
    }

    public static void main(String[] args) throws Throwable {
        var lookup = MethodHandles.lookup();
        var type = MethodType.methodType(String.class, int.class);
        var staticType = type.insertParameterTypes(0, Base.class);
        MethodHandle[] methods = {
            lookup.findVirtual(Base.class, "open", type),
            lookup.findVirtual(Base.class, "closed", type),
            lookup.findVirtual(Base.class, "inherited", type),
            lookup.findVirtual(Named.class, "inherited", type),
            lookup.findVirtual(Derived.class, "open", type),
            lookup.findStatic(Base.class, "plain", staticType),
            lookup.findStatic(Lazy.class, "plain", staticType),
            MethodHandles.dropArguments(MethodHandles.constant(String.class, "constant"), 0, Base.class, int.class),
            null,
        };
        Base[] receivers = {new Base(), new Derived(), null};
        for (MethodHandle method : methods) {
            for (Base receiver : receivers) {
                attempt(() -> (String) method.invokeExact(receiver, 1));
                attempt(() -> (String) method.invoke(receiver, 2));
            }
        }

        VarHandle count = lookup.findVarHandle(Base.class, "count", int.class);
        VarHandle[] variables = {
            count,
            count.withInvokeExactBehavior(),
            lookup.findVarHandle(Base.class, "fixed", int.class),
            lookup.findVarHandle(Base.class, "wide", long.class),
            lookup.findVarHandle(Base.class, "item", Object.class),
            lookup.findStaticVarHandle(Base.class, "shared", int.class),
            MethodHandles.arrayElementVarHandle(int[].class),
            MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN),
        };
        byte[] bytes = {1, 2, 3, 4, 5};
        for (VarHandle variable : variables) {
            for (Object holder : new Object[] {new Derived(), "no holder", null}) {
                attempt(() -> (int) variable.getAndAdd(holder, 2) + " " + variable.compareAndSet(holder, 2, 7));
                attempt(() -> (int) variable.getVolatile(holder));
                attempt(() -> (String) variable.getAcquire(holder));
            }
            attempt(() -> (int) variable.getAndSet(5) + (int) variable.get());
            attempt(() -> (int) variable.get(bytes, 1));
            attempt(() -> (int) variable.get(bytes, 2));
            attempt(() -> (int) variable.get(new int[] {8}, 0));
        }
    }
}
