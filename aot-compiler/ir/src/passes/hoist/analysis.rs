//! Decides what to do ahead of a loop.

use rustc_hash::FxHashSet;

use super::{Plan, RangeCheck, Step};
use crate::cfg::{Cfg, Loop, Loops};
use crate::passes::effects::{Cell, Clobber, loop_clobbers};
use crate::passes::induction::{addends, counter, inductions};
use crate::passes::template::cost;
use crate::{Binary, BlockId, ClassId, Condition, Exit, Graph, JavaOp, OnNull, Op, Ordering, Type, Value, World};

/// The cost of the largest loop that is copied.
const MAX_COPIED: u32 = 400;
/// Each hoisted load wants a register.
const MAX_LOADS: usize = 16;

pub(super) struct Analysis<'a> {
    graph: &'a Graph,
    world: &'a dyn World,
    cfg: &'a Cfg,
    loops: &'a Loops,
    homes: &'a [Option<BlockId>],
    of: &'a Loop,
    hoisted: FxHashSet<Value>,
    /// Objects that a step has found not to be null, or to be of a class.
    established: Vec<(Value, Option<ClassId>)>,
    may_test: bool,
    /// Checks and loads that the specialised loop is spared.
    gain: usize,
    loads: usize,
    steps: Vec<Step>,
}

impl<'a> Analysis<'a> {
    pub(super) fn new(
        graph: &'a Graph,
        world: &'a dyn World,
        (cfg, loops): (&'a Cfg, &'a Loops),
        homes: &'a [Option<BlockId>],
        of: &'a Loop,
    ) -> Self {
        let (hoisted, established, steps) = Default::default();
        Self { graph, world, cfg, loops, homes, of, hoisted, established, may_test: false, gain: 0, loads: 0, steps }
    }

