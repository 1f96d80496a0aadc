//! The VM's half of `java.lang.VirtualThread`'s protocol for leaving the carrier while it sleeps on a monitor.
//!
//! The VM sets a state that says why, and unmounts; the JDK completes the transition on the carrier. Releasing a
//! monitor cannot run Java code, so the JDK's unblocker thread is asked to schedule the successor.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, fence};
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use super::Thread;
use crate::{KnownField, Object, lock};

const VIRTUAL_THREAD: &str = "java/lang/VirtualThread";
static STATE: KnownField<i32> = KnownField::new(VIRTUAL_THREAD, "state");
static TIMEOUT: KnownField<i64> = KnownField::new(VIRTUAL_THREAD, "timeout");
static NOTIFIED: KnownField<bool> = KnownField::new(VIRTUAL_THREAD, "notified");

const RUNNING: i32 = 2;
const BLOCKING: i32 = 12;
const BLOCKED: i32 = 13;
const WAITING: i32 = 15;
const WAIT: i32 = 16;
const TIMED_WAITING: i32 = 17;
const TIMED_WAIT: i32 = 18;

static TO_UNBLOCK: Mutex<VecDeque<&'static Thread>> = Mutex::new(VecDeque::new());
static HAS_WORK: Condvar = Condvar::new();

fn java_thread(thread: &Thread) -> Object {
    thread.java_thread().expect("a virtual thread")
}

fn state(thread: &Thread) -> &AtomicI32 {
    // SAFETY: the field is a volatile `int`, and the thread pins its `VirtualThread`.
    unsafe { AtomicI32::from_ptr(STATE.place(java_thread(thread)) as *mut i32) }
}

pub(super) fn can_unmount(thread: &Thread) -> bool {
    thread.mount.is_virtual.get() && thread.pinned_reason().is_none() && state(thread).load(SeqCst) == RUNNING
}

fn unmount_as(thread: &Thread, transition: i32) {
    state(thread).store(transition, SeqCst);
    thread.mount.awaits_monitor.set(true);
    thread.unmount();
    thread.mount.awaits_monitor.set(false);
    // The JDK has just cleared the permit, and the caller is about to look whether it needs another.
    fence(SeqCst);
}

/// Returns after [`unblock`], or for no reason.
pub(super) fn block(thread: &Thread) {
    unmount_as(thread, BLOCKING);
}

/// Comes before the thread can be notified.
pub(super) fn prepare_to_wait(thread: &Thread) {
    NOTIFIED.set(java_thread(thread), false);
}

/// Returns after an interrupt, the timeout, or [`mark_notified`].
pub(super) fn wait(thread: &Thread, timeout: Option<Duration>) {
    timeout.into_iter().for_each(|timeout| TIMEOUT.set(java_thread(thread), timeout.as_millis() as i64));
    unmount_as(thread, if timeout.is_some() { TIMED_WAITING } else { WAITING });
}

/// If the thread has not got as far as waiting, the JDK sees the flag when it does.
pub(super) fn mark_notified(thread: &Thread) {
    NOTIFIED.set(java_thread(thread), true);
    fence(SeqCst);
    let _ = state(thread).fetch_update(SeqCst, SeqCst, |it| matches!(it, WAIT | TIMED_WAIT).then_some(BLOCKED));
}

pub(super) fn unblock(thread: &'static Thread) {
    let mut queue = lock(&TO_UNBLOCK);
    queue.push_back(thread);
    if queue.len() == 1 {
        drop(queue);
        HAS_WORK.notify_one();
    }
}

/// For the unblocker: waits for a `VirtualThread` whose turn has come. If that did not need waking, its stack may be
/// another's by now, for which the wake-up is merely spurious.
pub fn next_to_unblock() -> Object {
    loop {
        let next = lock(&TO_UNBLOCK).pop_front();
        match next.map(Thread::java_thread) {
            Some(Some(java_thread)) if java_thread.is_instance_of(STATE.field().holder()) => return java_thread,
            Some(_) => {}
            None => Thread::current().blocking(|| drop(HAS_WORK.wait_while(lock(&TO_UNBLOCK), |it| it.is_empty()))),
        }
    }
}
