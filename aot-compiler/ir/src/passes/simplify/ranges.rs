//! What follows for the result of a pure instruction from what is known of its operands.

use super::Simplifier;
use super::facts::{Fact, Outcomes};
use crate::{Binary, Condition, Conversion, JavaOp, Knowledge, Op, Storage, Type, Unary, Value};

/// The range, if the type can hold it.
pub fn fitting(ty: Type, low: i128, high: i128) -> Option<Knowledge> {
    let range = Knowledge::range(low.try_into().ok()?, high.try_into().ok()?);
    range.within(Knowledge::any(ty)).then_some(range)
}

pub fn sum(ty: Type, a: Knowledge, b: Knowledge) -> Option<Knowledge> {
    fitting(ty, i128::from(a.low) + i128::from(b.low), i128::from(a.high) + i128::from(b.high))
}

fn binary(op: Binary, ty: Type, a: Knowledge, b: Knowledge) -> Option<Knowledge> {
    let any = Knowledge::any(ty);
    let [a_low, a_high, b_low, b_high] = [a.low, a.high, b.low, b.high].map(i128::from);
    let count = b.single().filter(|count| (0..64).contains(count));
    match op {
        Binary::Add => sum(ty, a, b),
        Binary::AddNoWrap => {
            let clamp = |bound: i128| bound.clamp(any.low.into(), any.high.into());
            fitting(ty, clamp(a_low + b_low), clamp(a_high + b_high))
        }
        Binary::Sub => fitting(ty, a_low - b_high, a_high - b_low),
        Binary::Mul => {
            let corners = [a_low * b_low, a_low * b_high, a_high * b_low, a_high * b_high];
            fitting(ty, corners.into_iter().min()?, corners.into_iter().max()?)
        }
        Binary::Div if b.low > 0 => fitting(ty, (a_low / b_low).min(0), (a_high / b_low).max(0)),
        Binary::Rem if b.low >= 0 && b.high > 0 => fitting(ty, a_low.clamp(1 - b_high, 0), a_high.clamp(0, b_high - 1)),
        Binary::And => {
            [a, b].into_iter().filter(|it| it.low >= 0).map(|it| it.high).min().map(|it| Knowledge::range(0, it))
        }
        Binary::Or | Binary::Xor if a.low >= 0 && b.low >= 0 => {
            fitting(ty, 0, (a.high.max(b.high) as u128 + 1).next_power_of_two() as i128 - 1)
        }
        Binary::Shl => fitting(ty, a_low << count?, a_high << count?),
        Binary::UShr if a.low < 0 => {
            fitting(ty, 0, (2 * i128::from(any.high) + 1) >> count.or(Some(b.low.clamp(0, 63)))?)
        }
        Binary::Shr | Binary::UShr => Some(match count {
            Some(count) => Knowledge::range(a.low >> count, a.high >> count),
            None => Knowledge::range(a.low.min(0), a.high.max(0)),
        }),
        Binary::Min => Some(Knowledge::range(a.low.min(b.low), a.high.min(b.high))),
        Binary::Max => Some(Knowledge::range(a.low.max(b.low), a.high.max(b.high))),
        _ => None,
    }
}

impl Simplifier<'_> {
    pub(super) fn derive(&self, inst: Value) -> Knowledge {
        let node = &self.graph[inst];
        let arg = |index: usize| self.knowledge(node.args[index]);
        let any = Knowledge::any(node.ty);
        let or_whole = |whole: Knowledge| if arg(0).within(whole) { arg(0) } else { whole };
        match node.op {
            Op::Binary(op) if matches!(node.ty, Type::I32 | Type::I64) => {
                binary(op, node.ty, arg(0), arg(1)).unwrap_or(any)
            }
            Op::Unary(Unary::CountOnes | Unary::LeadingZeros | Unary::TrailingZeros) => {
                Knowledge::range(0, if node.ty == Type::I32 { 32 } else { 64 })
            }
            Op::Convert(Conversion::SignExtend) => arg(0),
            Op::Convert(Conversion::ZeroExtend) => or_whole(Knowledge::range(0, u32::MAX.into())),
            Op::Convert(Conversion::Truncate) => or_whole(any),
            Op::Convert(Conversion::Byte) => or_whole(Knowledge::stored_as(Storage::I8)),
            Op::Convert(Conversion::Short) => or_whole(Knowledge::stored_as(Storage::I16)),
            Op::Select => arg(1).or(arg(2), self.world),
            Op::Java(JavaOp::Length) => Knowledge::LENGTH,
            Op::Java(JavaOp::MirrorOf) | Op::Load(_) => self.graph.knowledge(inst),
            _ => any,
        }
    }

    /// Decides a comparison of integers, if what is known here allows.
    pub(super) fn decide(&self, condition: Condition, a: Value, b: Value) -> Option<bool> {
        let outcomes = self.outcomes(a, b);
        outcomes.decide(condition).or_else(|| {
            let (low, high) = if condition == Condition::UGt { (b, a) } else { (a, b) };
            let is_bounds_check = matches!(condition, Condition::ULt | Condition::UGt);
            (is_bounds_check && self.knowledge(low).low >= 0 && self.is_below(low, high)).then_some(true)
        })
    }

    pub(super) fn recorded_outcomes(&self, a: Value, b: Value) -> Outcomes {
        let initial = if a == b { Outcomes::of(Condition::Eq) } else { Outcomes::ALL };
        self.facts.about(a).fold(initial, |so_far, fact| match fact {
            Fact::ComparesWith(other, outcomes) if other == b => so_far.and(outcomes),
            _ => so_far,
        })
    }

    fn outcomes(&self, a: Value, b: Value) -> Outcomes {
        self.recorded_outcomes(a, b).and(Outcomes::between(self.knowledge(a), self.knowledge(b)))
    }

    /// Recognises the usual ways in which an index that is not negative stays below a length.
    fn is_below(&self, index: Value, length: Value) -> bool {
        let holds = |condition, a, b| self.outcomes(a, b).decide(condition) == Some(true);
        // `value` is `length` less a positive constant, without wrapping.
        let falls_short = |value: Value| {
            let node = &self.graph[value];
            node.op == Op::Binary(Binary::AddNoWrap)
                && self.graph.int(node.args[1]).is_some_and(|it| it < 0)
                && holds(Condition::Le, node.args[0], length)
        };
        let is_at_most = |value: Value| {
            let node = &self.graph[value];
            holds(Condition::Le, value, length)
                || falls_short(value)
                || node.op == Op::Binary(Binary::Min) && node.args.contains(&length)
                || node.op == Op::Binary(Binary::Shr) && node.args[0] == length && self.knowledge(length).low >= 0
        };
        let node = &self.graph[index];
        falls_short(index)
            || node.op == Op::Binary(Binary::And) && node.args.iter().any(|&it| falls_short(it) && self.knowledge(it).low >= 0)
            || node.op == Op::Binary(Binary::Rem) && node.args[1] == length && self.knowledge(length).low >= 0
            || self.facts.about(index).any(|fact| {
                matches!(fact, Fact::ComparesWith(limit, _) if holds(Condition::Lt, index, limit) && is_at_most(limit))
            })
    }
}
