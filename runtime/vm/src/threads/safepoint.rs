//! Stopping the world.
//!
//! A running thread stops when it polls. A thread inside [`Thread::blocking`] counts as stopped, and waits on its way
//! out. Each side writes its own flag and then reads the other's, so one of them always notices.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;

use jaot_c_shim::linux::{futex_wait, futex_wake};
use jaot_c_shim::with_saved_registers;

use super::life::REGISTRY;
use super::{Thread, has_ever_been_concurrent};
use crate::{Object, StackFrame, lock};

/// One while some thread is stopping the world or has stopped it.
static STOPPING: AtomicU32 = AtomicU32::new(0);
/// Changes when a thread stops during that time.
static ARRIVALS: AtomicU32 = AtomicU32::new(0);

const SPINS: u32 = 200;

impl Thread {
    /// Runs `work`, which may block, while the collector is free to run. It must not read or write references in the
    /// heap, allocate, or call Java code. It may use the primitive contents of objects that the caller holds.
    #[inline]
    pub fn blocking<R>(&self, work: impl FnOnce() -> R) -> R {
        with_saved_registers(|top| {
            self.stack_top.set(top);
            self.stop();
            let result = work();
            self.resume();
            result
        })
    }

    /// Stops here if a safepoint is wanted.
    #[inline]
    pub fn poll(&self) {
        if self.should_stop() {
            // This cannot undo a new request: that is in `STOPPING` first, where `blocking` looks next.
            self.restore_limit();
            self.blocking(|| ());
        }
    }

    /// A request that came during a switch of stacks may have gone to the other stack's limit.
    #[inline]
    pub(super) fn poll_after_switch(&self) {
        if STOPPING.load(SeqCst) != 0 {
            self.blocking(|| ());
        }
    }

    pub(super) fn stop(&self) {
        self.carrier().is_running.store(false, SeqCst);
        if STOPPING.load(SeqCst) != 0 {
            ARRIVALS.fetch_add(1, SeqCst);
            futex_wake(&ARRIVALS, 1);
        }
    }

    pub(super) fn resume(&self) {
        self.carrier().is_running.store(true, SeqCst);
        if STOPPING.load(SeqCst) != 0 {
            self.await_restart();
        }
    }

    #[cold]
    fn await_restart(&self) {
        // The caller of `blocking` may be about to read the error of a system call.
        let errno = jaot_c_shim::linux::errno();
        while STOPPING.load(SeqCst) != 0 {
            self.stop();
            futex_wait(&STOPPING, 1, None);
            self.carrier().is_running.store(true, SeqCst);
        }
        jaot_c_shim::linux::set_errno(errno);
    }

    fn await_stop(&self) {
        for attempt in 0.. {
            let arrivals = ARRIVALS.load(SeqCst);
            if !self.is_running.load(SeqCst) {
                return;
            } else if attempt < SPINS {
                std::hint::spin_loop();
            } else {
                futex_wait(&ARRIVALS, arrivals, None);
            }
        }
    }
}

/// Runs `work` on all platform threads while the others are stopped. If another thread is stopping the world, this waits for
/// that and returns `None`. The caller's stack is scanned from `clean` if that is higher than where it ends.
pub(crate) fn stop_the_world<R>(me: &Thread, clean: usize, work: impl FnOnce(&[&'static Thread]) -> R) -> Option<R> {
    with_saved_registers(|top| {
        me.stack_top.set(top.max(clean));
        if STOPPING.compare_exchange(0, 1, SeqCst, SeqCst).is_err() {
            me.await_restart();
            return None;
        }
        let mut others = lock(&REGISTRY).threads.clone();
        others.retain(|thread| thread.address() != me.carrier().address());
        others.iter().for_each(|thread| thread.innermost().head.stack_limit.store(usize::MAX, SeqCst));
        others.iter().for_each(|thread| thread.await_stop());
        // Threads may have ended or been made meanwhile. A new one cannot start running before the world does.
        let threads = lock(&REGISTRY).threads.clone();
        let result = work(&threads);
        STOPPING.store(0, SeqCst);
        if has_ever_been_concurrent() {
            futex_wake(&STOPPING, i32::MAX);
        }
        Some(result)
    })
}

/// The frames of a `java.lang.Thread`, innermost first, or `None` if it is not alive or not mounted.
pub fn stack_of(java_thread: Object) -> Option<Vec<StackFrame>> {
    let walk = |threads: &[&'static Thread]| {
        let mut stacks =
            threads.iter().flat_map(|it| std::iter::successors(Some(it.innermost()), |it| it.mount.parent.get()));
        stacks.find(|stack| stack.own_java_thread() == Some(java_thread)).map(Thread::frames)
    };
    loop {
        if let Some(frames) = stop_the_world(Thread::current(), 0, walk) {
            return frames;
        }
    }
}
