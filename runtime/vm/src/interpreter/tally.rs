//! `-Xlog:interpreted`: how much each method ran in the interpreter.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::{Method, lock, vm};

#[derive(Default)]
pub(super) struct Tally {
    pub calls: AtomicU64,
    /// How often it came to a backward branch.
    pub turns: AtomicU64,
}

/// By name, which outlasts an unloaded class.
static TALLIES: Mutex<BTreeMap<String, &'static Tally>> = Mutex::new(BTreeMap::new());

/// `None` unless the log was asked for.
pub(super) fn of(method: &Method) -> Option<&'static Tally> {
    let find = || *lock(&TALLIES).entry(format!("{method:?}")).or_insert_with(|| Box::leak(Box::default()));
    vm().options.logs_interpreted.then(find)
}

/// Prints the busiest methods first, if the log was asked for.
pub fn report() {
    if !vm().options.logs_interpreted {
        return;
    }
    let tallies = lock(&TALLIES);
    let mut rows: Vec<_> =
        tallies.iter().map(|(name, it)| (it.calls.load(Relaxed), it.turns.load(Relaxed), name)).collect();
    rows.sort_by_key(|&(calls, turns, _)| std::cmp::Reverse(calls + turns));
    let rows: String = rows.iter().map(|(calls, turns, name)| format!("{calls:>12} {turns:>12}  {name}\n")).collect();
    eprint!("{:>12} {:>12}  interpreted method\n{rows}", "calls", "loop turns");
}
