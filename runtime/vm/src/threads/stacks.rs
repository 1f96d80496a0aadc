//! The stacks of continuations: where their memory comes from, and what collections do with them.
//!
//! Rust frames cannot move, so a stack keeps its addresses for as long as it is in use. They are cut from large
//! reservations and have no guard pages. `docs/threads.md` has the layout and the life of a stack.

use std::cell::Cell;
use std::io;
use std::ops::Range;
use std::sync::Mutex;

use jaot_abi::thread::STACK_SLACK;
use jaot_c_shim::linux::{self, PAGE_TABLE_SPAN};
use jaot_heap::{COLLECTIONS_TO_TENURE, DormantStacks, Roots};

use super::Thread;
use crate::collect::collect_young;
use crate::{lock, vm};

const RESERVATION_BYTES: usize = 4 << 30;
/// Where in its upper half a stack's machine frames end and its registers start. A shallow stack has both in one page,
/// and that page under the same page table as its frame records.
const PIVOT: usize = (64 << 10) + 2816;
/// Finished stacks that keep their pages even if nobody wants them.
const SPARE_STACKS: usize = 64;
/// While no more stacks in use than this have pages, none is frozen. As many unused ones may have pages.
const RESIDENT_STACKS: usize = 4096;
/// Only collections take pages back, so giving pages to stacks brings one nearer. Thawing counts for less, or threads
/// that take turns would be frozen before each turn.
const GROWTH_PER_COLLECTION: usize = 1 << 16;
const NEW_STACK_GROWTH: usize = 8;

static STACKS: Mutex<Stacks> = Mutex::new(Stacks {
    all: Vec::new(),
    fresh: 0..0,
    warm: Vec::new(),
    fewest_warm: 0,
    cold: Vec::new(),
    recent: Vec::new(),
    dormant: DormantStacks::new(),
    resident: 0,
    growth: 0,
});

/// The structure is never freed, only reused.
#[derive(Default)]
pub(super) struct Stack {
    pub thread: Thread,
    /// The `Continuation`, or zero while the stack is not in use.
    owner: Cell<usize>,
    number: usize,
    memory: Range<usize>,
    is_recent: Cell<bool>,
    /// The collections since it last ran.
    age: Cell<u8>,
    /// What was in use of the stack's memory, while that is given back to the system.
    frozen: Cell<Option<Box<[u8]>>>,
}

// SAFETY: a stack is used by one thread at a time, or by the collector while the world is stopped.
unsafe impl Sync for Stack {}

pub(crate) struct Stacks {
    all: Vec<&'static Stack>,
    /// The rest of the latest reservation.
    fresh: Range<usize>,
    /// Unused stacks that have pages, the last used last, and how few there have been since the last collection.
    warm: Vec<&'static Stack>,
    fewest_warm: usize,
    /// Unused stacks without pages.
    cold: Vec<&'static Stack>,
    /// The stacks that collections scan. Any other that is in use is dormant.
    recent: Vec<&'static Stack>,
    dormant: DormantStacks,
    /// How many stacks are in use and not frozen.
    resident: usize,
    growth: usize,
}

impl Stack {
    /// An empty stack for the `Continuation` at `owner`. It may collect.
    pub fn take(owner: usize) -> io::Result<&'static Self> {
        let mut stacks = lock(&STACKS);
        let stack = match stacks.warm.pop() {
            Some(stack) => stack,
            None => {
                stacks.growth += NEW_STACK_GROWTH;
                stacks.cold.pop().map_or_else(|| stacks.carve(), Ok)?
            }
        };
        stacks.fewest_warm = stacks.fewest_warm.min(stacks.warm.len());
        stacks.resident += 1;
        stack.owner.set(owner);
        stack.clear();
        stacks.list(stack);
        Self::collect_if_grown(stacks);
        Ok(stack)
    }

    /// Makes the stack fit to run or to be walked, until the next safepoint. It may collect.
    #[inline]
    pub fn awaken(&'static self) {
        while !self.is_recent.get() {
            let is_thawed = self.thaw();
            let mut stacks = lock(&STACKS);
            stacks.resident += usize::from(is_thawed);
            stacks.growth += usize::from(is_thawed);
            stacks.list(self);
            Self::collect_if_grown(stacks);
        }
        self.age.set(0);
    }

    /// For a stack whose continuation has finished.
    pub fn release(&'static self) {
        self.disown();
        let mut stacks = lock(&STACKS);
        stacks.resident -= 1;
        stacks.warm.push(self);
        if stacks.warm.len() > RESIDENT_STACKS {
            let mut oldest: Vec<_> = stacks.warm.drain(..RESIDENT_STACKS / 2).collect();
            stacks.fewest_warm = 0;
            drop(stacks);
            discard(&mut oldest);
            lock(&STACKS).cold.append(&mut oldest);
        }
    }

    fn collect_if_grown(stacks: std::sync::MutexGuard<Stacks>) {
        if stacks.growth >= GROWTH_PER_COLLECTION {
            drop(stacks);
            collect_young();
        }
    }

    fn pivot(&self) -> usize {
        self.memory.start.midpoint(self.memory.end) + PIVOT
    }

    fn clear(&self) {
        let thread = &self.thread;
        thread.stack_base.set(self.pivot());
        thread.stack_top.set(self.pivot());
        thread.interpreter.use_memory(self.pivot()..self.memory.end);
    }

    fn disown(&self) {
        self.owner.set(0);
        self.thread.head.java_thread.set(0);
        self.thread.exit.set(std::ptr::null());
        self.thread.forget_monitors();
        self.thread.mount.clear_pins();
    }

    /// The caller discards the memory.
    fn freeze(&self) {
        // SAFETY: the parts lie in the stack's memory, and nothing runs on it.
        let bytes = |part: Range<usize>| unsafe { std::slice::from_raw_parts(part.start as *const u8, part.len()) };
        let interpreter = &self.thread.interpreter;
        let parts = [self.thread.stack_top.get()..interpreter.registers_end(), interpreter.records()];
        self.frozen.set(Some(parts.map(bytes).concat().into()));
    }

    /// Says whether it was frozen.
    fn thaw(&self) -> bool {
        let Some(bytes) = self.frozen.take() else { return false };
        let records = self.thread.interpreter.records();
        let (lower, upper) = bytes.split_at(bytes.len() - records.len());
        for (start, bytes) in [(self.thread.stack_top.get(), lower), (records.start, upper)] {
            // SAFETY: the bytes came from there.
            unsafe { (start as *mut u8).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        }
        true
    }

    fn visit_roots(&self, roots: &mut Roots) {
        roots.pin(self.owner.get());
        self.thread.visit_roots(roots);
    }
}

