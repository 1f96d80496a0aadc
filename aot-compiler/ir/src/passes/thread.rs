//! Jump threading: an edge whose arguments decide the branch of the block that it enters gets its own copy of it.

use super::tidy;
use crate::cfg::Cfg;
use crate::ssa::Duplication;
use crate::{BlockId, EdgeId, Exit, Graph, JavaOp, Op, Type, Value, World};

const MAX_INSTS: usize = 4;
const MAX_EDGES: usize = 24;

/// Returns whether anything was copied. Simplifying then removes the copies' branches.
pub fn thread_jumps(graph: &mut Graph, world: &dyn World) -> bool {
    let candidates: Vec<(BlockId, usize)> =
        graph.block_ids().filter_map(|block| Some((block, deciding_slot(graph, block)?))).collect();
    if candidates.is_empty() {
        return false;
    }
    let cfg = Cfg::new(graph);
    let mut duplication = Duplication::default();
    let mut copied = vec![false; graph.blocks.len()];
    for (block, slot) in candidates {
        let edges = cfg.predecessors(block);
        if cfg.is_header(block) || edges.len() > MAX_EDGES || edges.iter().any(|edge| copied[edge.from.index()]) {
            continue;
        }
        let deciding: Vec<EdgeId> =
            edges.iter().copied().filter(|&edge| decides(graph, block, graph.edge(edge).args[slot])).collect();
        // The original serves the last edge if all of them decide.
        for &edge in deciding.iter().take(edges.len() - 1) {
            graph.edge_mut(edge).target = duplication.copy(graph, &[block])[0];
            copied[block.index()] = true;
        }
    }
    let changed = copied.contains(&true);
    if changed {
        duplication.repair(graph);
        tidy(graph, world);
    }
    changed
}

/// The parameter that alone decides where a small block goes.
fn deciding_slot(graph: &Graph, id: BlockId) -> Option<usize> {
    let block = &graph[id];
    let (Exit::Branch(operand) | Exit::Switch(operand, _)) = block.exit else { return None };
    let is_cheap = |&inst: &Value| graph[inst].op.is_pure() || matches!(graph[inst].op, Op::Java(JavaOp::GetField(_)));
    if id == crate::Function::ENTRY
        || block.insts.len() > MAX_INSTS
        || block.edges.len() > MAX_EDGES
        || !block.insts.iter().all(is_cheap)
    {
        return None;
    }
    let node = &graph[operand];
    let tested = match node.op {
        Op::Compare(_) if graph[node.args[1]].op.floats() => node.args[0],
        Op::Java(JavaOp::InstanceOf(..)) => node.args[0],
        _ => operand,
    };
    block.params.iter().position(|&param| param == tested)
}

fn decides(graph: &Graph, block: BlockId, arg: Value) -> bool {
    let test = &graph[graph[block].exit.operand().expect("the block branches")];
    let knowledge = graph.knowledge(arg);
    match (test.op, graph[arg].ty) {
        (Op::Java(JavaOp::InstanceOf(..)), _) => knowledge.is_null() || knowledge.exact && knowledge.is_not_null(),
        (_, Type::Ref) => graph.is_zero(test.args[1]) && knowledge.single().is_some() && !graph.is_caught(arg),
        _ => graph.int(arg).is_some(),
    }
}
