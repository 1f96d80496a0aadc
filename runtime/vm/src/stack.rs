//! Walking a thread's stack, in which compiled, interpreted and Rust frames interleave.
//!
//! Interpreted and native methods have their frames on a stack of their own. Each call from compiled code into the VM
//! leaves an [`Exit`], from which the frame table leads up through compiled frames until it meets Rust code again.

use std::cell::Cell;
use std::fmt;
use std::ops::ControlFlow;

use jaot_c_shim::ExitFrame;
use jaot_frames::{Registers, Site};
use jaot_heap::Roots;

use crate::interpreter::Frame;
use crate::{Method, Thread, vm};

/// One Java method's activation.
#[derive(Clone, Copy)]
pub struct StackFrame {
    pub method: &'static Method,
    /// The offset of the current instruction; zero in a native method.
    pub offset: u32,
}

impl fmt::Display for StackFrame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.method.holder(), self.method.name())?;
        match (self.method.pool().source_file(), self.method.line_number(self.offset)) {
            _ if self.method.is_native() => write!(f, "(Native Method)"),
            (Some(file), Some(line)) => write!(f, "({file}:{line})"),
            (Some(file), None) => write!(f, "({file})"),
            (None, _) => write!(f, "(Unknown Source)"),
        }
    }
}

/// A call from compiled code into the VM that is under way.
pub(crate) struct Exit {
    pub previous: *const Exit,
    pub machine: *const ExitFrame,
    /// The innermost interpreter frame at the time.
    pub interpreted: *const Frame,
    /// How many of the calling frame's inlined methods the interpreter has taken over.
    pub deoptimized: Cell<usize>,
}

impl Exit {
    fn caller(&self) -> Registers {
        // SAFETY: the trampoline's frame outlives the exit.
        unsafe { (*self.machine).caller }
    }
}

/// The site of the compiled frame that `registers` are in, or `None` once they have left compiled code.
#[inline]
pub(crate) fn site_of(registers: &Registers) -> Option<Site> {
    vm().frames.filter(|_| jaot_abi::address::CODE.contains(&registers.pc))?.site(registers.pc)
}

impl Thread {
    fn exits(&self) -> impl Iterator<Item = &Exit> {
        // SAFETY: the list has only the exits of calls that have not returned.
        unsafe { std::iter::successors(self.exit.get().as_ref(), |exit| exit.previous.as_ref()) }
    }

    /// The stack address at which compiled code called the running native method, or zero if other code did.
    pub(crate) fn compiled_caller_of_native(&self) -> usize {
        let before_native = self.interpreter.innermost().wrapping_add(1);
        self.exits().next().filter(|exit| exit.interpreted == before_native).map_or(0, |exit| exit.machine as usize)
    }

    /// Visits the frames of the current thread or a stopped one, innermost first, hidden ones included.
    #[inline]
    pub fn walk(&self, mut visit: impl FnMut(StackFrame) -> ControlFlow<()>) {
        let _ = self.segments().try_for_each(|segment| segment.try_walk(&mut visit));
    }

    /// All that [`Self::walk`] visits.
    pub fn frames(&self) -> Vec<StackFrame> {
        let mut frames = Vec::new();
        self.walk(|frame| {
            frames.push(frame);
            ControlFlow::Continue(())
        });
        frames
    }

    fn try_walk(&self, visit: &mut impl FnMut(StackFrame) -> ControlFlow<()>) -> ControlFlow<()> {
        let mut interpreted = self.interpreter.frames().iter().peekable();
        for exit in self.exits() {
            while let Some(frame) = interpreted.next_if(|&frame| std::ptr::from_ref(frame) < exit.interpreted) {
                visit(frame.position())?;
            }
            let (mut registers, mut skipped) = (exit.caller(), exit.deoptimized.get());
            while let Some(site) = site_of(&registers) {
                for position in site.positions().skip(std::mem::take(&mut skipped)) {
                    // SAFETY: the frame table holds methods' addresses.
                    let method = unsafe { Method::at(position.method) };
                    visit(StackFrame { method, offset: position.offset.into() })?;
                }
                // SAFETY: the registers are those of a live frame at this site.
                unsafe { site.pop(&mut registers) };
            }
        }
        interpreted.try_for_each(|frame| visit(frame.position()))
    }

    /// Compiled frames are scanned precisely, and everything between them conservatively.
    pub(crate) fn visit_machine_stack(&self, roots: &mut Roots) {
        let scan = |roots: &mut Roots, from: usize, to: usize| {
            if from < to {
                // SAFETY: this part of a stopped thread's stack is in use.
                roots.pin_ambiguous(unsafe { std::slice::from_raw_parts(from as *const usize, (to - from) / 8) });
            }
        };
        let mut from = self.stack_top.get();
        for exit in self.exits() {
            scan(roots, from, exit.machine as usize);
            let mut registers = exit.caller();
            while let Some(site) = site_of(&registers) {
                // SAFETY: the registers are those of a live frame at this site.
                unsafe {
                    site.for_each_root(&registers, |object| roots.pin(object));
                    site.pop(&mut registers);
                }
            }
            if jaot_abi::address::CODE.contains(&registers.pc) {
                crate::fatal(format_args!("no frame description for the return address {:#x}", registers.pc));
            }
            from = registers.sp;
        }
        scan(roots, from, self.stack_base.get());
    }
}
