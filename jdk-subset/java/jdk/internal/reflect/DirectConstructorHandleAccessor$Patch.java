package jdk.internal.reflect;

import java.lang.invoke.MethodHandle;
import java.lang.reflect.Constructor;
import jdk.internal.misc.Unsafe;
import jdk.internal.vm.annotation.Hidden;

final class DirectConstructorHandleAccessor$Patch extends ConstructorAccessorImpl {
    /** For serialization, a subclass of the constructor's class. */
    private Class<?> instantiated;
    private ReflectiveCall call;

    private DirectConstructorHandleAccessor$Patch(Constructor<?> constructor, MethodHandle target) {}

    @Override
    public native Object newInstance(Object[] arguments);

    static ConstructorAccessorImpl of(Class<?> instantiated, Constructor<?> constructor) {
        var accessor = new DirectConstructorHandleAccessor$Patch(constructor, null);
        accessor.instantiated = instantiated;
        accessor.call = new ReflectiveCall(constructor);
        return accessor;
    }

    @Hidden
    Object invokeImpl(Object[] arguments) throws Throwable {
        Object instance = Unsafe.getUnsafe().allocateInstance(instantiated);
        call.invoke(instance, arguments);
        return instance;
    }
}
