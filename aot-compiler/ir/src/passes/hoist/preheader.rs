//! Builds the tests and hoisted code ahead of a loop, and the loop's cold copy.

use super::{Plan, Step};
use crate::cfg::{Cfg, Loop};
use crate::passes::induction::{Counter, Induction, addends};
use crate::ssa::Duplication;
use crate::{Binary, Builder, Condition, Edge, Graph, JavaOp, Knowledge, OnNull, Op, Type, Value, Values};

pub(super) fn apply(graph: &mut Graph, cfg: &Cfg, of: &Loop, plan: Plan) {
    let header = of.header;
    let entry = graph.add_preheader(header);
    let initial = graph[entry].params.clone();
    for edge in cfg.forward_edges(header) {
        graph.edge_mut(edge).target = entry;
    }
    let mut duplication = Duplication::default();
    let mut slow = Edge::new(header, &initial);
    if plan.needs_copy() {
        let copy = duplication.copy(graph, &of.blocks)[0];
        slow = graph.add_block(true).into();
        graph[slow.target].jump(Edge::new(copy, &initial));
    }

    let mut preheader = Preheader { builder: Builder::new(graph, entry), slow, initial };
    for step in &plan.steps {
        preheader.take(step);
    }
    if let (Some(counter), false) = (&plan.counter, plan.checks.is_empty()) {
        preheader.test_ranges(counter, &plan, cfg);
    }
    let Preheader { mut builder, initial, .. } = preheader;
    builder.jump(header, &initial);
    duplication.repair(graph);
}

/// Builds the code ahead of a loop.
struct Preheader<'g> {
    builder: Builder<'g>,
    slow: Edge,
    initial: Values,
}

