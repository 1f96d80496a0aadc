//! Monitors.
//!
//! The lock is a futex mutex in the object's status word; nothing is ever inflated. Who owns it, and how often, is in
//! the owner's lock stack. A thread that waits holds the object on its stack, which pins it, so its address can be the
//! key both for the kernel and for the wait sets.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::time::Duration;

use jaot_abi::object::{CONTENDED, LOCKED};
use jaot_c_shim::linux::{futex_wait, futex_wake};

use super::park::INTERRUPTED_EXCEPTION;
use super::{Status, Thread, has_ever_been_concurrent};
use crate::{Object, Result, Throw, lock};

/// The low bit of a lock-stack entry for a monitor that the thread held already.
const REENTRY: usize = 1;
const SPINS: u32 = 100;

type WaitSet = Mutex<VecDeque<(usize, &'static Thread)>>;

static WAIT_SETS: [WaitSet; 61] = [const { Mutex::new(VecDeque::new()) }; 61];

fn wait_set(object: Object) -> &'static WaitSet {
    &WAIT_SETS[object.address() / 8 % WAIT_SETS.len()]
}

impl Thread {
    #[inline]
    fn with_locks<R>(&self, work: impl FnOnce(&mut Vec<usize>) -> R) -> R {
        // SAFETY: only the thread itself, or the collector while it is stopped, gets here, and `work` does not nest.
        work(unsafe { &mut *self.locks.get() })
    }

    pub(super) fn held_monitors(&self) -> impl Iterator<Item = usize> {
        self.with_locks(|locks| locks.clone()).into_iter().filter(|entry| entry & REENTRY == 0)
    }

    pub fn holds_monitor(&self, object: Object) -> bool {
        self.with_locks(|locks| locks.iter().rev().any(|entry| entry & !REENTRY == object.address()))
    }

    pub(super) fn release_all_monitors(&self) {
        // SAFETY: the entries are roots.
        self.held_monitors().for_each(|address| release(unsafe { Object::at(address) }));
        self.with_locks(Vec::clear);
    }
}

#[inline]
fn try_acquire(object: Object) -> bool {
    let status = object.status();
    if has_ever_been_concurrent() {
        return status.fetch_or(LOCKED, Acquire) & LOCKED == 0;
    }
    let before = status.load(Relaxed);
    status.store(before | LOCKED, Relaxed);
    before & LOCKED == 0
}

#[cold]
fn acquire(thread: &Thread, object: Object) {
    let status = object.status();
    for _ in 0..SPINS {
        if status.load(Relaxed) & LOCKED == 0 && try_acquire(object) {
            return;
        }
        std::hint::spin_loop();
    }
    thread.activity.monitor.set(Some(object));
    thread.in_status(Status::Blocked, || {
        // Having slept, it cannot know that no other thread sleeps, and so leaves `CONTENDED` set.
        loop {
            let before = status.fetch_or(LOCKED | CONTENDED, Acquire);
            if before & LOCKED == 0 {
                return;
            }
            thread.blocking(|| futex_wait(status, before | CONTENDED, None));
        }
    });
    thread.activity.monitor.set(None);
}

#[inline]
fn release(object: Object) {
    let status = object.status();
    if !has_ever_been_concurrent() {
        status.store(status.load(Relaxed) & !LOCKED, Relaxed);
    } else if status.fetch_sub(LOCKED, Release) & CONTENDED != 0 {
        status.fetch_and(!CONTENDED, SeqCst);
        futex_wake(status, 1);
    }
}

/// Enters the monitor if that needs no waiting.
#[inline]
pub(crate) fn try_enter(thread: &Thread, object: Object) -> bool {
    let entry = match try_acquire(object) {
        true => object.address(),
        false if thread.holds_monitor(object) => object.address() | REENTRY,
        false => return false,
    };
    thread.with_locks(|locks| locks.push(entry));
    true
}

#[inline]
pub fn enter(thread: &Thread, object: Object) {
    if !try_enter(thread, object) {
        acquire(thread, object);
        thread.with_locks(|locks| locks.push(object.address()));
    }
}

/// Leaves the monitor, if the thread owns it.
#[inline]
pub(crate) fn try_exit(thread: &Thread, object: Object) -> bool {
    let is_its = |entry: &usize| entry & !REENTRY == object.address();
    let entry = thread.with_locks(|locks| {
        locks.pop_if(|it| is_its(it)).or_else(|| Some(locks.remove(locks.iter().rposition(is_its)?)))
    });
    if entry == Some(object.address()) {
        release(object);
    }
    entry.is_some()
}

#[inline]
pub fn exit(thread: &Thread, object: Object) -> Result<()> {
    if try_exit(thread, object) { Ok(()) } else { Err(not_owner()) }
}

fn not_owner() -> Throw {
    Throw::new("java/lang/IllegalMonitorStateException", "current thread is not owner")
}

/// `Object.wait`.
pub fn wait(object: Object, timeout: Option<Duration>) -> Result<()> {
    let thread = Thread::current();
    if !thread.holds_monitor(object) {
        return Err(not_owner());
    }
    thread.is_notified.store(false, SeqCst);
    if !thread.is_interrupted() {
        lock(wait_set(object)).push_back((object.address(), thread));
        release(object);
        thread.activity.monitor.set(Some(object));
        let status = if timeout.is_some() { Status::TimedWaiting } else { Status::Waiting };
        thread.sleep_until(status, timeout, || thread.is_notified.load(SeqCst));
        lock(wait_set(object)).retain(|(_, waiter)| waiter.address() != thread.address());
        acquire(thread, object);
        thread.activity.monitor.set(None);
    }
    // A notified thread returns normally and keeps its interrupt, so that the notification is not lost.
    if !thread.is_notified.load(SeqCst) && thread.take_interrupt() {
        return Err(Throw::bare(INTERRUPTED_EXCEPTION));
    }
    Ok(())
}

/// `Object.notify` and `notifyAll`.
pub fn notify(object: Object, all: bool) -> Result<()> {
    if !Thread::current().holds_monitor(object) {
        return Err(not_owner());
    }
    let mut wanted = true;
    lock(wait_set(object)).retain(|&(address, waiter)| {
        let is_chosen = wanted && address == object.address();
        if is_chosen {
            wanted = all;
            waiter.is_notified.store(true, SeqCst);
            waiter.wake();
        }
        !is_chosen
    });
    Ok(())
}
