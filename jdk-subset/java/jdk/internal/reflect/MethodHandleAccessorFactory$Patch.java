package jdk.internal.reflect;

import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;

/** Reflection generates no classes, which would be slow to make and would run interpreted. */
final class MethodHandleAccessorFactory$Patch {
    private static native void ensureClassInitialized(Class<?> type);

    private static native boolean constructorInSuperclass(Class<?> type, Constructor<?> constructor);

    static MethodAccessorImpl newMethodAccessor(Method method, boolean isCallerSensitive) {
        ensureClassInitialized(method.getDeclaringClass());
        return DirectMethodHandleAccessor$Patch.of(method, isCallerSensitive);
    }

    static ConstructorAccessorImpl newConstructorAccessor(Constructor<?> constructor) {
        return newSerializableConstructorAccessor(constructor.getDeclaringClass(), constructor);
    }

    static ConstructorAccessorImpl newSerializableConstructorAccessor(Class<?> type, Constructor<?> constructor) {
        if (!constructorInSuperclass(type, constructor)) {
            throw new UnsupportedOperationException(constructor + " not a superclass of " + type.getName());
        }
        ensureClassInitialized(type);
        return DirectConstructorHandleAccessor$Patch.of(type, constructor);
    }

    static FieldAccessorImpl newFieldAccessor(Field field, boolean isReadOnly) {
        ensureClassInitialized(field.getDeclaringClass());
        return new OffsetFieldAccessor(field, isReadOnly);
    }
}
