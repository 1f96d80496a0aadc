package jdk.internal.foreign.abi.fallback;

import java.lang.foreign.Arena;
import java.lang.foreign.GroupLayout;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SequenceLayout;
import java.lang.foreign.StructLayout;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

final class FFIType$Patch {
    private static native MemorySegment make(List<MemoryLayout> elements, FFIABI abi, Arena scope);

    static native ValueLayout layoutFor(int byteSize);

    private static native MemorySegment original$toFFIType(MemoryLayout layout, FFIABI abi, Arena scope);

    /**
     * libffi has no unions. System V asks only for a group's size and alignment, and for where it has integers, so
     * every group becomes a flat struct that agrees with it in those.
     */
    static MemorySegment toFFIType(MemoryLayout layout, FFIABI abi, Arena scope) {
        if (!(layout instanceof GroupLayout)) {
            return original$toFFIType(layout, abi, scope);
        }
        BitSet integers = new BitSet();
        markIntegers(layout, 0, integers);
        int unit = (int) layout.byteAlignment();
        List<MemoryLayout> units = new ArrayList<>();
        for (int start = 0; start < layout.byteSize(); start += unit) {
            boolean isFloat = unit >= Float.BYTES && integers.get(start, start + unit).isEmpty();
            units.add(!isFloat ? layoutFor(unit) : unit == Float.BYTES ? ValueLayout.JAVA_FLOAT : ValueLayout.JAVA_DOUBLE);
        }
        return make(units, abi, scope);
    }

    /** Sets the bit at the offset of each member that is an integer or a pointer. */
    private static void markIntegers(MemoryLayout layout, long offset, BitSet integers) {
        if (layout instanceof GroupLayout group) {
            for (MemoryLayout member : group.memberLayouts()) {
                markIntegers(member, offset, integers);
                offset += group instanceof StructLayout ? member.byteSize() : 0;
            }
        } else if (layout instanceof SequenceLayout sequence) {
            MemoryLayout element = sequence.elementLayout();
            for (long start = 0; start < sequence.byteSize(); start += element.byteSize()) {
                markIntegers(element, offset + start, integers);
            }
        } else if (layout instanceof ValueLayout value && value.carrier() != float.class && value.carrier() != double.class) {
            integers.set(Math.toIntExact(offset));
        }
    }
}
