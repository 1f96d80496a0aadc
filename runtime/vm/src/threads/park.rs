//! Sleeping, parking and interruption.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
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
    /// A mounted virtual thread has its carrier's status.
    pub(super) fn set_status(&self, status: Status) {
        self.carrier().own_java_thread().into_iter().for_each(|it| status.apply(it));
    }

    /// Makes a platform thread look again at why it sleeps. `Thread.interrupt` calls this after setting its flag.
    pub fn wake(&self) {
        self.wakeups.fetch_add(1, SeqCst);
        if self.is_asleep.load(SeqCst) {
            futex_wake(&self.wakeups, 1);
        }
    }

    /// A mounted virtual thread counts as interrupted if its carrier is.
    pub fn is_interrupted(&self) -> bool {
        [self.java_thread(), self.carrier().own_java_thread()].into_iter().flatten().any(|it| INTERRUPTED.get(it))
    }

    /// Clears the interrupt flag, and says whether it was set. The JDK clears a virtual thread's own.
    pub(super) fn take_interrupt(&self) -> bool {
        let is_interrupted = self.is_interrupted();
        self.carrier()
            .own_java_thread()
            .filter(|_| is_interrupted)
            .into_iter()
            .for_each(|it| INTERRUPTED.set(it, false));
        is_interrupted
    }

    /// Sleeps, keeping the carrier, until `is_done` or the timeout. Whoever makes that true calls [`Self::wake`].
    pub(super) fn sleep_until(&self, timeout: Option<Duration>, is_done: impl Fn() -> bool) {
        let carrier = self.carrier();
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        loop {
            let seen = carrier.wakeups.load(SeqCst);
            let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            if is_done() || left == Some(Duration::ZERO) {
                return;
            }
            self.blocking(|| {
                carrier.is_asleep.store(true, SeqCst);
                futex_wait(&carrier.wakeups, seen, left);
                carrier.is_asleep.store(false, Relaxed);
            });
        }
    }

    fn sleep_interruptibly(&self, status: Status, timeout: Option<Duration>, is_done: impl Fn() -> bool) {
        self.activity.count(status);
        self.set_status(status);
        self.sleep_until(timeout, || is_done() || self.is_interrupted());
        self.set_status(Status::Runnable);
    }

    pub fn sleep(&self, duration: Duration) -> Result<()> {
        self.sleep_interruptibly(Status::Sleeping, Some(duration), || false);
        if self.take_interrupt() { Err(Throw::new(INTERRUPTED_EXCEPTION, "sleep interrupted")) } else { Ok(()) }
    }

    pub fn park(&self, timeout: Option<Duration>) {
        let status = if timeout.is_some() { Status::TimedParked } else { Status::Parked };
        self.sleep_interruptibly(status, timeout, || self.carrier().has_permit.swap(false, SeqCst));
    }

    pub fn unpark(&self) {
        if !self.has_permit.swap(true, SeqCst) {
            self.wake();
        }
    }
}
