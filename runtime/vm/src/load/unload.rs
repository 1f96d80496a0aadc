//! Unloading classes (JLS 12.7). The collector finds the dead arenas; this asks for it and tidies up after it.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, SeqCst};

use jaot_heap::Roots;

use super::constraints;
use crate::arena::Arena;
use crate::{Class, Result, Throw, collect_garbage, vm};

static POSTPONEMENTS: AtomicUsize = AtomicUsize::new(0);
static DEFINED: AtomicUsize = AtomicUsize::new(0);
static UNLOADED: AtomicUsize = AtomicUsize::new(0);

pub(super) fn count_definition(arena: Arena) {
    DEFINED.fetch_add((arena != Arena::PERMANENT).into(), SeqCst);
}

/// How many classes have been defined that can be unloaded, and how many of them have been.
pub fn defined_and_unloaded() -> (usize, usize) {
    (DEFINED.load(SeqCst), UNLOADED.load(SeqCst))
}

/// Runs `work` while no class can be unloaded, for when only Rust's heap refers to some.
pub fn postponed<R>(work: impl FnOnce() -> R) -> R {
    POSTPONEMENTS.fetch_add(1, SeqCst);
    let result = work();
    POSTPONEMENTS.fetch_sub(1, SeqCst);
    result
}

pub(crate) fn visit_roots(roots: &mut Roots) {
    if POSTPONEMENTS.load(SeqCst) != 0 {
        roots.keep_all_units();
    }
}

/// Collects if metadata has grown enough, which the heap's own pace would not notice.
pub(super) fn make_room() -> Result<()> {
    if vm().heap.are_units_due() {
        collect_garbage();
        if vm().heap.are_units_due() {
            return Err(Throw::out_of_memory("Metaspace"));
        }
    }
    Ok(())
}

/// Frees what dead units own outside themselves. The world is stopped.
pub(crate) fn clean_up(units: &[usize]) {
    constraints::forget_unloaded();
    // SAFETY: the heap reclaims the units only afterwards.
    let classes = || units.iter().flat_map(|&unit| unsafe { Arena::at(unit) }.classes().iter());
    UNLOADED.fetch_add(classes().filter(|class| !class.is_array()).count(), SeqCst);
    for body in classes().flat_map(Class::methods).map(|method| method.body.load(Acquire)) {
        if !body.is_null() {
            // SAFETY: the method owns its body, and no frame runs it.
            drop(unsafe { Box::from_raw(body) });
        }
    }
}
