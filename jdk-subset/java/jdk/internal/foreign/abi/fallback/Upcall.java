package jdk.internal.foreign.abi.fallback;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import jdk.internal.foreign.MemorySessionImpl;
import jdk.internal.foreign.SegmentFactories;
import jdk.internal.foreign.Utils;
import jdk.internal.foreign.abi.AbstractLinker.UpcallStubFactory;
import jdk.internal.foreign.abi.SharedUtils;
import jdk.internal.misc.Unsafe;
import jdk.internal.vm.annotation.Hidden;

/** A C function that calls a method handle, until its arena closes. */
final class Upcall extends MemorySessionImpl.ResourceList.ResourceCleanup {
    /** Makes the functions that have one descriptor. */
    static final class Factory implements UpcallStubFactory {
        private final MemorySegment cif;
        private final Carrier[] parameters;
        private final Carrier result;

        Factory(MemorySegment cif, FunctionDescriptor function) {
            this.cif = cif;
            parameters = Carrier.ofParameters(function);
            result = Carrier.ofResult(function);
        }

        @Override
        public MemorySegment makeStub(MethodHandle target, Arena arena) {
            MemorySessionImpl session = MemorySessionImpl.toMemorySession(arena);
            Upcall upcall = new Upcall(this, target.asType(target.type().generic()).asSpreader(Object[].class, parameters.length));
            long code = upcall.create(cif.address());
            session.addOrCleanupIfFail(upcall);
            return SegmentFactories.makeNativeSegmentUnchecked(code, 0, session);
        }
    }

    private static final Unsafe UNSAFE = Unsafe.getUnsafe();

    private final Factory shape;
    private final MethodHandle target;

    /** The VM's record of libffi's closure. */
    private long closure;

    private Upcall(Factory shape, MethodHandle target) {
        this.shape = shape;
        this.target = target;
    }

    /** Returns the function's address. */
    private native long create(long cif);

    @Override
    public native void cleanup();

    /** The VM calls this with the address for the result, and that of the arguments' addresses. */
    @Hidden
    private void run(long result, long places) {
        try {
            Object[] arguments = new Object[shape.parameters.length];
            Arena groups = null;
            for (int index = 0; index < arguments.length; index++) {
                Carrier carrier = shape.parameters[index];
                long place = UNSAFE.getLong(places + (long) Long.BYTES * index);
                if (carrier.kind == Carrier.GROUP) {
                    groups = groups == null ? Arena.ofConfined() : groups;
                    arguments[index] = Utils.longToAddress(place, carrier.layout.byteSize(), 1, MemorySessionImpl.toMemorySession(groups));
                } else {
                    // A scalar has a whole register or stack slot to itself.
                    arguments[index] = carrier.fromWord(UNSAFE.getLong(place));
                }
            }
            store((Object) target.invokeExact(arguments), result);
            if (groups != null) {
                groups.close();
            }
        } catch (Throwable thrown) {
            SharedUtils.handleUncaughtException(thrown);
        }
    }

    private void store(Object value, long place) {
        Carrier carrier = shape.result;
        if (carrier.kind == Carrier.GROUP) {
            long size = carrier.layout.byteSize();
            MemorySegment.copy((MemorySegment) value, 0, Utils.longToAddress(place, size, 1), 0, size);
        } else if (carrier.layout != null) {
            UNSAFE.putLong(place, carrier.toWord(value));
        }
    }
}
