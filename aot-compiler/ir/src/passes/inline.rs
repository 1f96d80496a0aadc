//! Inlining, from the top down. There is no profile: loops, cold paths and what is known of the arguments decide.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::template::{Template, cost, size};
use super::tidy;
use crate::cfg::{Cfg, Frequencies, Loops};
use crate::{
    BlockId, Builder, Dispatch, Exit, Function, Graph, Inlining, JavaOp, Knowledge, MethodId, Op, Position, PositionId,
    Type, Value, Values, World,
};

/// Sizes are in units of about one machine instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Budget {
    /// How much a callee may add outside loops, before any bonus for its arguments.
    pub plain: u32,
    pub in_loop: u32,
    /// The size at which a function stops growing, except in loops.
    pub function: u32,
    pub function_with_loops: u32,
}

impl Budget {
    /// Only what makes the caller smaller.
    pub const MINIMAL: Self = Self { plain: 0, in_loop: 0, function: 0, function_with_loops: 0 };
    /// For code of which little is hot.
    pub const FRUGAL: Self = Self { plain: 16, in_loop: 54, function: 220, function_with_loops: 700 };
    pub const MODERATE: Self = Self { plain: 30, in_loop: 94, function: 400, function_with_loops: 1200 };
    pub const GENEROUS: Self = Self { plain: 90, in_loop: 220, function: 800, function_with_loops: 2400 };
}

/// Not even a method that asks to be inlined gets past these.
const MAX_DEPTH: usize = 24;
const MAX_SIZE: u32 = 8000;
/// Longer bytecode is not worth parsing on a cold path, or at all.
const MAX_COLD_BYTECODE: u32 = 20;
const MAX_BYTECODE: u32 = 1200;

/// The largest method with a loop that is inlined whatever its arguments.
const SMALL_LOOP: u32 = 40;

/// How much a call is thought to matter.
#[derive(Clone, Copy)]
pub struct Heat {
    pub cold: bool,
    pub frequency: f32,
    pub loop_depth: u32,
}

/// The heat of each block.
pub fn heats(graph: &Graph, cfg: &Cfg, loops: &Loops) -> Vec<Heat> {
    let frequencies = Frequencies::new(graph, cfg, loops);
    let heat = |block: BlockId| Heat {
        cold: graph[block].cold,
        frequency: frequencies.of(block),
        loop_depth: loops.depth(block),
    };
    graph.block_ids().map(heat).collect()
}

pub struct Inliner<'w> {
    world: &'w dyn World,
    root: MethodId,
    budget: Budget,
    size: u32,
    /// The block of each call that is waiting.
    homes: FxHashMap<Value, BlockId>,
    /// Virtual calls for which guesses have been considered.
    pub(super) considered: FxHashSet<Value>,
}

impl<'w> Inliner<'w> {
    pub fn new(world: &'w dyn World, root: MethodId, budget: Budget) -> Self {
        Self { world, root, budget, size: 0, homes: FxHashMap::default(), considered: FxHashSet::default() }
    }

    /// Inlines one level of calls, and the trivial calls within them. Returns whether there were any.
    pub fn inline_calls(&mut self, graph: &mut Graph) -> bool {
        let calls: Vec<(BlockId, Value)> =
            graph.insts().filter(|&(_, inst)| direct_target(graph, inst).is_some()).collect();
        if calls.is_empty() {
            return false;
        }
        let cfg = Cfg::new(graph);
        let heats = heats(graph, &cfg, &Loops::new(&cfg));
        self.measure(graph);
        self.homes = calls.iter().map(|&(block, call)| (call, block)).collect();
        let mut waiting: Vec<(Value, Heat, bool)> =
            calls.iter().rev().map(|&(block, call)| (call, heats[block.index()], false)).collect();
        waiting.sort_by(|a, b| a.1.frequency.total_cmp(&b.1.frequency));

        let mut changed = false;
        while let Some((call, heat, nested)) = waiting.pop() {
            let Some(method) = direct_target(graph, call) else { continue };
            let known_result = self.world.result_at(method, &mut graph.scopes(call).map(|scope| scope.method));
            if let Some(object) = known_result {
                let constant = graph.floating(JavaOp::Object(object), Type::Ref);
                graph.replace(call, constant);
                changed = true;
                continue;
            }
            let args: Vec<Knowledge> = graph[call].args.iter().map(|&arg| self.knowledge(graph, arg)).collect();
            let new_calls = if let Some(body) = self.world.intrinsic(method, &args) {
                // An intrinsic's form depends on its arguments, which are not yet simplified in a nested call.
                if nested {
                    continue;
                }
                self.size += size(&body);
                self.splice(graph, call, &body)
            } else if let Some(template) =
                self.choose(graph, call, method, Heat { cold: heat.cold || nested, ..heat }, &args)
            {
                self.size += template.size.saturating_sub(cost(graph, call));
                self.splice(graph, call, &template.graph)
            } else {
                continue;
            };
            changed = true;
            waiting.extend(new_calls.into_iter().rev().map(|call| (call, heat, true)));
        }
        if changed {
            tidy(graph, self.world);
        }
        changed
    }

