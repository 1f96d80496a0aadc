//! Recognises loops that count towards a limit.

use crate::cfg::{Cfg, Loop, Loops};
use crate::{Binary, BlockId, Condition, Exit, Graph, Op, Type, Value};

/// A parameter of the header to which every iteration adds the same amount.
#[derive(Clone, Copy)]
pub struct Induction {
    pub param: Value,
    pub slot: usize,
    pub step: Value,
    pub next: Value,
}

pub struct Counter {
    pub induction: Induction,
    /// The loop goes on while the parameter plus `offset` compares so with `limit`.
    pub condition: Condition,
    pub offset: i64,
    pub limit: Value,
    /// The block that the test leads to within the loop.
    pub body: BlockId,
}

impl Counter {
    /// Whether the block runs only after the test has passed in the same iteration.
    pub fn has_passed(&self, cfg: &Cfg, block: BlockId) -> bool {
        cfg.predecessors(self.body).len() == 1 && cfg.dominates(self.body, block)
    }
}

/// The operands of a sum.
pub fn addends(graph: &Graph, value: Value) -> Option<(Value, Value)> {
    let node = &graph[value];
    matches!(node.op, Op::Binary(Binary::Add | Binary::AddNoWrap)).then(|| (node.args[0], node.args[1]))
}

pub fn inductions(graph: &Graph, cfg: &Cfg, header: BlockId, is_invariant: &dyn Fn(Value) -> bool) -> Vec<Induction> {
    let of_param = |(slot, &param): (usize, &Value)| {
        let mut args = cfg.back_edges(header).map(|edge| graph.edge(edge).args[slot]);
        let next = args.next().filter(|&first| args.all(|arg| arg == first))?;
        let (a, b) = addends(graph, next)?;
        let step = if a == param { b } else { (b == param).then_some(a)? };
        is_invariant(step).then_some(Induction { param, slot, step, next })
    };
    graph[header].params.iter().enumerate().filter_map(of_param).collect()
}

/// The first usable test of an induction variable that every iteration passes.
pub fn counter(
    graph: &Graph,
    (cfg, loops): (&Cfg, &Loops),
    of: &Loop,
    inductions: &[Induction],
    is_usable: &dyn Fn(&Counter) -> bool,
) -> Option<Counter> {
    of.blocks.iter().find_map(|&block| {
        let Exit::Branch(test) = graph[block].exit else { return None };
        let Op::Compare(condition) = graph[test].op else { return None };
        let [if_true, if_false] = [0, 1].map(|index| graph[block].edges[index].target);
        let (body, exit, condition) = match (loops.contains(of, if_true), loops.contains(of, if_false)) {
            (true, false) => (if_true, if_false, condition),
            (false, true) => (if_false, if_true, condition.negated()?),
            _ => return None,
        };
        if graph[exit].cold && !graph[block].cold
            || !cfg.back_edges(of.header).all(|edge| cfg.dominates(block, edge.from))
        {
            return None;
        }
        let (a, b) = (graph[test].args[0], graph[test].args[1]);
        let counts = |tested: Value| {
            let constant_sum = addends(graph, tested).and_then(|(base, offset)| Some((base, graph.int(offset)?)));
            let (param, offset) = constant_sum.unwrap_or((tested, 0));
            Some((*inductions.iter().find(|it| it.param == param)?, offset))
        };
        let ((induction, offset), limit, condition) =
            counts(a).map(|it| (it, b, condition)).or_else(|| Some((counts(b)?, a, condition.swapped())))?;
        let step = graph.int(induction.step);
        let approaches = match condition {
            Condition::Lt | Condition::Le => step.is_none_or(|step| step > 0),
            Condition::Gt | Condition::Ge => step.is_some_and(|step| step < 0),
            Condition::Ne => step.is_some_and(|step| step.abs() == 1),
            _ => false,
        };
        Some(Counter { induction, condition, offset, limit, body }).filter(|counter| approaches && is_usable(counter))
    })
}

/// Whether the loop certainly ends within 2^32 iterations.
pub fn is_finite(graph: &Graph, (cfg, loops): (&Cfg, &Loops), homes: &[Option<BlockId>], of: &Loop) -> bool {
    let is_invariant = |value: Value| homes[value.index()].is_none_or(|home| !loops.contains(of, home));
    let inductions = inductions(graph, cfg, of.header, &is_invariant);
    // A variable that cannot wrap reaches the end of its range, however the limit moves.
    let ends = |counter: &Counter| {
        let step = graph.knowledge(counter.induction.step);
        let (param, range) = (counter.induction.param, graph.knowledge(counter.induction.param));
        match counter.condition {
            _ if graph[param].ty == Type::I64 && range.high.abs_diff(range.low) > 1 << 32 => false,
            Condition::Ne => is_invariant(counter.limit),
            Condition::Lt | Condition::Gt if step.single().is_some_and(|it| it.abs() == 1) => true,
            _ => graph[counter.induction.next].op == Op::Binary(Binary::AddNoWrap) && (step.low > 0 || step.high < 0),
        }
    };
    counter(graph, (cfg, loops), of, &inductions, &ends).is_some()
}
