//! Guarded devirtualisation: tests for the likely receivers of a virtual call, and keeps the call for the others.

use rustc_hash::FxHashSet;

use super::inline::{Heat, Inliner, heats};
use super::tidy;
use crate::cfg::{Cfg, Loops};
use crate::ssa::Duplication;
use crate::{
    BlockId, Builder, ClassId, Condition, Dispatch, EdgeId, Function, Graph, Guess, JavaOp, Knowledge, MethodId, Op,
    Slot, Type, Value, VirtualCall, World,
};

/// The most instructions that are copied so that an iterator can vanish.
const MAX_SPLIT: usize = 400;

/// Returns whether any call changed.
pub fn guess_receivers(graph: &mut Graph, world: &dyn World, inliner: &mut Inliner) -> bool {
    let is_open = |inst: Value| receiver(graph, inst).is_some() && !inliner.considered.contains(&inst);
    let mut calls: Vec<(BlockId, Value)> =
        graph.insts().filter(|&(block, inst)| !graph[block].cold && is_open(inst)).collect();
    if calls.is_empty() {
        return false;
    }
    let cfg = Cfg::new(graph);
    let heats = heats(graph, &cfg, &Loops::new(&cfg));
    inliner.measure(graph);
    let homes = graph.homes();
    let receivers: Vec<(Value, u32)> =
        calls.iter().map(|&(block, call)| (graph[call].args[0], heats[block.index()].loop_depth)).collect();

    // A receiver that comes from a call may get a known class once that call is inlined.
    let mut plans = Vec::new();
    let mut awaited = FxHashSet::default();
    for (block, call) in calls.drain(..) {
        let source = graph[call].args[0];
        let heat = heats[block.index()];
        if awaited.contains(&source) || is_inlinable_call(graph, inliner, source, heat) {
            awaited.insert(call);
            continue;
        }
        inliner.considered.insert(call);
        let feeds_loop = receivers.iter().any(|&(receiver, depth)| receiver == call && depth > heat.loop_depth);
        let heat = if feeds_loop {
            Heat { loop_depth: heat.loop_depth + 1, frequency: heat.frequency * 4.0, ..heat }
        } else {
            heat
        };
        let mut guesses =
            worthwhile_guesses(graph, world, inliner, call, heat, merged_class(graph, &cfg, &homes, source));
        guesses.truncate(if feeds_loop { 1 } else { usize::MAX });
        if !guesses.is_empty() {
            awaited.insert(call);
            plans.push((block, call, guesses, feeds_loop));
        }
    }

    // Later calls go first, so that earlier ones stay in their blocks.
    let mut splits = Vec::new();
    for (block, call, guesses, feeds_loop) in plans.iter().rev() {
        let fallback = expand(graph, world, *block, *call, guesses);
        splits.extend(feeds_loop.then_some(fallback));
    }
    if !plans.is_empty() {
        tidy(graph, world);
    }
    for fallback in splits.into_iter().rev() {
        split_off(graph, fallback, inliner.is_frugal());
        tidy(graph, world);
    }
    !plans.is_empty()
}

fn receiver(graph: &Graph, inst: Value) -> Option<Value> {
    matches!(graph[inst].op, Op::Java(JavaOp::Invoke(_, Dispatch::Virtual(_)))).then(|| graph[inst].args[0])
}

fn is_inlinable_call(graph: &Graph, inliner: &Inliner, inst: Value, heat: Heat) -> bool {
    let Op::Java(JavaOp::Invoke(method, Dispatch::Direct)) = graph[inst].op else { return false };
    let args: Vec<Knowledge> = graph[inst].args.iter().map(|&arg| inliner.knowledge(graph, arg)).collect();
    inliner.choose(graph, inst, method, Heat { loop_depth: 0, ..heat }, &args).is_some()
}

/// The class of a new object that is merged only with what a field has cached, or a fallback has returned.
fn merged_class(graph: &Graph, cfg: &Cfg, homes: &[Option<BlockId>], value: Value) -> Option<ClassId> {
    let (mut class, mut pending, mut seen) = (None, vec![value], FxHashSet::default());
    while let Some(value) = pending.pop() {
        match graph[value].op {
            Op::Param if seen.insert(value) => {
                let block = homes[value.index()].filter(|&block| block != Function::ENTRY)?;
                let slot = graph[block].params.iter().position(|&param| param == value)?;
                pending.extend(cfg.predecessors(block).iter().map(|&edge| graph.edge(edge).args[slot]));
            }
            Op::Java(JavaOp::New(new)) if *class.get_or_insert(new) == new => {}
            Op::Param | Op::Java(JavaOp::GetField(_) | JavaOp::Invoke(_, Dispatch::Fallback)) => {}
            _ => return None,
        }
    }
    class
}

