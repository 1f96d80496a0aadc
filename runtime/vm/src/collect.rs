//! Allocation, and stopping the world for the collector.

use jaot_heap::{ImageHeap, Outcome, Request, Roots};

use crate::arena::Arena;
use crate::load::unload;
use crate::threads::{Stacks, stop_the_world};
use crate::{Class, KnownField, Object, Result, Thread, Throw, vm};

static REFERENT: KnownField<Option<Object>> = KnownField::new("java/lang/ref/Reference", "referent");
static DISCOVERED: KnownField<Option<Object>> = KnownField::new("java/lang/ref/Reference", "discovered");

pub(crate) fn reference_offsets() -> (u32, u32) {
    (REFERENT.field().offset, DISCOVERED.field().offset)
}

impl Thread {
    /// A zeroed object of `size` bytes. `length` is zero unless it is an array.
    #[inline]
    pub(crate) fn allocate(&self, class: &'static Class, size: usize, length: u32) -> Result<Object> {
        self.allocate_below(0, class, size, length)
    }

    /// Like [`Self::allocate`], for a caller that knows that no Rust frame below the stack address `clean` holds an
    /// object. Stale words there then cannot keep garbage alive.
    #[inline]
    pub(crate) fn allocate_below(
        &self,
        clean: usize,
        class: &'static Class,
        size: usize,
        length: u32,
    ) -> Result<Object> {
        let (buffer, start) = (&self.head.buffer, self.head.buffer.top.get());
        if size > buffer.end.get() - start {
            return self.allocate_slowly(clean, class, size, length);
        }
        buffer.top.set(start + size);
        // SAFETY: the buffer's free part is zeroed.
        Ok(unsafe { Object::format(start, class, length) })
    }

    #[inline(never)]
    fn allocate_slowly(&self, clean: usize, class: &'static Class, size: usize, length: u32) -> Result<Object> {
        // This frame may hold the only reference to a class that can be unloaded.
        let clean = if Arena::of(class) == Arena::PERMANENT { clean } else { 0 };
        loop {
            if let Some(start) = vm().heap.allocate(&self.head.buffer, size) {
                // SAFETY: the heap returns zeroed memory.
                return Ok(unsafe { Object::format(start, class, length) });
            }
            if self.may_not_collect.get()
                || collect(self, clean, Request::Allocation { wanted: size }).is_some_and(|it| it.out_of_memory)
            {
                return Err(Throw::heap_is_full(self));
            }
        }
    }

    /// Runs `work` with allocations that fail where they would collect. `None` if that is so already.
    pub(crate) fn without_collecting<R>(&self, work: impl FnOnce() -> R) -> Option<R> {
        (!self.may_not_collect.replace(true)).then(|| {
            let result = work();
            self.may_not_collect.set(false);
            result
        })
    }
}

/// `None` if another thread stopped the world first.
fn collect(thread: &Thread, clean: usize, request: Request) -> Option<Outcome> {
    let outcome = stop_the_world(thread, clean, |threads| {
        let heap = &vm().heap;
        threads.iter().for_each(|thread| heap.retire(&thread.innermost().head.buffer));
        let outcome = Stacks::lock().around_collection(|visit_recent_stacks, dormant| {
            let mut roots = |roots: &mut Roots| {
                if roots.wants_pins() {
                    pending_references::visit_roots(roots);
                    unload::visit_roots(roots);
                    threads.iter().for_each(|thread| thread.visit_roots(roots));
                    visit_recent_stacks(roots);
                }
            };
            // SAFETY: the world is stopped.
            unsafe { heap.collect_with(request, &mut roots, dormant) }
        });
        heap.reclaim_units(unload::clean_up);
        // SAFETY: the collector returns zero or a reference object.
        pending_references::add(unsafe { Object::nullable(outcome.pending_references) });
        outcome
    })?;
    if outcome.pending_references != 0 {
        pending_references::announce();
    }
    Some(outcome)
}

/// A full collection.
pub fn collect_garbage() {
    while collect(Thread::current(), 0, Request::Full).is_none() {}
}

/// [`collect_garbage`] for a native method that holds no object, so that stale words in its frames keep none alive.
pub fn collect_garbage_from_native() {
    while collect(Thread::current(), Thread::current().compiled_caller_of_native(), Request::Full).is_none() {}
}

pub(crate) fn collect_young() {
    collect(Thread::current(), 0, Request::Allocation { wanted: 0 });
}

pub(crate) fn snapshot() -> std::result::Result<(ImageHeap, &'static [u8]), String> {
    let thread = Thread::current();
    let taken = stop_the_world(thread, 0, |threads| {
        if threads.len() > 1 || pending_references::any() {
            return Err("booting the JDK left work to another thread".to_owned());
        }
        vm().heap.retire(&thread.head.buffer);
        // SAFETY: the world is stopped.
        unsafe { vm().heap.snapshot(&mut |roots| roots.update(&thread.head.java_thread)) }
    });
    taken.unwrap_or_else(|| Err("another thread is running".to_owned()))
}

/// The cleared references that await the JDK's reference handler. Its thread starts when there first are some.
pub mod pending_references {
    use std::sync::atomic::Ordering::SeqCst;
    use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};

    use jaot_c_shim::linux::{futex_wait, futex_wake};
    use jaot_heap::Roots;

    use super::DISCOVERED;
    use crate::{KnownMethod, Object, Thread, args, threads, vm};

    static HANDLE_REFERENCES: KnownMethod = KnownMethod::new("java/lang/ref/Reference", "handleReferences", "()V");

    static FIRST: AtomicUsize = AtomicUsize::new(0);
    static ANNOUNCEMENTS: AtomicU32 = AtomicU32::new(0);
    static HAS_HANDLER: AtomicBool = AtomicBool::new(false);

    pub(super) fn visit_roots(roots: &mut Roots) {
        roots.pin(FIRST.load(SeqCst));
    }

    pub(super) fn add(first: Option<Object>) {
        if let Some((first, last)) = first.zip(std::iter::successors(first, |&it| DISCOVERED.get(it)).last()) {
            DISCOVERED.set(last, take());
            FIRST.store(first.address(), SeqCst);
        }
    }

    pub(super) fn announce() {
        ANNOUNCEMENTS.fetch_add(1, SeqCst);
        futex_wake(&ANNOUNCEMENTS, i32::MAX);
        if !vm().is_building && !HAS_HANDLER.swap(true, SeqCst) {
            // If the heap or the process is too full for a thread, the next collection tries again.
            let handler = || {
                let _ =
                    threads::attach_daemon("Reference Handler").and_then(|()| HANDLE_REFERENCES.call::<()>(args![]));
                HAS_HANDLER.store(false, SeqCst);
            };
            if threads::spawn_service(handler).is_err() {
                HAS_HANDLER.store(false, SeqCst);
            }
        }
    }

    pub fn any() -> bool {
        FIRST.load(SeqCst) != 0
    }

    /// The first of the list, which `Reference.discovered` links.
    pub fn take() -> Option<Object> {
        // SAFETY: the word is a root that holds zero or an object.
        unsafe { Object::nullable(FIRST.swap(0, SeqCst)) }
    }

    pub fn wait() {
        loop {
            let seen = ANNOUNCEMENTS.load(SeqCst);
            if any() {
                return;
            }
            Thread::current().blocking(|| futex_wait(&ANNOUNCEMENTS, seen, None));
        }
    }
}
