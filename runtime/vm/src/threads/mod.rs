//! Java threads: their state, their life, and how they wait for each other.

pub mod census;
pub mod continuation;
mod foreign;
mod life;
pub mod monitor;
mod park;
mod queues;
mod safepoint;
mod stacks;
mod virtual_thread;

use std::cell::{Cell, RefCell, UnsafeCell};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32};

pub use foreign::{attach_foreign, detach_foreign};
use jaot_abi::object::HASH_SHIFT;
use jaot_abi::thread::ThreadHead;
use jaot_c_shim::stack_pointer;
use jaot_heap::Roots;
pub(crate) use life::{FIRST_THREAD_ID, has_ever_been_concurrent};
pub use life::{
    attach_daemon, await_other_non_daemons, become_main_thread, finish_current, live_threads, next_id_address,
    on_first_start, run_first_thread, spawn_service, start,
};
pub use park::Status;
pub use safepoint::stack_of;
pub(crate) use safepoint::stop_the_world;
pub(crate) use stacks::Stacks;
pub use virtual_thread::next_to_unblock;

use crate::interpreter::InterpreterStack;
use crate::stack::Exit;
use crate::{Object, Result, Throw};

/// A platform thread or a continuation. The structure is never freed, only reused, so a stale pointer is harmless.
#[derive(Default)]
#[repr(C)]
pub struct Thread {
    pub(crate) head: ThreadHead,
    pub(crate) interpreter: InterpreterStack,
    /// The innermost call from compiled code into the VM.
    pub(crate) exit: Cell<*const Exit>,
    /// The stack's high end, its limit when no safepoint is wanted, and where scanning starts while it is stopped.
    pub(crate) stack_base: Cell<usize>,
    stack_limit: Cell<usize>,
    pub(crate) stack_top: Cell<usize>,
    /// Whether it may touch the heap. A thread that is not running is stopped for the collector's purposes.
    is_running: AtomicBool,
    /// The monitors that it holds, once for each entry; see [`monitor`].
    locks: UnsafeCell<Vec<usize>>,
    /// Changes whenever the thread should look again at why it sleeps.
    wakeups: AtomicU32,
    has_permit: AtomicBool,
    is_asleep: AtomicBool,
    sleeper: queues::Sleeper,
    mount: continuation::Mount,
    hash_state: Cell<u32>,
    activity: census::Activity,
    pub(crate) may_not_collect: Cell<bool>,
    /// The address of its `JNIEnv`, or zero until it needs one.
    pub jni_env: Cell<usize>,
    /// The objects that C code has pointers into, once for each pointer.
    lent: RefCell<Vec<Object>>,
}

// SAFETY: other threads use only the atomic fields, except while this one is stopped or not yet started.
unsafe impl Sync for Thread {}
// SAFETY: as above.
unsafe impl Send for Thread {}

impl Thread {
    /// Only threads that the VM started may call this, and so most of this crate.
    #[inline(always)]
    pub fn current() -> &'static Thread {
        // SAFETY: each of those has its base set to its `Thread`, which starts with its own address.
        unsafe { &*(jaot_c_shim::thread_base_word() as *const Thread) }
    }

    pub(crate) fn address(&self) -> usize {
        std::ptr::from_ref(self) as usize
    }

    /// What `Thread.currentThread` returns.
    #[inline]
    pub fn java_thread(&self) -> Option<Object> {
        // SAFETY: the cell is a root that holds zero or an object.
        unsafe { Object::nullable(self.head.java_thread.get()) }
    }

    /// A fresh identity hash, never zero.
    pub(crate) fn next_hash(&self) -> u32 {
        loop {
            let mut state = self.hash_state.get();
            state ^= state << 13;
            state ^= state >> 17;
            state ^= state << 5;
            self.hash_state.set(state);
            if state >> HASH_SHIFT != 0 {
                return state >> HASH_SHIFT;
            }
        }
    }

    /// Throws `StackOverflowError` if the machine stack has reached its limit.
    #[inline]
    pub fn check_stack(&self) -> Result<()> {
        if stack_pointer() < self.stack_limit.get() { Err(Throw::stack_overflow()) } else { Ok(()) }
    }

    #[inline(always)]
    pub(crate) fn should_stop(&self) -> bool {
        self.head.stack_limit.load(Relaxed) == usize::MAX
    }

    fn restore_limit(&self) {
        self.head.stack_limit.store(self.stack_limit.get(), SeqCst);
    }

    /// The thread must be stopped.
    pub(crate) fn visit_roots(&self, roots: &mut Roots) {
        roots.pin(self.head.java_thread.get());
        roots.pin(self.mount.displaced.get());
        self.for_each_held_monitor(|object| roots.pin(object));
        self.lent.borrow().iter().for_each(|object| roots.pin(object.address()));
        self.interpreter.visit_roots(roots);
        self.visit_machine_stack(roots);
    }
}
