//! Replaces a parameter that merges immutable objects by parameters for their fields, so that the objects need not
//! exist: an accumulator in a loop, or the best result so far.

use rustc_hash::{FxHashMap, FxHashSet};

use super::tidy;
use crate::cfg::{Predecessors, predecessors};
use crate::{
    Binary, BlockId, Builder, Condition, Edge, EdgeId, Exit, FieldId, Graph, JavaOp, Knowledge, Op, Type, Value, World,
};

/// Parameters that pass objects among themselves.
#[derive(Default)]
struct Web {
    params: Vec<(BlockId, usize, Value)>,
    /// Reads of fields, and comparisons with null.
    uses: Vec<Value>,
}

/// Returns whether any parameter was replaced.
pub fn unmerge_objects(graph: &mut Graph, world: &dyn World) -> bool {
    let is_fresh = |value: Value| matches!(graph[value].op, Op::Java(JavaOp::New(_) | JavaOp::Box(..)));
    if !graph.blocks.iter().flat_map(|block| &block.edges).flat_map(|edge| &edge.args).any(|&arg| is_fresh(arg)) {
        return false;
    }
    let order: Vec<BlockId> = graph.block_ids().collect();
    let incoming = predecessors(graph, &order);
    let mut slots: FxHashMap<Value, (BlockId, usize)> = FxHashMap::default();
    for &block in &order[1..] {
        let params = graph[block].params.iter().enumerate().filter(|(_, param)| graph[**param].ty == Type::Ref);
        slots.extend(params.map(|(slot, &param)| (param, (block, slot))));
    }
    let mut users: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
    let mut returned = FxHashSet::default();
    for &block in &order {
        for &inst in &graph[block].insts {
            graph[inst]
                .args
                .iter()
                .filter(|arg| slots.contains_key(arg))
                .for_each(|&arg| users.entry(arg).or_default().push(inst));
        }
        for edge in &graph[block].edges {
            let passed = edge.args.iter().zip(&graph[edge.target].params).filter(|(arg, _)| slots.contains_key(arg));
            passed.for_each(|(&arg, &param)| users.entry(arg).or_default().push(param));
        }
        if let Exit::Return(Some(value)) = graph[block].exit {
            returned.insert(value);
        }
    }

    let mut seen = FxHashSet::default();
    let mut webs = Vec::new();
    for start in order[1..].iter().flat_map(|&block| &graph[block].params).filter(|param| slots.contains_key(param)) {
        let (mut web, mut sound, mut useful) = (Web::default(), true, false);
        let mut pending = vec![*start];
        while let Some(param) = pending.pop() {
            if !seen.insert(param) {
                continue;
            }
            let (block, slot) = slots[&param];
            web.params.push((block, slot, param));
            sound &= !returned.contains(&param);
            for &user in users.get(&param).into_iter().flatten() {
                match graph[user].op {
                    Op::Param => pending.push(user),
                    Op::Java(JavaOp::GetField(field)) if world.field(field).is_final => web.uses.push(user),
                    Op::Compare(_) if graph.is_zero(graph[user].args[1]) => web.uses.push(user),
                    _ => sound = false,
                }
            }
            for arg in incoming[block.index()].iter().map(|&edge| graph.edge(edge).args[slot]) {
                pending.extend(slots.contains_key(&arg).then_some(arg));
                useful |= is_fresh(arg);
            }
        }
        if sound && useful && sources_are_readable(graph, world, &incoming, &slots, &web) {
            webs.push(web);
        }
    }
    let mut incoming = incoming;
    for web in &webs {
        split(graph, world, &mut incoming, web);
    }
    if !webs.is_empty() {
        tidy(graph, world);
    }
    !webs.is_empty()
}

fn fields_read(graph: &Graph, web: &Web) -> Vec<(FieldId, Type)> {
    let mut fields = Vec::new();
    for node in web.uses.iter().map(|&inst| &graph[inst]) {
        if let Op::Java(JavaOp::GetField(field)) = node.op
            && !fields.contains(&(field, node.ty))
        {
            fields.push((field, node.ty));
        }
    }
    fields
}

