package jdk.internal.reflect;

import static java.lang.invoke.MemberName$Patch.FLOATING_LAST;
import static java.lang.invoke.MemberName$Patch.INTEGER_LAST;
import static java.lang.invoke.MemberName$Patch.REFERENCES;
import static sun.invoke.util.ValueConversions.primitiveConversion;

import java.lang.invoke.MemberName$Patch;
import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import jdk.internal.loader.BuiltinClassLoader;
import jdk.internal.vm.annotation.Hidden;
import sun.invoke.util.Wrapper;

/**
 * Calls a method or constructor with boxed arguments, in place of the method handles that the JDK would generate classes
 * for. It throws what those throw, from which the JDK's accessors tell a bad argument from the callee's exception.
 */
final class ReflectiveCall {
    /** The shape of a call that {@code MemberName} has no signature for. */
    private static final int SPREAD = -1;

    private final Executable member;
    private final Class<?>[] parameters;
    /** One if there is a receiver. */
    private final int first;
    /** How many references the arguments start with, counting the receiver. */
    private final int references;
    private final int shape;
    private final char result;
    private final boolean dispatches;
    private Selection last;

    /** The method that instances of a class run. */
    private record Selection(Class<?> receiver, MemberName$Patch target) {}

    ReflectiveCall(Executable member) {
        int modifiers = member.getModifiers();
        this.member = member;
        parameters = member.getParameterTypes();
        first = Modifier.isStatic(modifiers) ? 0 : 1;
        result = member instanceof Method method ? Wrapper.basicTypeChar(method.getReturnType()) : 'V';
        dispatches = member instanceof Method
                && (modifiers & (Modifier.STATIC | Modifier.PRIVATE | Modifier.FINAL)) == 0
                && !Modifier.isFinal(member.getDeclaringClass().getModifiers());
        int leading = 0;
        while (leading < parameters.length && !parameters[leading].isPrimitive()) {
            leading++;
        }
        references = first + leading;
        if (leading == parameters.length) {
            shape = references <= 5 ? REFERENCES : SPREAD;
        } else if (leading == parameters.length - 1 && references <= 2) {
            boolean isFloating = parameters[leading] == float.class || parameters[leading] == double.class;
            shape = references + (isFloating ? FLOATING_LAST : INTEGER_LAST);
        } else {
            shape = SPREAD;
        }
    }

    /** The address of the method that a call runs. Without a class it is the member itself. */
    private static native int select(Executable member, Class<?> receiver);

    /** Each argument is in one of the arrays, at its own index. */
    @Hidden
    private static native Object spreadForReference(int method, Object[] references, long[] primitives);

    @Hidden
    private static native long spreadForPrimitive(int method, Object[] references, long[] primitives);

    /** The caller has checked the receiver and the number of arguments. */
    @Hidden
    Object invoke(Object receiver, Object[] arguments) throws Throwable {
        if (shape == SPREAD) {
            return spread(receiver, arguments);
        }
        Object a = first == 1 ? receiver : reference(0, arguments);
        Object b = reference(1, arguments);
        Object c = reference(2, arguments);
        Object d = reference(3, arguments);
        Object e = reference(4, arguments);
        long primitive = shape == REFERENCES ? 0 : unbox(parameters[references - first], arguments[references - first]);
        MemberName$Patch target = target(receiver);
        return switch (result) {
            case 'L' -> target.callForReference(shape, a, b, c, d, e, primitive);
            case 'F', 'D' -> box(Double.doubleToRawLongBits(target.callForFloating(shape, a, b, c, d, e, primitive)));
            default -> box(target.callForInteger(shape, a, b, c, d, e, primitive));
        };
    }

    @Hidden
    private Object spread(Object receiver, Object[] arguments) {
        Object[] objects = new Object[first + parameters.length];
        long[] primitives = new long[objects.length];
        objects[0] = receiver;
        for (int i = 0; i < parameters.length; i++) {
            if (parameters[i].isPrimitive()) {
                primitives[first + i] = unbox(parameters[i], arguments[i]);
            } else {
                objects[first + i] = parameters[i].cast(arguments[i]);
            }
        }
        int method = target(receiver).address();
        return result == 'L'
                ? spreadForReference(method, objects, primitives)
                : box(spreadForPrimitive(method, objects, primitives));
    }

    private Object reference(int position, Object[] arguments) {
        return position < references ? parameters[position - first].cast(arguments[position - first]) : null;
    }

    private MemberName$Patch target(Object receiver) {
        Class<?> type = dispatches ? receiver.getClass() : null;
        Selection known = last;
        return known != null && known.receiver == type ? known.target : selectAndRemember(type);
    }

    private MemberName$Patch selectAndRemember(Class<?> type) {
        var target = MemberName$Patch.ofMethod(select(member, type));
        ClassLoader loader = type == null ? null : type.getClassLoader();
        // Remembering any other class would keep its loader alive.
        if (loader == null
                || loader instanceof BuiltinClassLoader
                || loader == member.getDeclaringClass().getClassLoader()) {
            last = new Selection(type, target);
        }
        return target;
    }

    private static long unbox(Class<?> type, Object value) {
        if (type == int.class) {
            return value instanceof Integer exact ? exact : primitiveConversion(Wrapper.INT, value, false).intValue();
        } else if (type == long.class) {
            return value instanceof Long exact ? exact : primitiveConversion(Wrapper.LONG, value, false).longValue();
        } else if (type == double.class) {
            return Double.doubleToRawLongBits(
                    value instanceof Double exact ? exact : primitiveConversion(Wrapper.DOUBLE, value, false).doubleValue());
        } else if (type == boolean.class && value instanceof Boolean exact) {
            return exact ? 1 : 0;
        } else if (type == float.class) {
            return Integer.toUnsignedLong(
                    Float.floatToRawIntBits(primitiveConversion(Wrapper.FLOAT, value, false).floatValue()));
        } else if (type == byte.class) {
            return primitiveConversion(Wrapper.BYTE, value, false).byteValue();
        } else if (type == short.class) {
            return primitiveConversion(Wrapper.SHORT, value, false).shortValue();
        }
        return primitiveConversion(Wrapper.forPrimitiveType(type), value, false).intValue();
    }

    /** A value narrower than {@code long} is in the low bits. */
    private Object box(long bits) {
        return switch (result) {
            case 'I' -> Integer.valueOf((int) bits);
            case 'J' -> Long.valueOf(bits);
            case 'D' -> Double.valueOf(Double.longBitsToDouble(bits));
            case 'F' -> Float.valueOf(Float.intBitsToFloat((int) bits));
            case 'Z' -> Boolean.valueOf((bits & 1) != 0);
            case 'C' -> Character.valueOf((char) bits);
            case 'S' -> Short.valueOf((short) bits);
            case 'B' -> Byte.valueOf((byte) bits);
            default -> null;
        };
    }
}
