package jdk.internal.foreign.abi.fallback;

import java.lang.foreign.AddressLayout;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import jdk.internal.foreign.Utils;
import jdk.internal.foreign.abi.SharedUtils;

/** A parameter or result of a C function. Unless it is a group, it travels in the low bits of a word. */
final class Carrier {
    static final char ADDRESS = 'L';
    static final char GROUP = 'G';

    /** One of the constants, or the descriptor of a primitive type or of {@code void}. */
    final char kind;

    final MemoryLayout layout;

    private Carrier(MemoryLayout layout) {
        this.layout = layout;
        kind = layout instanceof ValueLayout value ? value.carrier().descriptorString().charAt(0) : layout == null ? 'V' : GROUP;
    }

    static Carrier ofResult(FunctionDescriptor function) {
        return new Carrier(function.returnLayout().orElse(null));
    }

    static Carrier[] ofParameters(FunctionDescriptor function) {
        Carrier[] parameters = new Carrier[function.argumentLayouts().size()];
        for (int index = 0; index < parameters.length; index++) {
            parameters[index] = new Carrier(function.argumentLayouts().get(index));
        }
        return parameters;
    }

    long toWord(Object value) {
        return switch (kind) {
            case 'Z' -> (Boolean) value ? 1 : 0;
            case 'C' -> (Character) value;
            case 'B', 'S', 'I', 'J' -> ((Number) value).longValue();
            case 'F' -> Float.floatToRawIntBits((Float) value);
            case 'D' -> Double.doubleToRawLongBits((Double) value);
            default -> SharedUtils.unboxSegment((MemorySegment) value);
        };
    }

    Object fromWord(long word) {
        return switch (kind) {
            case 'Z' -> (byte) word != 0;
            case 'B' -> (byte) word;
            case 'C' -> (char) word;
            case 'S' -> (short) word;
            case 'I' -> (int) word;
            case 'J' -> word;
            case 'F' -> Float.intBitsToFloat((int) word);
            case 'D' -> Double.longBitsToDouble(word);
            case ADDRESS -> Utils.longToAddress(word, (AddressLayout) layout);
            default -> null;
        };
    }
}
