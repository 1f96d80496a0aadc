//! The optimiser. Every pass takes a tidy graph and leaves one.

mod effects;
mod escape;
mod guess;
mod hoist;
pub(crate) mod induction;
mod inline;
mod simplify;
mod template;
mod thread;
mod tidy;
mod unmerge;

pub use escape::replace_scalars;
pub use guess::guess_receivers;
pub use hoist::specialize_loops;
pub use inline::{Budget, Inliner};
pub use simplify::simplify;
pub use template::Template;
pub use thread::thread_jumps;
pub(crate) use tidy::renumber;
pub use tidy::{doomed_blocks, tidy};
pub use unmerge::unmerge_objects;

use crate::{Graph, MethodId, World};

/// Bounds the rounds of passes that each can make work for the next.
const MAX_INLINING_ROUNDS: usize = 16;
const MAX_ESCAPE_ROUNDS: usize = 5;

/// Cleans up what a front end has built.
pub fn prepare(graph: &mut Graph, world: &dyn World) {
    tidy(graph, world);
    settle(graph, world);
    // The first walk finds the sums that do not wrap, and the second the ranges of the variables that they step.
    if graph.block_ids().any(|block| graph[block].edges.iter().any(|edge| edge.target <= block)) {
        simplify(graph, world);
    }
}

/// Optimises a prepared graph, which is the body of `method`.
pub fn optimize(graph: &mut Graph, world: &dyn World, method: MethodId, budget: Budget) {
    let mut inliner = Inliner::new(world, method, budget);
    for _ in 0..MAX_INLINING_ROUNDS {
        let guessed = guess_receivers(graph, world, &mut inliner);
        if guessed {
            simplify(graph, world);
        }
        if inliner.inline_calls(graph) {
            settle(graph, world);
        } else if !guessed {
            break;
        }
    }
    for _ in 0..MAX_ESCAPE_ROUNDS {
        let unmerged = unmerge_objects(graph, world);
        if unmerged {
            simplify(graph, world);
        }
        if !replace_scalars(graph, world) && !unmerged {
            break;
        }
        settle(graph, world);
        // What was read from a vanished object may be a receiver of known class.
        for _ in 0..3 {
            if inliner.inline_calls(graph) {
                settle(graph, world);
            }
        }
    }
    if inline::open_boxes(graph) && inliner.inline_calls(graph) {
        settle(graph, world);
    }
    inliner.stop_growing();
    while inliner.inline_calls(graph) {
        settle(graph, world);
    }
    if specialize_loops(graph, world) {
        simplify(graph, world);
    }
}

fn settle(graph: &mut Graph, world: &dyn World) {
    simplify(graph, world);
    for _ in 0..3 {
        if !thread_jumps(graph, world) {
            break;
        }
        simplify(graph, world);
    }
}
