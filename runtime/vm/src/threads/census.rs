//! What monitoring tools can learn about the threads.

use std::cell::Cell;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::life::REGISTRY;
use super::{Status, Thread, stop_the_world};
use crate::{Object, lock};

#[derive(Default)]
pub(super) struct Activity {
    kernel_id: AtomicU32,
    /// The monitor that the thread wants to enter or waits on. Its own stack pins it.
    pub monitor: Cell<Option<Object>>,
    blocks: AtomicU32,
    waits: AtomicU32,
}

impl Activity {
    /// On the thread itself, when it starts.
    pub fn reset(&self) {
        self.kernel_id.store(jaot_c_shim::linux::thread_id(), Relaxed);
        self.blocks.store(0, Relaxed);
        self.waits.store(0, Relaxed);
    }

    pub fn count(&self, status: Status) {
        let count = if matches!(status, Status::Blocked) { &self.blocks } else { &self.waits };
        count.store(count.load(Relaxed).wrapping_add(1), Relaxed);
    }
}

impl Thread {
    /// Zero until the thread first runs.
    pub fn kernel_id(&self) -> u32 {
        self.carrier().activity.kernel_id.load(Relaxed)
    }

    /// How often it has been blocked on a monitor, and how often it has waited, slept or parked.
    pub fn blocks_and_waits(&self) -> (u32, u32) {
        (self.activity.blocks.load(Relaxed), self.activity.waits.load(Relaxed))
    }
}

/// A thread while the world is stopped.
pub struct Stopped(&'static Thread);

impl Stopped {
    pub fn java_thread(&self) -> Option<Object> {
        self.0.own_java_thread()
    }

    pub fn wanted_monitor(&self) -> Option<Object> {
        self.0.activity.monitor.get()
    }

    /// Oldest first. A monitor that the thread waits on is not among them.
    pub fn owned_monitors(&self) -> impl Iterator<Item = Object> {
        let mut held = Vec::new();
        // SAFETY: the entries are roots.
        self.0.for_each_held_monitor(|address| held.push(unsafe { Object::at(address) }));
        held.into_iter().filter(|&monitor| Some(monitor) != self.wanted_monitor())
    }
}

/// Runs `work`, which must not allocate or call Java code, while all other threads are stopped.
pub fn inspect<R>(work: impl Fn(&[Stopped]) -> R) -> R {
    let work = |threads: &[&'static Thread]| work(&threads.iter().copied().map(Stopped).collect::<Vec<_>>());
    loop {
        if let Some(result) = stop_the_world(Thread::current(), 0, work) {
            return result;
        }
    }
}

/// How many threads have started, and how many lived at once.
pub fn started_and_peak() -> (u32, usize) {
    let registry = lock(&REGISTRY);
    (registry.started, registry.peak)
}

pub fn reset_peak() {
    let mut registry = lock(&REGISTRY);
    registry.peak = registry.threads.len();
}
