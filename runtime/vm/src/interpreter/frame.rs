//! The interpreter's stack. Registers grow up from its start and frame records down from its end. A callee's first
//! registers are the caller's outgoing arguments.

use std::cell::Cell;
use std::ops::Range;

use jaot_c_shim::linux::Mapping;
use jaot_heap::Roots;

use super::body::Body;
use super::op::Op;
use crate::{Object, Result, StackFrame, Throw};

pub(crate) struct Frame {
    pub(super) body: &'static Body,
    /// The current operation, as of the last time that the frame could be seen.
    pub(super) op: Cell<*const Op>,
    pub(super) registers: *mut u64,
    /// What a synchronized method locked. The lock stack keeps it pinned.
    pub(super) locked: Cell<Option<Object>>,
    /// Whether the frame is looking for a handler, and its operand stack is void.
    pub(super) is_unwinding: Cell<bool>,
}

impl Frame {
    pub fn position(&self) -> StackFrame {
        StackFrame { method: self.body.method, offset: self.body.offset_of(self.op.get()) }
    }
}

#[derive(Default)]
pub(crate) struct InterpreterStack {
    innermost: Cell<*mut Frame>,
    start: Cell<usize>,
    end: Cell<usize>,
    memory: Cell<Mapping>,
}

impl InterpreterStack {
    pub fn replace(&self, memory: Mapping) {
        self.use_memory(memory.range());
        self.memory.set(memory);
    }

    /// Starts afresh in memory that the caller keeps.
    pub fn use_memory(&self, memory: Range<usize>) {
        self.start.set(memory.start);
        self.end.set(memory.end);
        self.innermost.set(memory.end as *mut Frame);
    }

    /// Where the registers that are in use end.
    pub fn registers_end(&self) -> usize {
        self.free_registers() as usize
    }

    /// The addresses of the frame records.
    pub fn records(&self) -> Range<usize> {
        self.innermost() as usize..self.end.get()
    }

    /// The innermost frame, or the end of the stack.
    #[inline(always)]
    pub fn innermost(&self) -> *const Frame {
        self.innermost.get()
    }

    /// Innermost first.
    pub fn frames(&self) -> &[Frame] {
        match (self.end.get() - self.innermost() as usize) / size_of::<Frame>() {
            0 => &[],
            // SAFETY: the records from the innermost to the end are all in use.
            count => unsafe { std::slice::from_raw_parts(self.innermost(), count) },
        }
    }

    /// The first register that no frame uses.
    #[inline]
    pub(super) fn free_registers(&self) -> *mut u64 {
        self.frames()
            .first()
            .map_or(self.start.get() as *mut u64, |frame| frame.registers.wrapping_add(frame.body.size))
    }

    /// The frame is valid until it is popped. Its arguments must be in place before anything can collect.
    #[inline(always)]
    pub(super) fn push(&self, body: &'static Body, registers: *mut u64) -> Result<&'static Frame> {
        let frame = self.innermost.get().wrapping_sub(1);
        if registers.wrapping_add(body.size) > frame.cast() {
            return Err(Throw::stack_overflow());
        }
        self.innermost.set(frame);
        let op = Cell::new(body.code.ops.as_ptr());
        // SAFETY: the record lies between the registers and the other records.
        unsafe {
            frame.write(Frame { body, op, registers, locked: Cell::new(None), is_unwinding: Cell::new(false) });
            Ok(&*frame)
        }
    }

    /// Removes `frame`, the innermost.
    #[inline(always)]
    pub(super) fn pop(&self, frame: &Frame) {
        self.innermost.set(std::ptr::from_ref(frame).wrapping_add(1).cast_mut());
    }

    pub fn visit_roots(&self, roots: &mut Roots) {
        // What a callee has taken over is no longer the caller's.
        let mut limit = usize::MAX as *mut u64;
        for frame in self.frames() {
            roots.keep_unit(frame.body.method.address() as usize);
            frame.for_each_reference(|register, is_certain| {
                let slot = frame.registers.wrapping_add(register);
                if slot < limit {
                    // SAFETY: the register is in the frame.
                    let word = unsafe { slot.read() } as usize;
                    if is_certain { roots.pin(word) } else { roots.pin_ambiguous(&[word]) }
                }
            });
            limit = frame.registers;
        }
    }
}