/// The guesses that lead to inlining, or that save an interface call, with their targets.
fn worthwhile_guesses(
    graph: &Graph,
    world: &dyn World,
    inliner: &Inliner,
    call: Value,
    heat: Heat,
    seen: Option<ClassId>,
) -> Vec<(Guess, MethodId)> {
    let Op::Java(JavaOp::Invoke(method, Dispatch::Virtual(bound))) = graph[call].op else { return Vec::new() };
    let Some(caller) = graph.scopes(call).next().map(|scope| scope.method) else { return Vec::new() };
    let origin = if let Op::Java(JavaOp::GetField(field)) = graph[graph[call].args[0]].op { Some(field) } else { None };
    let mut args: Vec<Knowledge> = graph[call].args.iter().map(|&arg| inliner.knowledge(graph, arg)).collect();
    let guesses = seen.map_or_else(
        || world.guesses(VirtualCall { method, bound, origin, caller }),
        |class| vec![Guess::Receiver(class)],
    );
    let saves_lookup =
        guesses.len() == 1 && heat.loop_depth > 0 && matches!(world.method(method).slot, Slot::Interface { .. });
    let with_target = |guess| {
        let (target, knowledge) = match guess {
            Guess::Receiver(class) if world.is_subtype(class, bound) => {
                (world.select(class, method)?, Knowledge::exactly(class))
            }
            Guess::Receiver(_) => return None,
            Guess::Target(target) => (target, Knowledge::NOT_NULL),
        };
        args[0] = knowledge;
        let inlines =
            || world.intrinsic(target, &args).is_some() || inliner.choose(graph, call, target, heat, &args).is_some();
        (!world.method(target).is_abstract && (saves_lookup || inlines())).then_some((guess, target))
    };
    guesses.into_iter().filter_map(with_target).collect()
}

/// Returns the call that remains for the other receivers.
fn expand(graph: &mut Graph, world: &dyn World, block: BlockId, call: Value, guesses: &[(Guess, MethodId)]) -> Value {
    let (node, notes) = (graph[call].clone(), *graph.notes(call));
    let Op::Java(JavaOp::Invoke(method, _)) = node.op else { unreachable!("only calls have guesses") };
    let (after, handler) = graph.open_at(block, call);
    let mut builder = Builder { graph, block, position: notes.position, handler };
    let invoke = |builder: &mut Builder, method, dispatch| {
        let result = builder.emit(JavaOp::Invoke(method, dispatch), node.ty, &node.args);
        builder.known(result, notes.knowledge);
        builder.jump(after, (node.ty != Type::Void).then_some(result).as_slice());
        result
    };
    let class = builder.class_of(node.args[0]);
    for &(guess, target) in guesses {
        let (found, wanted) = match guess {
            Guess::Receiver(wanted) => (class, JavaOp::Class(wanted)),
            Guess::Target(wanted) => {
                (builder.emit(JavaOp::Selected(method), Type::I32, &[class]), JavaOp::Method(wanted))
            }
        };
        let wanted = builder.graph.floating(wanted, Type::I32);
        let matches = builder.compare(Condition::Eq, found, wanted);
        let otherwise = builder.new_block();
        builder.require(matches, otherwise);
        builder.effect(JavaOp::Assume(world.method(target).holder), &node.args[..1]);
        invoke(&mut builder, target, Dispatch::Direct);
        builder.block = otherwise;
    }
    builder.graph[builder.block].cold = true;
    invoke(&mut builder, method, Dispatch::Fallback)
}

/// Gives the fallback's result its own copy of the code that uses it, so that the guessed result merges with nothing.
/// If the guess is wrong, that copy does all the work, so it stays cold only if it is one loop and space is short.
fn split_off(graph: &mut Graph, fallback: Value, is_frugal: bool) {
    let cfg = Cfg::new(graph);
    let passes_result = |edge: &EdgeId| graph.edge(*edge).args.contains(&fallback);
    let Some(edge) = graph.block_ids().flat_map(|block| graph.edge_ids(block)).find(passes_result) else { return };
    let merge = graph.edge(edge).target;
    let slot = graph.edge(edge).args.iter().position(|&arg| arg == fallback).expect("the edge passes the result");
    let result = graph[merge].params[slot];
    if !cfg.reducible || cfg.is_header(merge) {
        return;
    }

    let mut inside = vec![false; graph.blocks.len()];
    inside[merge.index()] = true;
    let mut pending: Vec<BlockId> =
        graph.block_ids().filter(|&block| graph.uses_in(block).any(|it| it == result)).collect();
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut inside[block.index()], true) {
            pending.extend(cfg.predecessors(block).iter().map(|edge| edge.from));
        }
    }
    let region: Vec<BlockId> = graph.block_ids().filter(|block| inside[block.index()]).collect();
    if region.iter().map(|&block| graph[block].insts.len()).sum::<usize>() <= MAX_SPLIT {
        graph[edge.from].cold &= is_frugal && region.iter().filter(|&&block| cfg.is_header(block)).count() <= 1;
        let mut duplication = Duplication::default();
        graph.edge_mut(edge).target = duplication.copy(graph, &region)[0];
        duplication.repair(graph);
    }
}