    fn insts(&self) -> impl Iterator<Item = (BlockId, Value)> + use<'a> {
        let graph = self.graph;
        self.of.blocks.iter().flat_map(move |&block| graph[block].insts.iter().map(move |&inst| (block, inst)))
    }

    pub(super) fn plan(mut self) -> Option<Plan> {
        let graph = self.graph;
        let size: u32 = self.insts().map(|(_, inst)| cost(graph, inst)).sum();
        let calls = self.insts().any(|(block, inst)| {
            matches!(graph[inst].op, Op::Java(JavaOp::Invoke(..)) | Op::Call(..)) && self.always_runs(block)
        });
        if size <= MAX_COPIED && !calls {
            let plan = self.attempt(true);
            // A copy costs code, and has to save a fair part of each iteration.
            if !plan.needs_copy() || (self.gain + 2 * plan.checks.len()) as u32 * 24 >= size.max(48) {
                return Some(plan).filter(|plan| !plan.steps.is_empty() || !plan.checks.is_empty());
            }
        }
        Some(self.attempt(false)).filter(|_| self.loads > 0 && !calls)
    }

    fn always_runs(&self, block: BlockId) -> bool {
        self.cfg.back_edges(self.of.header).all(|edge| self.cfg.dominates(block, edge.from))
    }

    /// Whether only data decides if the block runs. A test of an index or an invariant may be how the program avoids
    /// a check that would fail.
    fn runs_on_data(&self, mut block: BlockId) -> bool {
        let graph = self.graph;
        let is_index =
            |value: Value| graph[self.of.header].params.contains(&addends(graph, value).map_or(value, |it| it.0));
        while !self.always_runs(block) {
            block = self.cfg.dominator(block);
            let Some(test) = graph[block].exit.operand() else { continue };
            let stays = graph[block].edges.iter().all(|edge| self.loops.contains(self.of, edge.target));
            if stays && (self.is_invariant(test) || graph[test].args.iter().any(|&arg| is_index(arg))) {
                return false;
            }
        }
        true
    }

    fn is_invariant(&self, value: Value) -> bool {
        self.hoisted.contains(&value)
            || self.homes[value.index()].is_none_or(|home| !self.loops.contains(self.of, home))
    }

    fn attempt(&mut self, may_test: bool) -> Plan {
        let graph = self.graph;
        (self.may_test, self.gain, self.loads) = (may_test, 0, 0);
        self.hoisted.clear();
        self.established.clear();
        let (mut settled, mut statics_are_ready) = (Vec::new(), true);
        for (block, inst) in self.insts() {
            match graph[inst].op {
                Op::Java(JavaOp::Initialize(class)) if may_test && !graph[block].cold => {
                    self.steps.push(Step::RequireInitialized(class));
                    self.gain += 4;
                    settled.push(inst);
                }
                Op::Java(JavaOp::Initialize(_)) => statics_are_ready = false,
                _ => {}
            }
        }
        let clobbers = loop_clobbers(graph, self.world, (self.loops, self.homes), self.of, &settled);
        for &block in self.of.blocks.iter().filter(|&&block| !graph[block].cold) {
            for &inst in &graph[block].insts {
                if graph[inst].args.iter().all(|&arg| self.is_invariant(arg)) {
                    self.consider(block, inst, &clobbers, statics_are_ready);
                }
            }
            if let Some((condition, holds)) =
                self.expected_branch(block).filter(|&(it, _)| self.is_invariant(it) && may_test)
            {
                self.require(condition, holds);
            }
        }
        let mut plan = Plan { steps: std::mem::take(&mut self.steps), ..Plan::default() };
        if may_test {
            self.find_range_checks(&mut plan);
        }
        plan
    }

    /// The condition of a branch that every iteration makes and of which one side is cold, and its expected value.
    fn expected_branch(&self, block: BlockId) -> Option<(Value, bool)> {
        let Exit::Branch(condition) = self.graph[block].exit else { return None };
        let [if_true, if_false] = [0, 1].map(|index| self.graph[self.graph[block].edges[index].target].cold);
        (if_true != if_false && self.always_runs(block)).then_some((condition, if_false))
    }

    fn require(&mut self, condition: Value, holds: bool) {
        self.steps.push(Step::Require(condition, holds));
        self.gain += 1;
        let node = &self.graph[condition];
        match node.op {
            Op::Compare(Condition::Ne) if holds && self.graph.is_zero(node.args[1]) => {
                self.established.push((node.args[0], None))
            }
            Op::Java(JavaOp::InstanceOf(class, _)) if holds => self.established.push((node.args[0], Some(class))),
            _ => {}
        }
    }

    /// Hoists an instruction whose operands are invariant, if that is safe or tests can make it so.
    fn consider(&mut self, block: BlockId, inst: Value, clobbers: &[Clobber], statics_are_ready: bool) {
        let node = &self.graph[inst];
        let is_stable = |cell| !clobbers.iter().any(|clobber| clobber.hits(cell, self.world));
        let has_room = self.loads < MAX_LOADS;
        let safe = match node.op {
            Op::Java(JavaOp::Guard(fault)) => {
                if self.may_test && (self.runs_on_data(block) || fault == crate::Fault::NullPointer) {
                    self.require(node.args[0], true);
                }
                return;
            }
            Op::Java(JavaOp::GetField(field)) if has_room && is_stable(Cell::Field(field)) => {
                let info = self.world.field(field);
                info.access.ordering == Ordering::Plain
                    && info.holder.map_or(statics_are_ready, |holder| self.establish(block, node.args[0], Some(holder)))
            }
            Op::Java(JavaOp::GetElement(storage)) if has_room && is_stable(Cell::Element(storage)) => {
                self.is_array(node.args[0]) && self.is_in_bounds(node.args[0], node.args[1])
            }
            Op::Java(JavaOp::Length) => self.is_array(node.args[0]) && self.establish(block, node.args[0], None),
            Op::Java(JavaOp::ClassOf) => self.establish(block, node.args[0], None),
            Op::Java(JavaOp::InstanceOf(_, OnNull::Impossible)) => self.establish(block, node.args[0], None),
            Op::Java(JavaOp::Selected(method)) => {
                let class = &self.graph[node.args[0]];
                let holder = self.world.method(method).holder;
                class.op == Op::Java(JavaOp::ClassOf) && self.establish(block, class.args[0], Some(holder))
            }
            Op::Binary(Binary::Div | Binary::Rem) => self.graph.int(node.args[1]).is_some_and(|divisor| divisor > 0),
            op => op.is_speculable() && (self.always_runs(block) || !matches!(op, Op::CallLeaf(..))),
        };
        if !safe {
            return;
        }
        self.hoisted.insert(inst);
        self.steps.push(Step::Hoist(inst));
        if let Op::Java(op @ (JavaOp::GetField(_) | JavaOp::GetElement(_) | JavaOp::Length)) = node.op {
            self.loads += 1;
            self.gain += 1;
            if matches!(op, JavaOp::GetField(field) if self.may_test && self.world.field(field).usually_zero) {
                self.steps.push(Step::RequireZero(inst));
                self.gain += 4;
            }
        }
    }

    /// What is known of a value ahead of the loop. A hoisted node's notes may rest on tests within it.
    fn class_ahead(&self, value: Value) -> Option<ClassId> {
        match self.graph[value].op {
            Op::Java(JavaOp::Object(object)) => Some(self.world.class_of(object)),
            Op::Java(JavaOp::GetField(field)) => self.world.field(field).knowledge.class,
            Op::Java(JavaOp::GetElement(_)) if self.hoisted.contains(&value) => {
                self.class_ahead(self.graph[value].args[0]).and_then(|array| self.world.class(array).component)
            }
            _ => self.graph.knowledge(value).class.filter(|_| !self.hoisted.contains(&value)),
        }
    }

    fn is_array(&self, value: Value) -> bool {
        self.class_ahead(value).is_some_and(|class| self.world.class(class).is_array)
    }

    /// Whether a step has required the index to be below the array's length.
    fn is_in_bounds(&self, array: Value, index: Value) -> bool {
        let is_length =
            |value: Value| self.graph[value].op == Op::Java(JavaOp::Length) && self.graph[value].args[0] == array;
        self.steps.iter().any(|step| match *step {
            Step::Require(condition, true) => as_range_check(self.graph, condition, true)
                .is_some_and(|(checked, length)| checked == index && is_length(length)),
            _ => false,
        })
    }

    /// Makes sure that the object is not null, and is an instance of the class. Returns false if that cannot be done.
    fn establish(&mut self, block: BlockId, object: Value, class: Option<ClassId>) -> bool {
        let not_null = self.established.contains(&(object, None))
            || self.graph.knowledge(object).is_not_null() && !self.hoisted.contains(&object);
        let tested = self.established.iter().filter(|(known, _)| *known == object).filter_map(|(_, class)| *class);
        let mut known_classes = tested.chain(self.class_ahead(object));
        let typed = class.is_none_or(|class| known_classes.any(|known| self.world.is_subtype(known, class)));
        if !(not_null && typed) && !(self.may_test && (typed || self.always_runs(block))) {
            return false;
        }
        for (needed, class) in [(!not_null, None), (!typed, class)] {
            if needed {
                self.steps.push(Step::RequireInstance(object, class));
                self.established.push((object, class));
            }
        }
        true
    }

    fn find_range_checks(&self, plan: &mut Plan) {
        let graph = self.graph;
        let is_invariant = |value| self.is_invariant(value);
        plan.inductions = inductions(graph, self.cfg, self.of.header, &is_invariant);
        plan.inductions.retain(|it| graph[it.param].ty == Type::I32);
        plan.counter = counter(graph, (self.cfg, self.loops), self.of, &plan.inductions, &|it| is_invariant(it.limit));
        let Some(counter) = &plan.counter else { return };
        plan.varying =
            self.of.blocks.iter().flat_map(|&it| graph[it].definitions()).filter(|&it| !is_invariant(it)).collect();
        for &block in self.of.blocks.iter().filter(|&&block| !graph[block].cold) {
            let guards =
                graph[block].insts.iter().filter(|&&inst| matches!(graph[inst].op, Op::Java(JavaOp::Guard(_))));
            for (condition, holds) in guards.map(|&inst| (graph[inst].args[0], true)).chain(self.expected_branch(block))
            {
                let Some((index, length)) = as_range_check(graph, condition, holds) else { continue };
                let is_plain = index == counter.induction.param;
                if is_invariant(length)
                    && !is_invariant(index)
                    && (is_plain || self.runs_on_data(block))
                    && self.is_linear(index, plan, true)
                {
                    let before_test = !counter.has_passed(self.cfg, block);
                    plan.checks.push(RangeCheck { condition, holds, index, length, before_test, block });
                }
            }
        }
    }

    /// Whether the value is an induction variable, scaled at most once, plus invariants.
    fn is_linear(&self, value: Value, plan: &Plan, may_scale: bool) -> bool {
        let node = &self.graph[value];
        let varying = || match (self.is_invariant(node.args[0]), self.is_invariant(node.args[1])) {
            (false, true) => Some(node.args[0]),
            (true, false) => Some(node.args[1]),
            _ => None,
        };
        match node.op {
            Op::Param => plan.inductions.iter().any(|it| it.param == value),
            Op::Binary(Binary::Add | Binary::AddNoWrap | Binary::Sub) => {
                varying().is_some_and(|it| self.is_linear(it, plan, may_scale))
            }
            Op::Binary(Binary::Mul) if may_scale => varying().is_some_and(|it| self.is_linear(it, plan, false)),
            Op::Binary(Binary::Shl) if may_scale => {
                self.graph.int(node.args[1]).is_some() && self.is_linear(node.args[0], plan, false)
            }
            _ => false,
        }
    }
}

/// The index and length, if the condition having this value means that the one is below the other.
fn as_range_check(graph: &Graph, condition: Value, holds: bool) -> Option<(Value, Value)> {
    let Op::Compare(comparison) = graph[condition].op else { return None };
    let args = &graph[condition].args;
    match if holds { comparison } else { comparison.negated()? } {
        Condition::ULt => Some((args[0], args[1])),
        Condition::UGt => Some((args[1], args[0])),
        _ => None,
    }
}