    /// From now on, only what makes the function smaller is inlined.
    pub fn stop_growing(&mut self) {
        self.budget = Budget::MINIMAL;
    }

    pub(super) fn is_frugal(&self) -> bool {
        self.budget.plain <= Budget::FRUGAL.plain
    }

    pub(super) fn measure(&mut self, graph: &Graph) {
        self.size = size(graph);
    }

    pub(super) fn knowledge(&self, graph: &Graph, value: Value) -> Knowledge {
        let value = graph.resolve(value);
        match graph[value].op {
            Op::Java(JavaOp::Object(object)) => Knowledge::exactly(self.world.class_of(object)),
            _ => graph.knowledge(value),
        }
    }

    /// The body of `method`, if it should replace the call.
    pub(super) fn choose(
        &self,
        graph: &Graph,
        call: Value,
        method: MethodId,
        heat: Heat,
        args: &[Knowledge],
    ) -> Option<Arc<Template>> {
        let info = self.world.method(method);
        let forced = info.inlining == Inlining::Always && !heat.cold && self.budget != Budget::MINIMAL;
        let longest = if heat.cold { MAX_COLD_BYTECODE } else { MAX_BYTECODE };
        if info.inlining == Inlining::Never || info.bytecode_size > longest || self.size > MAX_SIZE {
            return None;
        }
        let recursions = graph.scopes(call).filter(|scope| scope.method == method).count();
        if recursions > 1 || graph.scopes(call).count() >= MAX_DEPTH {
            return None;
        }
        let template = self.world.template(method)?;
        if recursions == 0 && (forced || template.size <= cost(graph, call) + 2) {
            return Some(template);
        }
        if heat.cold || template.graph[Function::ENTRY].cold {
            return None;
        }

        let in_loop = heat.loop_depth > 0 && heat.frequency >= 0.5;
        let limit = |budget: Budget| if in_loop { budget.in_loop } else { budget.plain };
        let base = if info.is_library { limit(self.budget).min(limit(Budget::MODERATE)) } else { limit(self.budget) };
        let mut factor: f32 = if template.returns_new_object { 1.3 } else { 1.0 };
        let mut saves_object = false;
        for (index, usage) in template.params.iter().enumerate() {
            let arg = &graph[graph.resolve(graph[call].args[index])];
            let declared = template.graph.knowledge(template.graph.params()[index]);
            if usage.dispatches && args[index].exact && !declared.exact {
                // The receiver's class is often known, and tells less than an argument's.
                let is_receiver = index == 0 && declared.is_not_null();
                factor += if is_receiver { 0.3 } else { 1.5 };
            }
            if !usage.escapes && (arg.op.allocates() || matches!(arg.op, Op::Java(JavaOp::Box(..)))) {
                factor += 0.7;
                saves_object |= matches!(arg.op, Op::Java(JavaOp::New(_)));
            }
            if usage.decides && arg.op.floats() {
                factor += 0.3;
            }
        }
        // A call costs little beside a loop, which is better off with registers and a budget of its own.
        if template.has_loop && !saves_object && factor < 2.0 && template.size > SMALL_LOOP {
            return None;
        }
        factor *= heat.frequency.sqrt().clamp(0.3, 1.0);
        if recursions > 0 || method == self.root {
            factor = factor.min(1.0) * 0.6;
        }
        let room = if in_loop { self.budget.function_with_loops } else { self.budget.function };
        // Small methods go on being inlined for a while after large ones have had to stop.
        let room = if template.size <= self.budget.plain * 2 / 3 { room * 2 } else { room };
        let growth = template.size.saturating_sub(cost(graph, call));
        (growth as f32 <= base as f32 * factor.min(3.5) && self.size + growth <= room).then_some(template)
    }

