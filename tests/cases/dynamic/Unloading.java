// A class is unloaded once nothing can reach it, and not while an instance, a frame or a stack trace can.
import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.ClassFile;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandles;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.lang.reflect.Proxy;
import java.util.concurrent.Callable;
import java.util.function.Function;

public class Unloading {
    public static class Guest implements Runnable {
        static final int[] STATE = {41};

        public static Object callBack(Callable<Object> host) throws Exception {
            Runnable increment = () -> STATE[0]++;
            increment.run();
            return host.call() + " " + STATE[0];
        }

        @Override
        public void run() {
            throw new IllegalStateException("from " + STATE[0]);
        }
    }

    static class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    static byte[] guest;
    static Object holder;
    static Reference<Object> watched;

    static Class<?> watch(Class<?> type) {
        watched = new WeakReference<>(type);
        return type;
    }

    static boolean isGone() {
        for (int i = 0; i < 3 && !watched.refersTo(null); i++) {
            System.gc();
        }
        return watched.refersTo(null);
    }

    /** On a thread of its own, whose stack is gone afterwards. */
    static void apart(Callable<Object> action) throws Exception {
        Thread thread = new Thread(() -> {
            try {
                holder = action.call();
            } catch (Exception e) {
                holder = e;
            }
        });
        thread.start();
        thread.join();
    }

    static void check(String label, Callable<Object> make, Function<Object, Object> use) throws Exception {
        apart(make);
        System.out.print(label + ": gone while held " + isGone());
        apart(() -> use.apply(holder));
        System.out.println(", " + holder + ", gone after " + isGone());
    }

    static Class<?> fresh() {
        return watch(new Loader().define(guest));
    }

    public static void main(String[] args) throws Exception {
        guest = Unloading.class.getResourceAsStream("Unloading$Guest.class").readAllBytes();
        check("mirror", Unloading::fresh, type -> ((Class<?>) type).getName());
        check("loader", () -> fresh().getClassLoader(), loader -> loader.getClass().getName());
        check("instance", () -> fresh().getConstructor().newInstance(), guest -> guest.getClass().getName());
        check("array", () -> Array.newInstance(fresh(), 0, 0), array -> array.getClass().getName());
        check("trace", () -> {
            ((Runnable) fresh().getConstructor().newInstance()).run();
            return null;
        }, thrown -> ((Throwable) thrown).getStackTrace()[0].getMethodName());
        check("proxy", () -> {
            Object proxy = Proxy.newProxyInstance(new Loader(), new Class<?>[] {Runnable.class}, (_, _, _) -> "proxied");
            watch(proxy.getClass());
            return proxy;
        }, Object::toString);
        byte[] hidden = ClassFile.of().build(ClassDesc.of("Hidden"), type -> type.withMethodBody("answer",
                MethodTypeDesc.of(CD_int), ClassFile.ACC_PUBLIC | ClassFile.ACC_STATIC, code -> code.bipush(42).ireturn()));
        check("hidden", () -> watch(MethodHandles.lookup().defineHiddenClass(hidden, true).lookupClass()),
                type -> ((Class<?>) type).isHidden());
        apart(() -> fresh().getMethod("callBack", Callable.class).invoke(null, (Callable<Object>) Unloading::isGone));
        System.out.println("frame: gone while running " + holder + ", gone after " + isGone());

        apart(() -> watched = new WeakReference<>(("interned " + args.length).intern()));
        System.out.println("interned string: gone " + isGone());

        int count = args.length == 0 ? 5000 : Integer.parseInt(args[0]), sum = 0;
        for (int i = 0; i < count; i++) {
            sum += (int) new Loader().define(hidden).getMethod("answer").invoke(null);
        }
        System.out.println(sum);
    }
}
