//! `jdk.internal.vm.Continuation`, on switched stacks.
//!
//! Each continuation has a [`Thread`] of its own, so a `&Thread` in a Rust frame stays right when the frame moves to
//! another carrier. What belongs to the operating system's thread is reached through [`Thread::carrier`].

use std::cell::Cell;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::SeqCst;

use jaot_c_shim::{linux, prepare_stack, switch_stack};

use super::Thread;
use super::stacks::Stack;
use crate::{KnownField, KnownMethod, Object, Result, StackFrame, Throw, args};

const CONTINUATION: &str = "jdk/internal/vm/Continuation";
static STACK: KnownField<i64> = KnownField::new(CONTINUATION, "stack");
static TARGET: KnownField<Option<Object>> = KnownField::new(CONTINUATION, "target");
static DONE: KnownField<bool> = KnownField::new(CONTINUATION, "done");
static RUN: KnownMethod = KnownMethod::new("java/lang/Runnable", "run", "()V");

/// Why a continuation cannot yield, in the numbers of `Continuation.pinnedReason`.
#[derive(Clone, Copy)]
pub enum Pinned {
    CriticalSection = 2,
    Native = 3,
    Monitor = 4,
}

/// How a thread's state is tied to those of the stacks below and above it.
#[derive(Default)]
pub(super) struct Mount {
    /// In a mounted continuation: what it returns to, and the platform thread at the bottom.
    pub parent: Cell<Option<&'static Thread>>,
    carrier: Cell<Option<&'static Thread>>,
    /// In a platform thread: the state that `gs` points to, or null if that has always been its own.
    innermost: AtomicPtr<Thread>,
    /// In a platform thread: its own `java.lang.Thread` while a virtual thread is the current one.
    pub displaced: Cell<usize>,
    /// Whether this is a virtual thread's continuation, and not one that merely runs within a thread.
    pub is_virtual: Cell<bool>,
    /// Whether a monitor's queue refers to the unmounted continuation, which keeps it alive.
    pub awaits_monitor: Cell<bool>,
    critical_sections: Cell<u32>,
    native_frames: Cell<u32>,
    has_finished: Cell<bool>,
}

impl Mount {
    pub fn clear_pins(&self) {
        self.critical_sections.set(0);
        self.native_frames.set(0);
    }
}

impl Thread {
    /// The platform thread that this runs on, which may be itself.
    #[inline]
    pub fn carrier(&self) -> &Thread {
        self.mount.carrier.get().unwrap_or(self)
    }

    /// What a platform thread is running.
    pub(crate) fn innermost(&self) -> &Thread {
        // SAFETY: the pointer is null or a `Thread`, and those are never freed.
        unsafe { self.mount.innermost.load(SeqCst).as_ref() }.unwrap_or(self)
    }

    /// This, and the stacks below it that belong to the same `java.lang.Thread`.
    #[inline]
    pub(crate) fn segments(&self) -> impl Iterator<Item = &Thread> {
        std::iter::successors(Some(self), |it| it.mount.parent.get().filter(|_| !it.mount.is_virtual.get()))
    }

    /// The `java.lang.Thread` whose frames are on this stack. For a carrier that is not the current thread.
    #[inline]
    pub fn own_java_thread(&self) -> Option<Object> {
        // SAFETY: the cell is a root that holds zero or an object.
        unsafe { Object::nullable(self.mount.displaced.get()) }.or_else(|| self.java_thread())
    }

    /// `Thread.setCurrentThread`, on a platform thread.
    pub fn set_java_thread(&self, java_thread: Object) {
        self.mount.displaced.set(self.own_java_thread().filter(|&own| own != java_thread).map_or(0, Object::address));
        self.head.java_thread.set(java_thread.address());
    }

    /// Runs `work` without ever leaving the operating system's thread. Needed around Java code that is called from C
    /// code or while a thread-local is in use, and around what other threads may block their carriers for.
    #[inline]
    pub fn pinned<R>(&self, work: impl FnOnce() -> R) -> R {
        self.mount.native_frames.update(|count| count + 1);
        let result = work();
        self.mount.native_frames.update(|count| count - 1);
        result
    }