impl Preheader<'_> {
    fn require(&mut self, condition: Value) {
        self.builder.require(condition, self.slow.clone());
    }

    fn require_that(&mut self, a: Value, condition: Condition, b: Value) {
        let holds = self.builder.compare(condition, a, b);
        self.require(holds);
    }

    fn take(&mut self, step: &Step) {
        let graph = &mut *self.builder.graph;
        match *step {
            Step::Hoist(inst) => {
                let copy = graph.copy_node(inst);
                let (ty, args) = (graph[inst].ty, graph[inst].args.iter().map(|&arg| graph.resolve(arg)).collect());
                graph[copy].args = args;
                graph.notes_mut(copy).knowledge = Knowledge::any(ty);
                if graph[copy].op == Op::Binary(Binary::AddNoWrap) {
                    graph[copy].op = Op::Binary(Binary::Add);
                }
                graph.replace(inst, copy);
                self.builder.place(copy);
            }
            Step::Require(condition, holds) => {
                let (condition, wanted) = (graph.resolve(condition), graph.boolean(!holds));
                let passes = self.builder.binary(Binary::Xor, condition, wanted);
                self.require(passes);
            }
            Step::RequireInstance(object, class) => {
                let object = graph.resolve(object);
                let passes = match class {
                    Some(class) => self.builder.emit(JavaOp::InstanceOf(class, OnNull::False), Type::Bool, &[object]),
                    None => self.builder.compare_with(Condition::Ne, object, 0),
                };
                self.require(passes);
            }
            Step::RequireZero(value) => {
                let value = graph.resolve(value);
                let passes = self.builder.compare_with(Condition::Eq, value, 0);
                self.require(passes);
            }
            Step::RequireInitialized(class) => {
                let passes = self.builder.emit(JavaOp::IsInitialized(class), Type::Bool, &[]);
                self.require(passes);
            }
        }
    }

    /// An invariant, in 64 bits, where nothing here can overflow.
    fn wide(&mut self, value: Value) -> Value {
        let value = self.builder.graph.resolve(value);
        self.builder.sign_extend(value)
    }

    fn require_int(&mut self, wide: Value) {
        let biased = self.builder.binary_with(Binary::Add, wide, 1 << 31);
        let fits = self.builder.compare_with(Condition::ULt, biased, 1 << 32);
        self.require(fits);
    }

    /// How many times the counter's test passes, at most. The counter does not wrap before the test fails.
    fn trips(&mut self, counter: &Counter) -> Value {
        let Induction { slot, step, next, .. } = counter.induction;
        let descends = self.builder.graph.int(step).is_some_and(|step| step < 0);
        let (start, step, limit) = (self.wide(self.initial[slot]), self.wide(step), self.wide(counter.limit));
        let first = self.builder.binary_with(Binary::Add, start, counter.offset);
        self.require_int(first);
        let zero = self.builder.long(0);
        let b = &mut self.builder;
        let (distance, stride) = if descends {
            (b.binary(Binary::Sub, first, limit), b.binary(Binary::Sub, zero, step))
        } else {
            (b.binary(Binary::Sub, limit, first), step)
        };
        let inclusive = matches!(counter.condition, Condition::Le | Condition::Ge);
        let distance = b.binary_with(Binary::Add, distance, inclusive.into());
        self.require_that(stride, Condition::Gt, zero);
        self.require_that(distance, Condition::Ge, zero);
        let b = &mut self.builder;
        let padded = b.binary(Binary::Add, distance, stride);
        let padded = b.binary_with(Binary::Add, padded, -1);
        let trips = b.binary(Binary::Div, padded, stride);
        let travel = b.binary(Binary::Mul, trips, step);
        // The sum may be made once more in the pass that fails the test.
        let extra = if counter.offset == 0 { zero } else { step };
        for base in [first, self.builder.binary(Binary::Add, start, extra)] {
            let last = self.builder.binary(Binary::Add, base, travel);
            self.require_int(last);
        }
        if counter.offset != 0 {
            self.builder.graph[next].op = Op::Binary(Binary::AddNoWrap);
        }
        trips
    }

    fn test_ranges(&mut self, counter: &Counter, plan: &Plan, cfg: &Cfg) {
        let homes = self.builder.graph.homes();
        let trips = self.trips(counter);
        let next = counter.induction.next;
        if homes[next.index()].is_some_and(|home| counter.has_passed(cfg, home)) {
            self.builder.graph[next].op = Op::Binary(Binary::AddNoWrap);
        }
        let zero = self.builder.long(0);
        for check in &plan.checks {
            let last = self.builder.binary_with(Binary::Add, trips, if check.before_test { 0 } else { -1 });
            let length = self.wide(check.length);
            self.require_that(length, Condition::Ge, zero);
            for iteration in [zero, last] {
                let index = self.evaluate(check.index, iteration, plan);
                self.require_that(index, Condition::ULt, length);
            }
        }
        for check in &plan.checks {
            let graph = &mut *self.builder.graph;
            // A sum of two `int`s whose true value is an index does not wrap.
            let is_induction = |value: Value| plan.inductions.iter().any(|it| it.param == value);
            if addends(graph, check.index).is_some_and(|(a, b)| is_induction(a) || is_induction(b))
                && homes[check.index.index()].is_some_and(|home| check.before_test || counter.has_passed(cfg, home))
            {
                graph[check.index].op = Op::Binary(Binary::AddNoWrap);
            }
            let constant = graph.boolean(check.holds);
            graph.rename_uses(check.block, |value| if value == check.condition { constant } else { value });
        }
    }

    /// The true value of a linear expression in the iteration with this number.
    fn evaluate(&mut self, value: Value, iteration: Value, plan: &Plan) -> Value {
        if let Some(induction) = plan.inductions.iter().find(|it| it.param == value) {
            let (start, step) = (self.wide(self.initial[induction.slot]), self.wide(induction.step));
            let travel = self.builder.binary(Binary::Mul, iteration, step);
            let position = self.builder.binary(Binary::Add, start, travel);
            if plan.counter.as_ref().is_none_or(|counter| counter.induction.param != value) {
                self.require_int(position);
            }
            return position;
        }
        let node = self.builder.graph[value].clone();
        let [a, b] = [node.args[0], node.args[1]]
            .map(|arg| if plan.varying.contains(&arg) { self.evaluate(arg, iteration, plan) } else { self.wide(arg) });
        let Op::Binary(op) = node.op else { unreachable!("the expression is linear") };
        self.builder.binary(if op == Binary::AddNoWrap { Binary::Add } else { op }, a, b)
    }
}
