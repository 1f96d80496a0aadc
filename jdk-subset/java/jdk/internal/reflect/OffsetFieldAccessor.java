package jdk.internal.reflect;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Objects;
import jdk.internal.misc.Unsafe;
import sun.invoke.util.Wrapper;

/**
 * Reads and writes a field of any type at its offset. Each accessor handles its own type and passes the narrower ones
 * down, and a value too wide for the field ends in the JDK's exception for that.
 */
final class OffsetFieldAccessor extends MethodHandleFieldAccessorImpl {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();

    private final Class<?> holder;
    private final Class<?> type;
    /** The first letter of the field's descriptor. */
    private final char kind;
    private final long offset;
    private final boolean isVolatile;

    OffsetFieldAccessor(Field field, boolean isReadOnly) {
        super(field, null, null, isReadOnly, Modifier.isStatic(field.getModifiers()));
        holder = field.getDeclaringClass();
        type = field.getType();
        kind = Wrapper.basicTypeChar(type);
        offset = isStatic() ? UNSAFE.staticFieldOffset(field) : UNSAFE.objectFieldOffset(field);
        isVolatile = Modifier.isVolatile(field.getModifiers());
    }

    /** Static fields follow the class's mirror. */
    private Object base(Object object, boolean isRead) {
        if (isStatic()) {
            return holder;
        } else if (holder.isInstance(object)) {
            return object;
        }
        Objects.requireNonNull(object);
        throw isRead ? newGetIllegalArgumentException(object) : newSetIllegalArgumentException(object);
    }

    @Override
    public Object get(Object object) {
        return switch (kind) {
            case 'L' -> UNSAFE.getReferenceVolatile(base(object, true), offset);
            case 'I' -> Integer.valueOf(getInt(object));
            case 'J' -> Long.valueOf(getLong(object));
            case 'D' -> Double.valueOf(getDouble(object));
            case 'F' -> Float.valueOf(getFloat(object));
            case 'Z' -> Boolean.valueOf(getBoolean(object));
            case 'C' -> Character.valueOf(getChar(object));
            case 'S' -> Short.valueOf(getShort(object));
            default -> Byte.valueOf(getByte(object));
        };
    }

    @Override
    public boolean getBoolean(Object object) {
        if (kind != 'Z') {
            throw newGetBooleanIllegalArgumentException();
        }
        return UNSAFE.getBooleanVolatile(base(object, true), offset);
    }

    @Override
    public byte getByte(Object object) {
        if (kind != 'B') {
            throw newGetByteIllegalArgumentException();
        }
        return UNSAFE.getByteVolatile(base(object, true), offset);
    }

    @Override
    public char getChar(Object object) {
        if (kind != 'C') {
            throw newGetCharIllegalArgumentException();
        }
        return UNSAFE.getCharVolatile(base(object, true), offset);
    }

    @Override
    public short getShort(Object object) {
        return switch (kind) {
            case 'S' -> UNSAFE.getShortVolatile(base(object, true), offset);
            case 'B' -> getByte(object);
            default -> throw newGetShortIllegalArgumentException();
        };
    }

    @Override
    public int getInt(Object object) {
        return switch (kind) {
            case 'I' -> UNSAFE.getIntVolatile(base(object, true), offset);
            case 'C' -> getChar(object);
            case 'S', 'B' -> getShort(object);
            default -> throw newGetIntIllegalArgumentException();
        };
    }

    @Override
    public long getLong(Object object) {
        return switch (kind) {
            case 'J' -> UNSAFE.getLongVolatile(base(object, true), offset);
            case 'I', 'C', 'S', 'B' -> getInt(object);
            default -> throw newGetLongIllegalArgumentException();
        };
    }

    @Override
    public float getFloat(Object object) {
        return switch (kind) {
            case 'F' -> UNSAFE.getFloatVolatile(base(object, true), offset);
            case 'D', 'Z', 'L' -> throw newGetFloatIllegalArgumentException();
            default -> (float) getLong(object);
        };
    }

    @Override
    public double getDouble(Object object) {
        return switch (kind) {
            case 'D' -> UNSAFE.getDoubleVolatile(base(object, true), offset);
            case 'F' -> getFloat(object);
            case 'Z', 'L' -> throw newGetDoubleIllegalArgumentException();
            default -> (double) getLong(object);
        };
    }

