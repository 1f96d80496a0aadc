//! Monitors.
//!
//! The lock is a bit in the object's status word; nothing is ever inflated. Who owns it, and how often, is in the
//! owner's lock stack. `CONTENDED` says that a release must wake a thread from the [queues](super::queues). The release
//! clears it, and the woken thread sets it again if others remain.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

use jaot_abi::object::{CONTENDED, LOCKED};

use super::park::INTERRUPTED_EXCEPTION;
use super::queues::{Place, with_queues};
use super::{Status, Thread, has_ever_been_concurrent, virtual_thread};
use crate::{Object, Result, Throw};

/// The low bit of a lock-stack entry for a monitor that the thread held already.
const REENTRY: usize = 1;
/// A thread looks this often before it sleeps, and pauses twice as long each time to leave the owner its cache line.
const SPIN_ROUNDS: u32 = 8;

impl Thread {
    #[inline]
    fn with_locks<R>(&self, work: impl FnOnce(&mut Vec<usize>) -> R) -> R {
        // SAFETY: only the thread itself, or the collector while it is stopped, gets here, and `work` does not nest.
        work(unsafe { &mut *self.locks.get() })
    }

    pub(super) fn for_each_held_monitor(&self, visit: impl FnMut(usize)) {
        self.with_locks(|locks| locks.iter().copied().filter(|entry| entry & REENTRY == 0).for_each(visit));
    }

    pub(super) fn holds_any_monitor(&self) -> bool {
        self.with_locks(|locks| !locks.is_empty())
    }

    pub fn holds_monitor(&self, object: Object) -> bool {
        let holds = |locks: &mut Vec<usize>| locks.iter().rev().any(|entry| entry & !REENTRY == object.address());
        self.segments().any(|segment| segment.with_locks(holds))
    }

    pub(super) fn release_all_monitors(&self) {
        // SAFETY: the entries are roots.
        self.for_each_held_monitor(|address| release(unsafe { Object::at(address) }));
        self.forget_monitors();
    }

    pub(super) fn forget_monitors(&self) {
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

fn spin(object: Object) -> bool {
    (0..SPIN_ROUNDS).any(|round| {
        (0..(1 << round) - 1).for_each(|_| std::hint::spin_loop());
        object.status().load(Relaxed) & LOCKED == 0 && try_acquire(object)
    })
}

/// Decides whether the current thread will sleep by leaving its carrier.
fn choose_sleep(thread: &Thread) -> bool {
    let unmounts = virtual_thread::can_unmount(thread);
    thread.sleeper.unmounts.store(unmounts, Relaxed);
    unmounts
}

/// Sleeps for as long as the thread is queued to enter.
fn await_turn(thread: &Thread, object: Object) {
    thread.activity.count(Status::Blocked);
    thread.activity.monitor.set(Some(object));
    if thread.sleeper.unmounts.load(Relaxed) {
        while thread.sleeper.is(Place::Entering) {
            virtual_thread::block(thread);
        }
    } else {
        thread.set_status(Status::Blocked);
        thread.sleep_until(None, || !thread.sleeper.is(Place::Entering));
        thread.set_status(Status::Runnable);
    }
    thread.activity.monitor.set(None);
}

/// `was_woken` says that a release has left the other sleepers to this thread.
#[cold]
fn acquire(object: Object, mut was_woken: bool) {
    let (thread, status) = (Thread::current(), object.status());
    while !spin(object) {
        choose_sleep(thread);
        let is_acquired = with_queues(object, |queues| {
            let claim = |before: u32| Some(before | if before & LOCKED == 0 { LOCKED } else { CONTENDED });
            let is_acquired = status.fetch_update(Acquire, Relaxed, claim).is_ok_and(|before| before & LOCKED == 0);
            if !is_acquired {
                queues.add_entering(thread, was_woken);
            }
            is_acquired
        });
        if is_acquired {
            break;
        }
        await_turn(thread, object);
        was_woken = true;
    }
    if was_woken && with_queues(object, |queues| queues.has_entering()) {
        status.fetch_or(CONTENDED, Relaxed);
    }
}

#[cold]
fn wake_successors(object: Object) {
    let successors = with_queues(object, |queues| {
        object.status().fetch_and(!CONTENDED, Relaxed);
        queues.take_successors()
    });
    successors.wake();
}

#[inline]
fn release(object: Object) {
    let status = object.status();
    if !has_ever_been_concurrent() {
        status.store(status.load(Relaxed) & !LOCKED, Relaxed);
    } else if status.fetch_sub(LOCKED, Release) & CONTENDED != 0 {
        wake_successors(object);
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
        acquire(object, false);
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
    let is_notified = !thread.is_interrupted() && await_notification(thread, object, timeout);
    // A notified thread returns normally and keeps its interrupt, so that the notification is not lost.
    if !is_notified && thread.take_interrupt() {
        return Err(Throw::bare(INTERRUPTED_EXCEPTION));
    }
    Ok(())
}

/// Gives up the monitor, sleeps, and enters again. Says whether the thread was notified.
fn await_notification(thread: &'static Thread, object: Object, timeout: Option<Duration>) -> bool {
    thread.activity.count(Status::Waiting);
    thread.activity.monitor.set(Some(object));
    let unmounts = choose_sleep(thread);
    if unmounts {
        virtual_thread::prepare_to_wait(thread);
    } else {
        thread.set_status(if timeout.is_some() { Status::TimedWaiting } else { Status::Waiting });
    }
    with_queues(object, |queues| queues.add_waiting(thread));
    release(object);
    if unmounts {
        virtual_thread::wait(thread, timeout);
    } else {
        thread.sleep_until(timeout, || thread.sleeper.is(Place::Nowhere) || thread.is_interrupted());
    }
    let is_notified = thread.sleeper.is(Place::Nowhere) || !with_queues(object, |queues| queues.remove_waiting(thread));
    if is_notified {
        await_turn(thread, object);
    }
    thread.activity.monitor.set(None);
    thread.set_status(Status::Runnable);
    acquire(object, is_notified);
    is_notified
}

/// `Object.notify` and `notifyAll`.
pub fn notify(object: Object, all: bool) -> Result<()> {
    if !Thread::current().holds_monitor(object) {
        return Err(not_owner());
    }
    with_queues(object, |queues| {
        while queues.notify_one() {
            object.status().fetch_or(CONTENDED, Relaxed);
            if !all {
                break;
            }
        }
    });
    Ok(())
}