impl Stacks {
    pub fn lock() -> std::sync::MutexGuard<'static, Self> {
        lock(&STACKS)
    }

    fn carve(&mut self) -> io::Result<&'static Stack> {
        let half = vm().options.stack_size.map_or(1, |size| 2 * size.clamp(1, 1 << 30));
        let size = 2 * half.next_multiple_of(PAGE_TABLE_SPAN);
        if self.fresh.len() < size {
            self.fresh = linux::reserve_stacks(RESERVATION_BYTES)?;
        }
        let memory = self.fresh.start..self.fresh.start + size;
        self.fresh.start = memory.end;
        let stack: &Stack = Box::leak(Box::new(Stack { number: self.all.len(), memory, ..Stack::default() }));
        let thread = &stack.thread;
        thread.head.this.set(thread.address());
        thread.stack_limit.set(stack.memory.start + STACK_SLACK);
        thread.restore_limit();
        thread.hash_state.set((!stack.number as u32).wrapping_mul(0x9e37_79b9) | 1);
        self.all.push(stack);
        Ok(stack)
    }

    fn list(&mut self, stack: &'static Stack) {
        stack.age.set(0);
        if !stack.is_recent.replace(true) {
            self.recent.push(stack);
        }
    }

    /// Runs a collection, which is given a way to report the recent stacks' roots, and the dormant stacks. The world
    /// must be stopped.
    pub fn around_collection<R>(&mut self, collect: impl FnOnce(&dyn Fn(&mut Roots), &mut DormantStacks) -> R) -> R {
        let majors = vm().heap.usage().major_collections;
        let Self { recent, dormant, .. } = self;
        recent.retain(|stack| {
            dormant.remove(stack.number);
            stack.is_recent.set(stack.owner.get() != 0);
            stack.is_recent.get()
        });
        let outcome = collect(&|roots| recent.iter().for_each(|stack| stack.visit_roots(roots)), dormant);

        let mut emptied = self.make_dormant(vm().heap.usage().major_collections > majors);
        for number in self.dormant.take_unreachable() {
            let stack = self.all[number];
            stack.disown();
            if stack.frozen.take().is_none() {
                self.resident -= 1;
                emptied.push(stack);
            }
            self.cold.push(stack);
        }
        for stack in self.warm.drain(..self.fewest_warm.saturating_sub(SPARE_STACKS)) {
            emptied.push(stack);
            self.cold.push(stack);
        }
        (self.fewest_warm, self.growth) = (self.warm.len(), 0);
        discard(&mut emptied);
        outcome
    }

    /// Returns the stacks that it froze.
    fn make_dormant(&mut self, is_all_old: bool) -> Vec<&'static Stack> {
        let mut frozen = Vec::new();
        self.recent.retain(|&stack| {
            let mount = &stack.thread.mount;
            // A stack that is taken but not started has no frames.
            if mount.parent.get().is_some() || stack.thread.stack_top.get() == stack.pivot() {
                return true;
            }
            stack.age.set(stack.age.get().saturating_add(1));
            let owner = if mount.awaits_monitor.get() { 0 } else { stack.owner.get() };
            // SAFETY: the world is stopped, and these roots were reported to the collection.
            let find_pins = || unsafe { vm().heap.pin_set(owner, &mut |roots| stack.visit_roots(roots)) };
            let Some(pins) = (is_all_old || stack.age.get() >= COLLECTIONS_TO_TENURE).then(find_pins).flatten() else {
                return true;
            };
            self.dormant.insert(stack.number, pins);
            stack.is_recent.set(false);
            if self.resident > RESIDENT_STACKS {
                self.resident -= 1;
                stack.freeze();
                frozen.push(stack);
            }
            false
        });
        frozen
    }
}

/// Gives the stacks' pages back, neighbours together.
fn discard(stacks: &mut [&Stack]) {
    stacks.sort_unstable_by_key(|stack| stack.memory.start);
    for run in stacks.chunk_by(|lower, upper| lower.memory.end == upper.memory.start) {
        // SAFETY: each of the stacks is unused or frozen.
        unsafe { linux::discard(run[0].memory.start..run[run.len() - 1].memory.end) };
    }
}
