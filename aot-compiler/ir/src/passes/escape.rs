//! Partial escape analysis. An object lives in values until it escapes, and is allocated just before it does: so
//! never, or only on rare paths, or next to the stores that fill it, which then need no barriers.

use rustc_hash::{FxHashMap, FxHashSet};

use super::tidy;
use crate::cfg::{Cfg, Frequencies, Loops, Predecessors, predecessors, reverse_post_order};
use crate::ssa::Variable;
use crate::{BlockId, EdgeId, FieldId, Graph, JavaOp, Op, Storage, Type, Value, World};

const MAX_ARRAY_LENGTH: i64 = 16;
/// How many copies of one allocation there may be.
const MAX_MATERIALIZATIONS: usize = 4;
/// Bounds allocations times blocks.
const MAX_WORK: usize = 200_000;

/// A field, or an element at a constant index.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Field(FieldId),
    Element(Storage, Value),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Usage {
    Read(Part),
    Write(Part),
    /// It means nothing for an object that no one else can see.
    Vanishes,
    Escapes,
}

/// Where the object must exist.
#[derive(Clone, Copy)]
enum Point {
    Before(BlockId, Value),
    End(BlockId),
    Edge(EdgeId),
}

struct Plan {
    object: Value,
    home: BlockId,
    /// Blocks that start with the object in values, or define it.
    unborn: Vec<BlockId>,
    points: Vec<Point>,
}

/// Returns whether any allocation changed.
pub fn replace_scalars(graph: &mut Graph, world: &dyn World) -> bool {
    let objects: Vec<(BlockId, Value)> = graph.insts().filter(|&(_, inst)| is_candidate(graph, inst)).collect();
    if objects.is_empty() || objects.len() * graph.blocks.len() > MAX_WORK {
        return false;
    }
    let cfg = Cfg::new(graph);
    let loops = Loops::new(&cfg);
    let frequencies = Frequencies::new(graph, &cfg, &loops);
    let mut users: FxHashMap<Value, Vec<BlockId>> = objects.iter().map(|&(_, object)| (object, Vec::new())).collect();
    for block in graph.block_ids() {
        for value in graph.uses_in(block) {
            users.entry(value).and_modify(|blocks| blocks.extend((blocks.last() != Some(&block)).then_some(block)));
        }
    }
    // An allocation that moved into a locked region could fail there with no handler to unlock.
    let locks = graph.insts().any(|(_, inst)| graph[inst].op == Op::Java(JavaOp::Lock));
    let mut plans: Vec<Plan> = objects
        .iter()
        .filter_map(|&(home, object)| plan(graph, &cfg, home, object, &users[&object]))
        .filter(|plan| plan.points.is_empty() || !locks && is_profitable(graph, &loops, &frequencies, plan))
        .collect();

    // An object stored in another waits for the next round, when its uses are final.
    let planned: FxHashSet<Value> = plans.iter().map(|plan| plan.object).collect();
    let stores = graph
        .insts()
        .map(|(_, inst)| &graph[inst])
        .filter(|node| matches!(node.op, Op::Java(JavaOp::PutField(_) | JavaOp::PutElement(_))));
    let contained: FxHashSet<Value> =
        stores.filter(|node| planned.contains(&node.args[1])).map(|node| node.args[0]).collect();
    plans.retain(|plan| !contained.contains(&plan.object));

    // Splitting an edge changes the blocks that the other plans were made for.
    let splits = |plan: &Plan| plan.points.iter().any(|point| matches!(point, Point::Edge(_)));
    let (splitting, plain): (Vec<Plan>, Vec<Plan>) = plans.into_iter().partition(splits);
    let changed = !plain.is_empty() || !splitting.is_empty();
    let mut incoming = predecessors(graph, &cfg.order);
    for plan in plain {
        apply(graph, &incoming, &plan);
    }
    for Plan { home, object, .. } in splitting {
        let users: Vec<BlockId> =
            graph.block_ids().filter(|&block| graph.uses_in(block).any(|it| it == object)).collect();
        let Some(mut plan) = plan(graph, &Cfg::new(graph), home, object, &users) else { continue };
        for point in &mut plan.points {
            if let Point::Edge(edge) = *point {
                let middle = graph.split_edge(edge);
                plan.unborn.push(middle);
                *point = Point::End(middle);
            }
        }
        incoming = predecessors(graph, &reverse_post_order(graph));
        apply(graph, &incoming, &plan);
    }
    if changed {
        tidy(graph, world);
    }
    changed
}

fn is_candidate(graph: &Graph, inst: Value) -> bool {
    match graph[inst].op {
        Op::Java(JavaOp::New(_)) => true,
        Op::Java(JavaOp::NewArray(_)) => {
            graph.int(graph[inst].args[1]).is_some_and(|it| (0..=MAX_ARRAY_LENGTH).contains(&it))
        }
        _ => false,
    }
}

