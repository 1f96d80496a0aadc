//! Specialises innermost loops. Tests ahead of a loop establish that its invariant checks pass and that its indices
//! stay in bounds; it then runs without those checks, and with its invariant loads made once. If a test fails, a cold
//! copy of the loop runs instead, so that an exception comes in just the iteration where it is due.

mod analysis;
mod preheader;

use rustc_hash::FxHashSet;

use self::analysis::Analysis;
use self::preheader::apply;
use super::induction::{Counter, Induction};
use super::tidy;
use crate::cfg::{Cfg, Loops};
use crate::{BlockId, ClassId, Graph, Value, World};

/// Returns whether any loop changed.
pub fn specialize_loops(graph: &mut Graph, world: &dyn World) -> bool {
    // A loop is known by its values, which outlast the renumbering of blocks.
    let mut done = FxHashSet::default();
    let mut changed = false;
    for _ in 0..Loops::new(&Cfg::new(graph)).all.len() {
        let cfg = Cfg::new(graph);
        let loops = Loops::new(&cfg);
        let homes = graph.homes();
        let mut candidates = loops.all.iter().filter(|it| it.innermost && !graph[it.header].cold);
        let next = candidates.find_map(|of| {
            let values = || of.blocks.iter().flat_map(|&block| graph[block].definitions());
            if values().any(|value| done.contains(&value)) {
                return None;
            }
            done.extend(values());
            Analysis::new(graph, world, (&cfg, &loops), &homes, of).plan().map(|plan| (of, plan))
        });
        let Some((of, plan)) = next else { return changed };
        let first_new = graph.nodes.len() as u32;
        apply(graph, &cfg, of, plan);
        done.extend((first_new..graph.nodes.len() as u32).map(Value));
        tidy(graph, world);
        changed = true;
    }
    changed
}

/// One thing done ahead of the loop.
enum Step {
    Hoist(Value),
    /// The condition has this value in the specialised loop.
    Require(Value, bool),
    RequireInstance(Value, Option<ClassId>),
    RequireZero(Value),
    RequireInitialized(ClassId),
}

/// A comparison `index <u length` that is to hold in every iteration.
struct RangeCheck {
    condition: Value,
    /// The value that the condition then has.
    holds: bool,
    index: Value,
    length: Value,
    /// The check also runs in the pass that fails the counter's test.
    before_test: bool,
    block: BlockId,
}

#[derive(Default)]
struct Plan {
    steps: Vec<Step>,
    counter: Option<Counter>,
    inductions: Vec<Induction>,
    checks: Vec<RangeCheck>,
    /// The values that differ between iterations.
    varying: FxHashSet<Value>,
}

impl Plan {
    fn needs_copy(&self) -> bool {
        !self.checks.is_empty() || self.steps.iter().any(|step| !matches!(step, Step::Hoist(_)))
    }
}