    @Override
    public void set(Object object, Object value) throws IllegalAccessException {
        ensureObj(object);
        if (isReadOnly()) {
            throwFinalFieldIllegalAccessException(value);
        }
        if (kind == 'L' && (value == null || type.isInstance(value))) {
            UNSAFE.putReferenceRelease(isStatic() ? holder : object, offset, value);
            finishWrite();
        } else if (value instanceof Integer number && widensFrom('I')) {
            setInt(object, number);
        } else if (value instanceof Long number && widensFrom('J')) {
            setLong(object, number);
        } else if (value instanceof Double number && kind == 'D') {
            setDouble(object, number);
        } else if (value instanceof Boolean truth && kind == 'Z') {
            setBoolean(object, truth);
        } else if (value instanceof Float number && widensFrom('F')) {
            setFloat(object, number);
        } else if (value instanceof Character character && (kind == 'C' || widensFrom('I'))) {
            setChar(object, character);
        } else if (value instanceof Short number && widensFrom('S')) {
            setShort(object, number);
        } else if (value instanceof Byte number && widensFrom('B')) {
            setByte(object, number);
        } else {
            throwSetIllegalArgumentException(value);
        }
    }

    private boolean widensFrom(char from) {
        return kind == from || "BSIJFD".indexOf(kind) > "BSIJFD".indexOf(from);
    }

    private void finishWrite() {
        if (isVolatile) {
            UNSAFE.fullFence();
        }
    }

    @Override
    public void setBoolean(Object object, boolean value) throws IllegalAccessException {
        if (kind == 'Z' && !isReadOnly()) {
            UNSAFE.putBooleanRelease(base(object, false), offset, value);
            finishWrite();
        } else if (kind == 'Z') {
            ensureObj(object);
            throwFinalFieldIllegalAccessException(value);
        } else {
            throwSetIllegalArgumentException(value);
        }
    }

    @Override
    public void setByte(Object object, byte value) throws IllegalAccessException {
        if (kind == 'B' && !isReadOnly()) {
            UNSAFE.putByteRelease(base(object, false), offset, value);
            finishWrite();
        } else if (kind == 'B') {
            ensureObj(object);
            throwFinalFieldIllegalAccessException(value);
        } else if (widensFrom('S')) {
            setShort(object, value);
        } else {
            throwSetIllegalArgumentException(value);
        }
    }

    @Override
    public void setChar(Object object, char value) throws IllegalAccessException {
        if (kind == 'C' && !isReadOnly()) {
            UNSAFE.putCharRelease(base(object, false), offset, value);
            finishWrite();
        } else if (kind == 'C') {
            ensureObj(object);
            throwFinalFieldIllegalAccessException(value);
        } else if (widensFrom('I')) {
            setInt(object, value);
        } else {
            throwSetIllegalArgumentException(value);
        }
    }

    @Override
    public void setShort(Object object, short value) throws IllegalAccessException {
        if (kind == 'S' && !isReadOnly()) {
            UNSAFE.putShortRelease(base(object, false), offset, value);
            finishWrite();
        } else if (kind == 'S') {
            ensureObj(object);
            throwFinalFieldIllegalAccessException(value);
        } else if (widensFrom('I')) {
            setInt(object, value);
        } else {
            throwSetIllegalArgumentException(value);
        }
    }

    @Override
    public void setInt(Object object, int value) throws IllegalAccessException {
        if (kind == 'I' && !isReadOnly()) {
            UNSAFE.putIntRelease(base(object, false), offset, value);
            finishWrite();
        } else if (kind == 'I') {
            ensureObj(object);
            throwFinalFieldIllegalAccessException(value);
        } else if (widensFrom('J')) {
            setLong(object, value);
        } else {
            throwSetIllegalArgumentException(value);
        }
    }

    @Override
    public void setLong(Object object, long value) throws IllegalAccessException {
        if (kind == 'J' && !isReadOnly()) {
            UNSAFE.putLongRelease(base(object, false), offset, value);
            finishWrite();
        } else if (kind == 'J') {
            ensureObj(object);
            throwFinalFieldIllegalAccessException(value);
        } else if (kind == 'F') {
            setFloat(object, (float) value);
        } else if (kind == 'D') {
            setDouble(object, (double) value);
        } else {
            throwSetIllegalArgumentException(value);
        }
    }

    @Override
    public void setFloat(Object object, float value) throws IllegalAccessException {
        if (kind == 'F' && !isReadOnly()) {
            UNSAFE.putFloatRelease(base(object, false), offset, value);
            finishWrite();
        } else if (kind == 'F') {
            ensureObj(object);
            throwFinalFieldIllegalAccessException(value);
        } else if (kind == 'D') {
            setDouble(object, value);
        } else {
            throwSetIllegalArgumentException(value);
        }
    }

    @Override
    public void setDouble(Object object, double value) throws IllegalAccessException {
        if (kind == 'D' && !isReadOnly()) {
            UNSAFE.putDoubleRelease(base(object, false), offset, value);
            finishWrite();
        } else if (kind == 'D') {
            ensureObj(object);
            throwFinalFieldIllegalAccessException(value);
        } else {
            throwSetIllegalArgumentException(value);
        }
    }
}