    pub fn pinned_reason(&self) -> Option<Pinned> {
        let mount = &self.mount;
        match () {
            () if mount.parent.get().is_none() => None,
            () if mount.critical_sections.get() > 0 => Some(Pinned::CriticalSection),
            () if mount.native_frames.get() > 0 => Some(Pinned::Native),
            () => (!mount.is_virtual.get() && self.holds_any_monitor()).then_some(Pinned::Monitor),
        }
    }

    /// `Continuation.pin` and `unpin`, which do nothing outside a continuation.
    pub fn count_critical_section(&self, change: i32) -> Result<()> {
        if self.mount.parent.get().is_some() {
            let count = self.mount.critical_sections.get().checked_add_signed(change).ok_or_else(|| {
                Throw::new("java/lang/IllegalStateException", if change < 0 { "Not pinned" } else { "Pin overflow" })
            })?;
            self.mount.critical_sections.set(count);
        }
        Ok(())
    }

    /// Suspends this stack and runs `next`, on the same carrier. No safepoint comes between.
    #[inline]
    fn switch_to(&self, next: &Thread) {
        next.head.buffer.top.set(self.head.buffer.top.take());
        next.head.buffer.end.set(self.head.buffer.end.take());
        next.carrier().mount.innermost.store(std::ptr::from_ref(next).cast_mut(), SeqCst);
        linux::set_thread_base(next.address());
        // SAFETY: `next` is suspended or prepared, and only this thread resumes it.
        unsafe { switch_stack(&self.stack_top, next.stack_top.get()) };
    }

    /// Returns to the parent, until the continuation is run again. It must be mounted and not pinned.
    pub(super) fn unmount(&self) {
        self.switch_to(self.mount.parent.get().expect("a mounted continuation"));
        self.poll_after_switch();
    }
}

fn stack_of(continuation: Object) -> Option<&'static Stack> {
    // SAFETY: the field holds zero or the address of a `Stack`, and those are never freed.
    unsafe { (STACK.get(continuation) as *const Stack).as_ref() }
}

/// Runs a continuation until it yields or ends. The JDK sees to it that no other thread runs or walks it meanwhile.
pub fn run(continuation: Object, is_virtual: bool) -> Result<()> {
    let stack = match stack_of(continuation) {
        Some(stack) => stack,
        None => {
            let stack = Stack::take(continuation.address())
                .map_err(|error| Throw::out_of_memory(&format!("unable to reserve a stack: {error}")))?;
            STACK.set(continuation, std::ptr::from_ref(stack) as i64);
            // SAFETY: the stack is empty.
            stack
                .thread
                .stack_top
                .set(unsafe { prepare_stack(stack.thread.stack_base.get(), begin, continuation.address()) });
            stack
        }
    };
    stack.awaken();
    let (parent, child) = (Thread::current(), &stack.thread);
    child.head.java_thread.set(parent.head.java_thread.get());
    child.mount.is_virtual.set(is_virtual);
    child.mount.carrier.set(Some(parent.carrier()));
    child.mount.parent.set(Some(parent));
    parent.switch_to(child);
    child.mount.parent.set(None);
    // SAFETY: `begin` leaves zero or an exception there.
    let exception = unsafe { Object::nullable(child.head.exception.take()) };
    if child.mount.has_finished.take() {
        DONE.set(continuation, true);
        STACK.set(continuation, 0);
        stack.release();
    }
    parent.poll_after_switch();
    exception.map_or(Ok(()), |exception| Err(exception.into()))
}

/// The outermost frame of every continuation.
extern "C" fn begin(continuation: usize) -> ! {
    let thread = Thread::current();
    thread.poll_after_switch();
    // SAFETY: the stack pins its owner.
    let outcome = RUN.call::<()>(args![TARGET.get(unsafe { Object::at(continuation) })]);
    thread.head.exception.set(outcome.err().map_or(0, |error| error.into_object().address()));
    thread.release_all_monitors();
    thread.mount.has_finished.set(true);
    thread.unmount();
    unreachable!("a finished continuation was resumed")
}

/// Yields the innermost continuation.
pub fn suspend() -> std::result::Result<(), Pinned> {
    let thread = Thread::current();
    thread.pinned_reason().map_or(Ok(()), Err)?;
    thread.unmount();
    Ok(())
}

/// The frames of a continuation that is not mounted and that the caller keeps so, innermost first.
pub fn frames(continuation: Object) -> Vec<StackFrame> {
    stack_of(continuation).map_or_else(Vec::new, |stack| {
        stack.awaken();
        stack.thread.frames()
    })
}
