//! The threads that sleep on monitors: those that want to enter, and those in `Object.wait`.
//!
//! A sleeper holds the object on its stack, which pins it, so its address can be the key.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU8};

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Status, Thread, virtual_thread};
use crate::{Object, lock};

static BUCKETS: [Mutex<FxHashMap<usize, Queues>>; 61] =
    [const { Mutex::new(FxHashMap::with_hasher(FxBuildHasher)) }; 61];

#[derive(Clone, Copy)]
pub(super) enum Place {
    Nowhere,
    Entering,
    Waiting,
}

/// A thread's part in the queues.
#[derive(Default)]
pub(super) struct Sleeper {
    /// Changes only while the monitor's queues are locked.
    place: AtomicU8,
    /// Whether it sleeps by leaving its carrier.
    pub unmounts: AtomicBool,
}

impl Sleeper {
    pub fn is(&self, place: Place) -> bool {
        self.place.load(SeqCst) == place as u8
    }

    fn set(&self, place: Place) {
        self.place.store(place as u8, SeqCst);
    }
}

#[derive(Default)]
pub(super) struct Queues {
    /// Those that keep their carriers, and those that do not.
    entering: [VecDeque<&'static Thread>; 2],
    waiting: VecDeque<&'static Thread>,
}

/// Runs `work` while no other thread can use the object's queues.
pub(super) fn with_queues<R>(object: Object, work: impl FnOnce(&mut Queues) -> R) -> R {
    let mut bucket = lock(&BUCKETS[object.address() / 8 % BUCKETS.len()]);
    let queues = bucket.entry(object.address()).or_default();
    let result = work(queues);
    if !queues.has_entering() && queues.waiting.is_empty() {
        bucket.remove(&object.address());
    }
    result
}

impl Queues {
    pub fn has_entering(&self) -> bool {
        self.entering.iter().any(|queue| !queue.is_empty())
    }

    /// A thread that has had its turn and lost goes first.
    pub fn add_entering(&mut self, thread: &'static Thread, is_first: bool) {
        let queue = &mut self.entering[usize::from(thread.sleeper.unmounts.load(Relaxed))];
        if is_first {
            queue.push_front(thread)
        } else {
            queue.push_back(thread)
        }
        thread.sleeper.set(Place::Entering);
    }

    /// Takes one thread of each kind, since an unmounted one may get no carrier while the others hold theirs.
    pub fn take_successors(&mut self) -> Successors {
        let [mounted, unmounted] = self.entering.each_mut().map(VecDeque::pop_front);
        let successors = Successors { carrier: mounted.map(Thread::carrier), unmounted };
        mounted.into_iter().chain(unmounted).for_each(|thread| thread.sleeper.set(Place::Nowhere));
        successors
    }

    pub fn add_waiting(&mut self, thread: &'static Thread) {
        self.waiting.push_back(thread);
        thread.sleeper.set(Place::Waiting);
    }

    /// Says whether the thread was still waiting, which means that it was not notified.
    pub fn remove_waiting(&mut self, thread: &Thread) -> bool {
        let is_waiting = thread.sleeper.is(Place::Waiting);
        if is_waiting {
            self.waiting.iter().position(|&it| std::ptr::eq(it, thread)).and_then(|index| self.waiting.remove(index));
            thread.sleeper.set(Place::Nowhere);
        }
        is_waiting
    }

    /// Moves the longest waiter to those that want to enter, where it goes on sleeping. Says whether there was one.
    pub fn notify_one(&mut self) -> bool {
        let Some(thread) = self.waiting.pop_front() else { return false };
        if thread.sleeper.unmounts.load(Relaxed) {
            virtual_thread::mark_notified(thread);
        } else {
            thread.set_status(Status::Blocked);
        }
        self.add_entering(thread, false);
        true
    }
}

/// Threads that are out of the queues, and may be running already.
pub(super) struct Successors {
    carrier: Option<&'static Thread>,
    unmounted: Option<&'static Thread>,
}

impl Successors {
    pub fn wake(self) {
        self.carrier.into_iter().for_each(Thread::wake);
        self.unmounted.into_iter().for_each(virtual_thread::unblock);
    }
}