fn usage(graph: &Graph, inst: Value, object: Value) -> Option<Usage> {
    let node = &graph[inst];
    let first = node.args.iter().position(|&arg| arg == object)?;
    let element = |storage, index: Value| {
        let length = graph.int(*graph[object].args.get(1)?)?;
        graph.int(index).filter(|it| (0..length).contains(it)).map(|_| Part::Element(storage, index))
    };
    Some(match (node.op, first) {
        (Op::Java(JavaOp::GetField(field)), 0) => Usage::Read(Part::Field(field)),
        (Op::Java(JavaOp::PutField(field)), 1) => Usage::Write(Part::Field(field)),
        (Op::Java(JavaOp::GetElement(storage)), 0) => {
            element(storage, node.args[1]).map_or(Usage::Escapes, Usage::Read)
        }
        (Op::Java(JavaOp::PutElement(storage)), 1) => {
            element(storage, node.args[2]).map_or(Usage::Escapes, Usage::Write)
        }
        (Op::Java(JavaOp::Assume(_) | JavaOp::Lock | JavaOp::Unlock), _) => Usage::Vanishes,
        _ => Usage::Escapes,
    })
}

fn plan(graph: &Graph, cfg: &Cfg, home: BlockId, object: Value, users: &[BlockId]) -> Option<Plan> {
    let mut live = vec![false; graph.blocks.len()];
    let mut pending = users.to_vec();
    while let Some(block) = pending.pop() {
        if block != home && !std::mem::replace(&mut live[block.index()], true) {
            pending.extend(cfg.predecessors(block).iter().map(|edge| edge.from));
        }
    }
    let escape_in = |block: BlockId| {
        let inst = graph[block].insts.iter().find(|&&inst| usage(graph, inst, object) == Some(Usage::Escapes));
        let at_end = graph[block].exit.operand() == Some(object)
            || graph[block].edges.len() == 1 && graph[block].edges[0].args.contains(&object);
        inst.map(|&inst| Point::Before(block, inst)).or(at_end.then_some(Point::End(block)))
    };
    let escapes: FxHashMap<BlockId, Point> =
        users.iter().filter_map(|&block| Some((block, escape_in(block)?))).collect();
    let passes = |edge: EdgeId| graph.edge(edge).args.contains(&object);

    // The blocks in which the object is still needed and may have escaped already.
    let mut born = vec![false; graph.blocks.len()];
    let edges = users.iter().flat_map(|&block| graph.edge_ids(block));
    pending.extend(
        edges.filter(|&edge| escapes.contains_key(&edge.from) || passes(edge)).map(|edge| graph.edge(edge).target),
    );
    while let Some(block) = pending.pop() {
        if live[block.index()] && !std::mem::replace(&mut born[block.index()], true) {
            pending.extend(graph[block].edges.iter().map(|edge| edge.target));
        }
    }

    let is_unborn = |block: &BlockId| *block == home || live[block.index()] && !born[block.index()];
    let unborn: Vec<BlockId> = cfg.order.iter().copied().filter(is_unborn).collect();
    let mut points = Vec::new();
    for &block in &unborn {
        match escapes.get(&block) {
            Some(&point) => points.push(point),
            None => {
                let needs_it = |edge: &EdgeId| passes(*edge) || born[graph.edge(*edge).target.index()];
                let only = graph[block].edges.len() == 1;
                points.extend(
                    graph
                        .edge_ids(block)
                        .filter(needs_it)
                        .map(|edge| if only { Point::End(block) } else { Point::Edge(edge) }),
                );
            }
        }
    }
    // A copy of the allocation could not use the original's handler.
    let is_tried = graph[home].handler_of(object).is_some();
    (points.is_empty() || !is_tried && points.len() <= MAX_MATERIALIZATIONS).then_some(Plan {
        object,
        home,
        unborn,
        points,
    })
}

fn is_profitable(graph: &Graph, loops: &Loops, frequencies: &Frequencies, plan: &Plan) -> bool {
    let frequency = |point: &Point| match *point {
        Point::Before(block, _) | Point::End(block) => frequencies.of(block),
        Point::Edge(edge) => frequencies.of_edge(graph, loops, edge),
    };
    if plan.points.iter().map(frequency).sum::<f32>() < 0.7 * frequencies.of(plan.home) {
        return true;
    }
    // Otherwise the move must bring the allocation next to a store of a reference that a collection could precede.
    let [point] = plan.points[..] else { return false };
    let insts =
        plan.unborn.iter().flat_map(|&block| &graph[block].insts).skip_while(|&&inst| inst != plan.object).skip(1);
    let early = insts.take_while(|&&inst| !matches!(point, Point::Before(_, escape) if escape == inst));
    early.skip_while(|&&inst| !graph[inst].op.may_collect()).any(|&inst| {
        matches!(usage(graph, inst, plan.object), Some(Usage::Write(_))) && graph[graph[inst].args[0]].ty == Type::Ref
    })
}

