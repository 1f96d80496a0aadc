package jdk.internal.reflect;

import java.lang.invoke.MethodHandle;
import java.lang.reflect.Method;
import java.util.Arrays;
import jdk.internal.vm.annotation.Hidden;

/** Only hidden frames are replaced, so stack traces stay as they are on {@code java}. */
final class DirectMethodHandleAccessor$Patch extends MethodAccessorImpl {
    private ReflectiveCall call;

    private DirectMethodHandleAccessor$Patch(Method method, MethodHandle target, boolean hasCallerParameter) {}

    private static native Method findCSMethodAdapter(Method method);

    private native boolean hasCallerParameter();

    @Override
    public native Object invoke(Object receiver, Object[] arguments);

    static MethodAccessorImpl of(Method method, boolean isCallerSensitive) {
        Method adapter = isCallerSensitive ? findCSMethodAdapter(method) : null;
        var accessor = new DirectMethodHandleAccessor$Patch(method, null, adapter != null);
        accessor.call = new ReflectiveCall(adapter != null ? adapter : method);
        return accessor;
    }

    @Hidden
    private Object invokeImpl(Object receiver, Object[] arguments) throws Throwable {
        return call.invoke(receiver, arguments);
    }

    /** A caller-sensitive method without an adapter finds the same caller on the stack. */
    @Hidden
    private Object invokeImpl(Object receiver, Object[] arguments, Class<?> caller) throws Throwable {
        if (hasCallerParameter()) {
            arguments = arguments == null ? new Object[1] : Arrays.copyOf(arguments, arguments.length + 1, Object[].class);
            arguments[arguments.length - 1] = caller;
        }
        return call.invoke(receiver, arguments);
    }
}