    /// Replaces a call by a copy of `body`, and returns the direct calls in the copy.
    fn splice(&mut self, graph: &mut Graph, call: Value, body: &Graph) -> Vec<Value> {
        let block = self.homes.remove(&call).expect("a waiting call has a block");
        let (args, caller) = (graph[call].args.clone(), graph.notes(call).position);
        let (after, handler) = graph.open_at(block, call);
        for inst in &graph[after].insts {
            self.homes.entry(*inst).and_modify(|home| *home = after);
        }

        let first_position = graph.positions.len() as u32;
        let moved = |position: Option<PositionId>| position.map(|it| PositionId(it.0 + first_position)).or(caller);
        graph.positions.extend(body.positions.iter().map(|it| Position { caller: moved(it.caller), ..*it }));
        let blocks: Vec<BlockId> = body.blocks.iter().map(|it| graph.add_block(it.cold)).collect();
        let mut values: Vec<Option<Value>> = vec![None; body.nodes.len()];
        for (param, &arg) in body.params().iter().zip(&args) {
            values[param.index()] = Some(arg);
        }
        for value in body.blocks.iter().flat_map(|block| block.definitions()) {
            values[value.index()].get_or_insert_with(|| {
                let copy = graph.add_node(body[value].op, body[value].ty, &[]);
                let notes = *body.notes(value);
                *graph.notes_mut(copy) = crate::Notes { position: moved(notes.position), ..notes };
                copy
            });
        }
        let map = |graph: &mut Graph, value: Value| {
            values[value.index()].unwrap_or_else(|| graph.floating(body[value].op, body[value].ty))
        };

        let mut calls = Vec::new();
        graph[block].jump(blocks[0]);
        for (id, &copy) in body.block_ids().zip(&blocks) {
            let original = &body[id];
            if id != Function::ENTRY {
                graph[copy].params = original.params.iter().map(|&param| map(graph, param)).collect();
            }
            let mut builder = Builder::new(graph, copy);
            for &inst in &original.insts {
                let value = map(builder.graph, inst);
                builder.graph[value].args = body[inst].args.iter().map(|&arg| map(builder.graph, arg)).collect();
                if direct_target(builder.graph, value).is_some() {
                    self.homes.insert(value, builder.block);
                    calls.push(value);
                }
                let inherits = original.handler_of(inst).is_none() && self.may_be_caught(builder.graph, call, value);
                builder.handler = handler.clone().filter(|_| inherits);
                builder.place(value);
            }
            let last = builder.block;
            let mut tail =
                crate::Block { exit: original.exit.clone(), edges: original.edges.clone(), ..Default::default() };
            tail.exit_uses_mut().for_each(|value| *value = map(graph, *value));
            tail.edges.iter_mut().for_each(|edge| edge.target = blocks[edge.target.index()]);
            if let Exit::Return(result) = tail.exit {
                let results: Values = result.filter(|_| graph[call].ty != Type::Void).into_iter().collect();
                tail.jump(crate::Edge { target: after, args: results });
            }
            (graph[last].exit, graph[last].edges) = (tail.exit, tail.edges);
        }
        calls
    }

    /// Whether the handlers around `call` could want what `inst` throws.
    fn may_be_caught(&self, graph: &Graph, call: Value, inst: Value) -> bool {
        let Op::Java(JavaOp::Guard(fault)) = graph[inst].op else { return true };
        graph.scopes(call).any(|scope| self.world.catches(scope.method, scope.bytecode_index, fault))
    }
}

fn direct_target(graph: &Graph, inst: Value) -> Option<MethodId> {
    if let Op::Java(JavaOp::Invoke(method, Dispatch::Direct)) = graph[inst].op { Some(method) } else { None }
}

/// Turns the boxes that have survived into ordinary calls. Returns whether there were any.
pub fn open_boxes(graph: &mut Graph) -> bool {
    let mut any = false;
    for (_, inst) in graph.insts().collect::<Vec<_>>() {
        if let Op::Java(JavaOp::Box(method, _)) = graph[inst].op {
            graph[inst].op = JavaOp::Invoke(method, Dispatch::Direct).into();
            any = true;
        }
    }
    any
}