/// The instructions of a block that come before the object exists and after it was to be allocated.
fn early_insts(graph: &Graph, plan: &Plan, block: BlockId) -> Vec<Value> {
    let escape = plan.points.iter().find_map(|point| match *point {
        Point::Before(at, inst) if at == block => Some(inst),
        _ => None,
    });
    let insts = graph[block].insts.iter().copied().take_while(|&inst| Some(inst) != escape);
    insts.filter(|&inst| graph[inst].args.contains(&plan.object)).collect()
}

/// The parts of an object that are written before it exists.
struct Contents {
    home: BlockId,
    parts: Vec<(Part, Variable)>,
    /// What the block being rewritten has written so far.
    written: Vec<(Part, Value)>,
}

impl Contents {
    fn assign(&mut self, graph: &mut Graph, block: BlockId, part: Part, value: Value) {
        let index = self.parts.iter().position(|(known, _)| *known == part).unwrap_or_else(|| {
            let ty = graph[value].ty;
            let mut variable = Variable::new(ty);
            variable.assign(self.home, graph.integer(ty, 0));
            self.parts.push((part, variable));
            self.parts.len() - 1
        });
        self.parts[index].1.assign(block, value);
    }

    /// `None` if the part still has its default value.
    fn read(&mut self, graph: &mut Graph, incoming: &Predecessors, block: BlockId, part: Part) -> Option<Value> {
        if let Some(&(_, value)) = self.written.iter().rfind(|(known, _)| *known == part) {
            return Some(value);
        }
        let (_, variable) = self.parts.iter_mut().find(|(known, _)| *known == part && block != self.home)?;
        Some(variable.read(graph, incoming, block))
    }

    /// Makes an allocation like `object`, followed by the stores that fill it.
    fn materialize(&mut self, graph: &mut Graph, incoming: &Predecessors, block: BlockId, object: Value) -> Vec<Value> {
        let copy = graph.copy_node(object);
        let mut insts = vec![copy];
        for part in self.parts.iter().map(|&(part, _)| part).collect::<Vec<_>>() {
            let Some(value) = self.read(graph, incoming, block, part).filter(|&it| !graph.is_zero(it)) else {
                continue;
            };
            insts.push(match part {
                Part::Field(field) => graph.add_node(JavaOp::PutField(field), Type::Void, &[value, copy]),
                Part::Element(storage, index) => {
                    graph.add_node(JavaOp::PutElement(storage), Type::Void, &[value, copy, index])
                }
            });
        }
        insts
    }
}

fn apply(graph: &mut Graph, incoming: &Predecessors, plan: &Plan) {
    let object = plan.object;
    let accesses: Vec<(BlockId, Vec<Value>)> =
        plan.unborn.iter().map(|&block| (block, early_insts(graph, plan, block))).collect();
    let mut contents = Contents { home: plan.home, parts: Vec::new(), written: Vec::new() };
    for (block, insts) in &accesses {
        for &inst in insts {
            if let Some(Usage::Write(part)) = usage(graph, inst, object) {
                contents.assign(graph, *block, part, graph[inst].args[0]);
            }
        }
    }

    let mut identity = Variable::new(Type::Ref);
    let mut births = FxHashMap::default();
    for (block, insts) in accesses {
        contents.written.clear();
        for inst in insts {
            match usage(graph, inst, object) {
                Some(Usage::Read(part)) => {
                    let ty = graph[inst].ty;
                    let value = contents.read(graph, incoming, block, part).unwrap_or_else(|| graph.integer(ty, 0));
                    graph.replace(inst, value);
                    continue;
                }
                Some(Usage::Write(part)) => contents.written.push((part, graph[inst].args[0])),
                _ => {}
            }
            graph.remove(inst);
        }
        let position = plan.points.iter().find_map(|point| match *point {
            Point::Before(at, escape) if at == block => graph[block].insts.iter().position(|&inst| inst == escape),
            Point::End(at) if at == block => Some(graph[block].insts.len()),
            _ => None,
        });
        if let Some(position) = position {
            let insts = contents.materialize(graph, incoming, block, object);
            identity.assign(block, insts[0]);
            births.insert(block, insts[0]);
            graph[block].insts.splice(position..position, insts);
        }
    }

    // The uses that remain come after an allocation.
    for block in graph.block_ids().filter(|_| !births.is_empty()) {
        if graph.uses_in(block).any(|value| value == object) {
            let born = births.get(&block).copied().unwrap_or_else(|| identity.read(graph, incoming, block));
            graph.rename_uses(block, |value| if value == object { born } else { value });
        }
    }
    graph.remove(object);
}
