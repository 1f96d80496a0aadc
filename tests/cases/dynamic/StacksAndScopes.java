// StackWalker through reflection and handles, scoped values after an overflow, shared arenas and sun.misc.Unsafe.
// options: --sun-misc-unsafe-memory-access=allow --enable-native-access=ALL-UNNAMED --add-modules=java.se
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.lang.StackWalker.Option;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Field;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

public class StacksAndScopes {
    static final ScopedValue<String> NAME = ScopedValue.newInstance();
    static long counter = 5;

    static class Parent {
        int made = 1;
    }

    static class Child extends Parent implements Serializable {
        transient int lost = 2;
        final Supplier<String> kept = (Supplier<String> & Serializable) () -> "lambda";
    }

    static String frames() {
        String plain = StackWalker.getInstance(Option.RETAIN_CLASS_REFERENCE).walk(s -> s.map(it -> it.getMethodName() + it.getDescriptor()).toList()).toString();
        var reflective = StackWalker.getInstance(Option.SHOW_REFLECT_FRAMES).walk(s -> s.map(Object::toString).toList());
        var classes = StackWalker.getInstance(Set.of(Option.RETAIN_CLASS_REFERENCE, Option.DROP_METHOD_INFO));
        return plain + "\n" + reflective + "\n" + classes.getCallerClass() + " " + classes.walk(s -> s.count());
    }

    static long depth(int more) {
        return more == 0 ? StackWalker.getInstance().walk(s -> s.skip(3).count()) : depth(more - 1);
    }

    static void overflow() {
        ScopedValue.where(NAME, "inner").run(StacksAndScopes::overflow);
    }

    @SuppressWarnings("removal")
    public static void main(String[] args) throws Throwable {
        var handle = MethodHandles.lookup().findStatic(StacksAndScopes.class, "frames", MethodType.methodType(String.class));
        System.out.println(StacksAndScopes.class.getDeclaredMethod("frames").invoke(null) + "\n" + (String) handle.invokeExact());
        System.out.println(depth(700) + " " + MethodHandleProxies.asInterfaceInstance(Supplier.class, MethodHandles.constant(int.class, 3)).get());

        ScopedValue.where(NAME, "outer").run(() -> {
            try {
                overflow();
            } catch (StackOverflowError e) {
                System.out.println(NAME.get());
            }
        });
        System.out.println(NAME.isBound() + " " + StacksAndScopes.class.getModule().isNativeAccessEnabled());

        Arena arena = Arena.ofShared();
        MemorySegment segment = arena.allocate(1 << 20);
        Thread reader = new Thread(() -> {
            try {
                while (true) {
                    segment.fill(segment.get(ValueLayout.JAVA_BYTE, 7));
                }
            } catch (IllegalStateException e) {
                System.out.println(e.getMessage());
            }
        });
        reader.start();
        Thread.sleep(50);
        arena.close();
        reader.join();

        Field field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        var unsafe = (sun.misc.Unsafe) field.get(null);
        Field statik = StacksAndScopes.class.getDeclaredField("counter");
        unsafe.getAndAddLong(unsafe.staticFieldBase(statik), unsafe.staticFieldOffset(statik), 2);
        System.out.println(counter + " " + ((Parent) unsafe.allocateInstance(Parent.class)).made);

        var bytes = new ByteArrayOutputStream();
        new ObjectOutputStream(bytes).writeObject(List.of(new Child()));
        Child copy = (Child) ((List<?>) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject()).getFirst();
        System.out.println(copy.made + " " + copy.lost + " " + copy.kept.get());
    }
}
