package java.lang.invoke;

import jdk.internal.vm.annotation.ForceInline;
import jdk.internal.vm.annotation.Hidden;

/**
 * Reflection calls methods through the three {@code call} methods here. A few signatures serve for most methods, because
 * a callee ignores arguments beyond its own, and a last argument or a result may be in the low half of a wider one.
 */
public final class MemberName$Patch {
    /**
     * Up to five references. The other shapes have none, one or two references and then an integer or a floating-point
     * number: add the number of references to them.
     */
    public static final int REFERENCES = 0, INTEGER_LAST = 1, FLOATING_LAST = 4;

    /** The address of the metadata of the method or field, once resolved. */
    private int vmTarget;

    private MemberName$Patch() {}

    public static MemberName$Patch ofMethod(int address) {
        var member = new MemberName$Patch();
        member.vmTarget = address;
        return member;
    }

    public int address() {
        return vmTarget;
    }

    @Hidden
    @ForceInline
    public Object callForReference(int shape, Object a, Object b, Object c, Object d, Object e, long last)
            throws Throwable {
        return switch (shape) {
            case REFERENCES -> MethodHandle.linkToStatic(a, b, c, d, e, this);
            case INTEGER_LAST -> MethodHandle.linkToStatic(last, this);
            case INTEGER_LAST + 1 -> MethodHandle.linkToStatic(a, last, this);
            case INTEGER_LAST + 2 -> MethodHandle.linkToStatic(a, b, last, this);
            case FLOATING_LAST -> MethodHandle.linkToStatic(Double.longBitsToDouble(last), this);
            case FLOATING_LAST + 1 -> MethodHandle.linkToStatic(a, Double.longBitsToDouble(last), this);
            default -> MethodHandle.linkToStatic(a, b, Double.longBitsToDouble(last), this);
        };
    }

    @Hidden
    @ForceInline
    public long callForInteger(int shape, Object a, Object b, Object c, Object d, Object e, long last)
            throws Throwable {
        return switch (shape) {
            case REFERENCES -> (long) MethodHandle.linkToStatic(a, b, c, d, e, this);
            case INTEGER_LAST -> (long) MethodHandle.linkToStatic(last, this);
            case INTEGER_LAST + 1 -> (long) MethodHandle.linkToStatic(a, last, this);
            case INTEGER_LAST + 2 -> (long) MethodHandle.linkToStatic(a, b, last, this);
            case FLOATING_LAST -> (long) MethodHandle.linkToStatic(Double.longBitsToDouble(last), this);
            case FLOATING_LAST + 1 -> (long) MethodHandle.linkToStatic(a, Double.longBitsToDouble(last), this);
            default -> (long) MethodHandle.linkToStatic(a, b, Double.longBitsToDouble(last), this);
        };
    }

    @Hidden
    @ForceInline
    public double callForFloating(int shape, Object a, Object b, Object c, Object d, Object e, long last)
            throws Throwable {
        return switch (shape) {
            case REFERENCES -> (double) MethodHandle.linkToStatic(a, b, c, d, e, this);
            case INTEGER_LAST -> (double) MethodHandle.linkToStatic(last, this);
            case INTEGER_LAST + 1 -> (double) MethodHandle.linkToStatic(a, last, this);
            case INTEGER_LAST + 2 -> (double) MethodHandle.linkToStatic(a, b, last, this);
            case FLOATING_LAST -> (double) MethodHandle.linkToStatic(Double.longBitsToDouble(last), this);
            case FLOATING_LAST + 1 -> (double) MethodHandle.linkToStatic(a, Double.longBitsToDouble(last), this);
            default -> (double) MethodHandle.linkToStatic(a, b, Double.longBitsToDouble(last), this);
        };
    }
}
