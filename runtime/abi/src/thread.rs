//! The start of every thread's state. The `gs` segment base points to it.

use std::cell::Cell;
use std::sync::atomic::AtomicUsize;

/// A thread's allocation buffer. The bytes from `top` to `end` are zero.
#[derive(Default)]
#[repr(C)]
pub struct AllocationBuffer {
    pub top: Cell<usize>,
    pub end: Cell<usize>,
}

#[derive(Default)]
#[repr(C)]
pub struct ThreadHead {
    /// This structure's own address.
    pub this: Cell<usize>,
    pub buffer: AllocationBuffer,
    /// Code whose stack pointer is below this calls `Helper::CheckStack` (on entry) or `Helper::Poll` (in a loop).
    /// It is `usize::MAX` while a safepoint is wanted. The stack has [`STACK_SLACK`] usable bytes below the limit.
    pub stack_limit: AtomicUsize,
    /// The exception in flight. A landing pad takes it and stores zero.
    pub exception: Cell<usize>,
    /// The address of the `java.lang.Thread` that `Thread.currentThread()` returns. The collector may move it.
    pub java_thread: Cell<usize>,
}

/// Room below the stack limit for leaf methods, the runtime, and building a `StackOverflowError`.
pub const STACK_SLACK: usize = 256 * 1024;
