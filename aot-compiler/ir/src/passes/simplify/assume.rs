//! Draws conclusions from a branch taken or a check passed.

use super::Simplifier;
use super::facts::{Fact, Outcomes};
use crate::{Binary, Condition, EdgeId, Exit, JavaOp, Knowledge, OnNull, Op, Type, Value};

impl Simplifier<'_> {
    pub(super) fn assume_taken(&mut self, edge: EdgeId) {
        let block = &self.graph[edge.from];
        match &block.exit {
            &Exit::Branch(condition) => self.assume(condition, edge.index == 0),
            Exit::Switch(value, keys) => {
                if let Some(&key) = keys.get(edge.index as usize) {
                    self.refine(*value, Knowledge::range(key.into(), key.into()));
                }
            }
            Exit::Try if edge.index == 0 => {
                block.insts.last().copied().into_iter().for_each(|it| self.assume_completed(it))
            }
            _ => {}
        }
    }

    /// Learns from the fact that an instruction did not throw.
    pub(super) fn assume_completed(&mut self, inst: Value) {
        let node = &self.graph[inst];
        match node.op {
            Op::Java(JavaOp::Guard(_)) => self.assume(node.args[0], true),
            Op::Java(JavaOp::Initialize(class)) => self.initialized.push((class, self.facts.scope)),
            Op::Java(JavaOp::NewArray(_)) => self.refine(node.args[1], Knowledge::LENGTH),
            Op::Java(JavaOp::Assume(class)) => self.refine(node.args[0], Knowledge::instance(class, self.world)),
            _ => {}
        }
    }

    pub(super) fn refine(&mut self, value: Value, knowledge: Knowledge) {
        let known = self.knowledge(value);
        let refined = known.and(knowledge, self.world);
        if refined != known && !self.graph[value].op.floats() {
            self.facts.add(value, Fact::Is(refined));
        }
    }

    fn assume(&mut self, condition: Value, holds: bool) {
        self.refine(condition, Knowledge::range(holds.into(), holds.into()));
        let args = self.graph[condition].args.clone();
        match self.graph[condition].op {
            Op::Compare(comparison) => {
                if let Some(negated) = comparison.negated() {
                    self.assume_comparison(if holds { comparison } else { negated }, args[0], args[1]);
                }
            }
            Op::Binary(Binary::And) if holds => args.into_iter().for_each(|arg| self.assume(arg, true)),
            Op::Binary(Binary::Or) if !holds => args.into_iter().for_each(|arg| self.assume(arg, false)),
            Op::Binary(Binary::Xor) if self.graph.int(args[1]) == Some(1) => self.assume(args[0], !holds),
            Op::Java(JavaOp::InstanceOf(class, on_null)) => {
                self.facts.add(args[0], Fact::Instance(class, holds));
                if holds {
                    self.refine(args[0], Knowledge::instance(class, self.world));
                }
                if holds != (on_null == OnNull::True) {
                    self.refine(args[0], Knowledge::NOT_NULL);
                }
            }
            Op::Java(JavaOp::IsInitialized(class)) if holds => self.initialized.push((class, self.facts.scope)),
            _ => {}
        }
    }

    fn assume_comparison(&mut self, condition: Condition, a: Value, b: Value) {
        for (condition, a, b) in [(condition, a, b), (condition.swapped(), b, a)] {
            if self.graph[a].op.floats() {
                continue;
            }
            let (own, other) = (self.knowledge(a), self.knowledge(b));
            if self.graph[a].ty != Type::Ref {
                self.refine(a, narrowed(condition, own, other));
            } else if condition == Condition::Eq {
                self.refine(a, other);
            } else if other.is_null() {
                self.refine(a, Knowledge::NOT_NULL);
                continue;
            }
            self.facts.add(a, Fact::ComparesWith(b, Outcomes::of(condition)));
            if let (Condition::Eq, Op::Java(JavaOp::ClassOf), Op::Java(JavaOp::Class(class))) =
                (condition, self.graph[a].op, self.graph[b].op)
            {
                self.refine(self.graph[a].args[0], Knowledge::exactly(class));
            }
        }
    }
}

/// The range of `a`, given how it compares with `b`.
fn narrowed(condition: Condition, a: Knowledge, b: Knowledge) -> Knowledge {
    let (low, high) = match condition {
        Condition::Eq => (b.low, b.high),
        Condition::Ne if b.single() == Some(a.low) => (a.low.saturating_add(1), a.high),
        Condition::Ne if b.single() == Some(a.high) => (a.low, a.high.saturating_sub(1)),
        Condition::Lt => (a.low, b.high.saturating_sub(1)),
        Condition::Le => (a.low, b.high),
        Condition::Gt => (b.low.saturating_add(1), a.high),
        Condition::Ge => (b.low, a.high),
        Condition::ULt if b.low >= 0 => (0, b.high - 1),
        Condition::ULe if b.low >= 0 => (0, b.high),
        Condition::UGt if a.low >= 0 => (b.low.max(0).saturating_add(1), a.high),
        _ => return a,
    };
    Knowledge::range(low, high)
}