/// Whether every object that enters the web is null, or can have the fields read on the way in.
fn sources_are_readable(
    graph: &Graph,
    world: &dyn World,
    incoming: &Predecessors,
    slots: &FxHashMap<Value, (BlockId, usize)>,
    web: &Web,
) -> bool {
    let fields = fields_read(graph, web);
    web.params.iter().all(|&(block, slot, _)| {
        incoming[block.index()].iter().map(|&edge| graph.edge(edge).args[slot]).all(|arg| {
            let known = graph.knowledge(arg);
            let class = if let Op::Java(JavaOp::Object(object)) = graph[arg].op {
                Some(world.class_of(object))
            } else {
                known.class
            };
            let has = |field| {
                class.zip(world.field(field).holder).is_some_and(|(class, holder)| world.is_subtype(class, holder))
            };
            slots.contains_key(&arg)
                || graph.is_zero(arg)
                || !graph.is_caught(arg) && fields.iter().all(|&(field, _)| has(field))
        })
    })
}

fn split(graph: &mut Graph, world: &dyn World, incoming: &mut Predecessors, web: &Web) {
    let fields = fields_read(graph, web);
    // The first replacement says whether there is an object.
    let types: Vec<Type> = std::iter::once(Type::Bool).chain(fields.iter().map(|&(_, ty)| ty)).collect();
    let mut parts: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
    for &(block, _, param) in &web.params {
        let added: Vec<Value> = types.iter().map(|&ty| graph.add_param(block, ty)).collect();
        for (&part, &(field, _)) in added[1..].iter().zip(&fields) {
            let nothing = Knowledge::range(0, 0);
            graph.notes_mut(part).knowledge = world.field(field).knowledge.or(nothing, world);
        }
        parts.insert(param, added);
    }
    for &(block, slot, _) in &web.params {
        for edge in &mut incoming[block.index()] {
            let arg = graph.edge(*edge).args[slot];
            let args = parts.get(&arg).cloned().unwrap_or_else(|| read_on_edge(graph, edge, arg, &fields));
            graph.edge_mut(*edge).args.extend(args);
        }
    }
    for &inst in &web.uses {
        let parts = &parts[&graph[inst].args[0]];
        if let Op::Java(JavaOp::GetField(field)) = graph[inst].op {
            let index = fields.iter().position(|&(known, _)| known == field).expect("the field was listed");
            graph.replace(inst, parts[index + 1]);
        } else {
            let inverted = graph[inst].op == Op::Compare(Condition::Eq);
            graph[inst].args = [parts[0], graph.boolean(inverted)].into_iter().collect();
            graph[inst].op = Op::Binary(Binary::Xor);
        }
    }
}

/// Puts code on an edge that says whether there is an object, and reads its fields. `edge` becomes the edge after it.
fn read_on_edge(graph: &mut Graph, edge: &mut EdgeId, object: Value, fields: &[(FieldId, Type)]) -> Vec<Value> {
    let (start, onward) = (graph.split_edge(*edge), graph.add_block(false));
    let target = graph[start].edges[0].clone();
    graph[onward].jump(target);
    *edge = EdgeId { from: onward, index: 0 };
    let types = std::iter::once(Type::Bool).chain(fields.iter().map(|&(_, ty)| ty));
    let (results, absent): (Vec<Value>, Vec<Value>) =
        types.map(|ty| (graph.add_param(onward, ty), graph.integer(ty, 0))).unzip();
    let mut builder = Builder::new(graph, start);
    let is_present = builder.compare_with(Condition::Ne, object, 0);
    builder.require(is_present, Edge::new(onward, &absent));
    let mut present = vec![builder.graph.boolean(true)];
    present.extend(fields.iter().map(|&(field, ty)| builder.emit(JavaOp::GetField(field), ty, &[object])));
    builder.jump(onward, &present);
    results
}
