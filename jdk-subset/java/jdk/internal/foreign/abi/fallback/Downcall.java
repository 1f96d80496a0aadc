package jdk.internal.foreign.abi.fallback;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.ref.Reference;
import jdk.internal.foreign.AbstractMemorySegmentImpl;
import jdk.internal.foreign.abi.LinkerOptions;
import jdk.internal.foreign.abi.SharedUtils;
import jdk.internal.invoke.MhUtil;
import jdk.internal.misc.Unsafe;
import jdk.internal.vm.annotation.Hidden;

/** Calls the C functions that have one descriptor. */
final class Downcall {
    private static final MethodHandle INVOKE = MhUtil.findVirtual(MethodHandles.lookup(), "invoke",
            MethodType.methodType(Object.class, MemorySegment.class, SegmentAllocator.class, Object[].class));

    private final MemorySegment cif;
    private final Carrier[] parameters;
    private final Carrier result;
    private final boolean capturesErrno;
    private final boolean allowsHeap;

    Downcall(MemorySegment cif, FunctionDescriptor function, LinkerOptions options) {
        this.cif = cif;
        parameters = Carrier.ofParameters(function);
        result = Carrier.ofResult(function);
        capturesErrno = options.hasCapturedCallState();
        allowsHeap = options.allowsHeapAccess();
    }

    /** It takes the function, an allocator, the segment for {@code errno} if that is wanted, and the arguments. */
    MethodHandle handle(MethodType type) {
        MethodType collected = capturesErrno ? type.insertParameterTypes(0, MemorySegment.class) : type;
        return INVOKE.bindTo(this)
                .asCollector(Object[].class, collected.parameterCount())
                .asType(collected.insertParameterTypes(0, MemorySegment.class, SegmentAllocator.class));
    }

    /**
     * {@code words} has each argument, or the address of a group, and last the address for a group that is returned,
     * which {@code errno} replaces. Where {@code bases} has an array, the word is an offset into it.
     */
    @Hidden
    private static native long call(long cif, long function, long[] words, Object[] bases);

    @Hidden
    private Object invoke(MemorySegment function, SegmentAllocator allocator, Object[] arguments) {
        SharedUtils.checkSymbol(function);
        MemorySegment group = result.kind == Carrier.GROUP ? allocator.allocate(result.layout) : null;
        int held = 0;
        hold(function);
        try {
            hold(group);
            try {
                for (; held < arguments.length; held++) {
                    hold(arguments[held]);
                }
                return invokeHeld(SharedUtils.unboxSegment(function), arguments, group);
            } finally {
                while (held > 0) {
                    release(arguments[--held]);
                }
                release(group);
            }
        } finally {
            release(function);
            Reference.reachabilityFence(cif);
        }
    }

    @Hidden
    private Object invokeHeld(long function, Object[] arguments, MemorySegment group) {
        int count = parameters.length;
        AbstractMemorySegmentImpl errno = capturesErrno ? segment(arguments[0], allowsHeap) : null;
        long[] words = new long[count + 1];
        Object[] bases = null;
        for (int index = 0; index < (group == null ? count : count + 1); index++) {
            Carrier carrier = index < count ? parameters[index] : result;
            Object value = index < count ? arguments[arguments.length - count + index] : group;
            if (carrier.kind != Carrier.ADDRESS && carrier.kind != Carrier.GROUP) {
                words[index] = carrier.toWord(value);
                continue;
            }
            AbstractMemorySegmentImpl segment = segment(value, allowsHeap || carrier.kind == Carrier.GROUP);
            if (carrier.kind == Carrier.GROUP) {
                segment.checkAccess(0, carrier.layout.byteSize(), index < count);
            }
            words[index] = segment.unsafeGetOffset();
            if (!segment.isNative()) {
                bases = bases == null ? new Object[count + 1] : bases;
                bases[index] = segment.unsafeGetBase();
            }
        }
        long returned = call(cif.address(), function, words, bases);
        if (errno != null) {
            Unsafe.getUnsafe().putInt(errno.unsafeGetBase(), errno.unsafeGetOffset(), (int) words[count]);
        }
        return group != null ? group : result.fromWord(returned);
    }

    private static AbstractMemorySegmentImpl segment(Object value, boolean mayBeOnHeap) {
        if (!mayBeOnHeap) {
            SharedUtils.checkNative((MemorySegment) value);
        }
        return (AbstractMemorySegmentImpl) value;
    }

    /** Keeps a segment's arena from closing during the call. */
    private static void hold(Object value) {
        if (value instanceof AbstractMemorySegmentImpl segment) {
            segment.sessionImpl().acquire0();
        }
    }

    private static void release(Object value) {
        if (value instanceof AbstractMemorySegmentImpl segment) {
            segment.sessionImpl().release0();
        }
    }
}
