//! Sleeping, parking and interruption.

use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use jaot_c_shim::linux::{futex_wait, futex_wake};

use super::Thread;
use super::life::HOLDER;
use crate::{KnownField, Object, Result, Throw};

static INTERRUPTED: KnownField<bool> = KnownField::new("java/lang/Thread", "interrupted");
static STATUS: KnownField<i32> = KnownField::new("java/lang/Thread$FieldHolder", "threadStatus");

pub(super) const INTERRUPTED_EXCEPTION: &str = "java/lang/InterruptedException";

/// What `Thread.getState` reads: JVMTI's thread-state bits.
#[derive(Clone, Copy)]
pub enum Status {
    New = 0,
    Terminated = 0x2,
    Runnable = 0x5,
    Sleeping = 0xe1,
    Waiting = 0x191,
    TimedWaiting = 0x1a1,
    Parked = 0x291,
    TimedParked = 0x2a1,
    Blocked = 0x401,
}

impl Status {
    pub(super) fn apply(self, java_thread: Object) {
        HOLDER.get(java_thread).into_iter().for_each(|holder| STATUS.set(holder, self as i32));
    }
}

impl Thread {
    pub(super) fn in_status<R>(&self, status: Status, work: impl FnOnce() -> R) -> R {
        self.activity.count(status);
        self.java_thread().into_iter().for_each(|it| status.apply(it));
        let result = work();
        self.java_thread().into_iter().for_each(|it| Status::Runnable.apply(it));
        result
    }

    /// Makes the thread look again at why it sleeps. `Thread.interrupt` calls this after setting its flag.
    pub fn wake(&self) {
        self.wakeups.fetch_add(1, SeqCst);
        futex_wake(&self.wakeups, 1);
    }

    pub fn is_interrupted(&self) -> bool {
        self.java_thread().is_some_and(|it| INTERRUPTED.get(it))
    }

    /// Clears the interrupt flag, and says whether it was set.
    pub(super) fn take_interrupt(&self) -> bool {
        self.java_thread().filter(|&it| INTERRUPTED.get(it)).map(|it| INTERRUPTED.set(it, false)).is_some()
    }

    /// Sleeps until `is_done`, an interrupt or the timeout.
    pub(super) fn sleep_until(&self, status: Status, timeout: Option<Duration>, is_done: impl Fn() -> bool) {
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        self.in_status(status, || {
            loop {
                let seen = self.wakeups.load(SeqCst);
                let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
                if is_done() || self.is_interrupted() || left == Some(Duration::ZERO) {
                    return;
                }
                self.blocking(|| futex_wait(&self.wakeups, seen, left));
            }
        });
    }

    pub fn sleep(&self, duration: Duration) -> Result<()> {
        self.sleep_until(Status::Sleeping, Some(duration), || false);
        if self.take_interrupt() { Err(Throw::new(INTERRUPTED_EXCEPTION, "sleep interrupted")) } else { Ok(()) }
    }

    pub fn park(&self, timeout: Option<Duration>) {
        let status = if timeout.is_some() { Status::TimedParked } else { Status::Parked };
        self.sleep_until(status, timeout, || self.has_permit.swap(false, SeqCst));
    }

    pub fn unpark(&self) {
        if !self.has_permit.swap(true, SeqCst) {
            self.wake();
        }
    }
}
