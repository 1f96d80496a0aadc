//! Folds arithmetic and comparisons. Strength reduction is left to the back end.

use super::{Simplifier, ranges};
use crate::{Binary, Condition, Conversion, JavaOp, Knowledge, Op, Storage, Type, Unary, Value};

fn fold_integers(op: Binary, ty: Type, a: i64, b: i64) -> Option<i64> {
    let unsigned = |value: i64| if ty == Type::I32 { u64::from(value as u32) } else { value as u64 };
    Some(match op {
        Binary::Add | Binary::AddNoWrap => a.wrapping_add(b),
        Binary::Sub => a.wrapping_sub(b),
        Binary::Mul => a.wrapping_mul(b),
        Binary::Div => a.checked_div(b)?,
        Binary::Rem => a.checked_rem(b)?,
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Shl => a.wrapping_shl(b as u32),
        Binary::Shr => a.wrapping_shr(b as u32),
        Binary::UShr => unsigned(a).wrapping_shr(b as u32) as i64,
        Binary::Min => a.min(b),
        Binary::Max => a.max(b),
        _ => return None,
    })
}

impl Simplifier<'_> {
    pub(super) fn simplify_arithmetic(&mut self, inst: Value) -> Option<Value> {
        let (ty, args) = (self.graph[inst].ty, self.graph[inst].args.clone());
        match self.graph[inst].op {
            Op::Binary(op) if matches!(ty, Type::Bool | Type::I32 | Type::I64) => {
                self.binary(inst, op, args[0], args[1])
            }
            Op::Compare(condition) if condition.negated().is_some() => self.compare(inst, condition, args[0], args[1]),
            Op::Convert(conversion) => self.convert(conversion, ty, args[0]),
            Op::Unary(Unary::LeadingZeros) => {
                let number = self.graph.int(args[0])?;
                let zeros = if ty == Type::I32 { (number as u32).leading_zeros() } else { number.leading_zeros() };
                Some(self.graph.integer(ty, zeros.into()))
            }
            Op::Select if args[1] == args[2] => Some(args[1]),
            Op::Select => self.graph.int(args[0]).map(|holds| args[if holds != 0 { 1 } else { 2 }]),
            _ => None,
        }
    }

    fn binary(&mut self, inst: Value, op: Binary, a: Value, b: Value) -> Option<Value> {
        use Binary::{Add, AddNoWrap, And, Div, Max, Min, Mul, Or, Shl, Shr, Sub, UShr, Xor};
        let ty = self.graph[inst].ty;
        let (left, right) = (self.graph.int(a), self.graph.int(b));
        if let (Some(a), Some(b)) = (left, right) {
            return fold_integers(op, ty, a, b).map(|result| self.graph.integer(ty, result));
        }
        if left.is_some() && matches!(op, Add | AddNoWrap | Mul | And | Or | Xor | Min | Max) {
            self.graph[inst].args.swap(0, 1);
            return self.binary(inst, op, b, a);
        }
        let all_ones = if ty == Type::Bool { 1 } else { -1 };
        let inner = &self.graph[a];
        match (op, right) {
            (Add | AddNoWrap | Sub | Or | Xor | Shl | Shr | UShr, Some(0)) | (Mul | Div, Some(1)) => return Some(a),
            (Mul | And, Some(0)) => return Some(b),
            (And, Some(mask)) if mask == all_ones => return Some(a),
            (Or, Some(mask)) if mask == all_ones => return Some(b),
            (And, Some(mask)) if mask > 0 && mask & mask.wrapping_add(1) == 0 => {
                return self.knowledge(a).within(Knowledge::range(0, mask)).then_some(a);
            }
            (Sub, Some(number)) => {
                let negated = self.graph.integer(ty, number.wrapping_neg());
                return Some(self.emit(Op::Binary(Add), ty, &[a, negated]));
            }
            (Add, Some(outer)) if matches!(inner.op, Op::Binary(Add | AddNoWrap)) => {
                if let Some(number) = self.graph.int(inner.args[1]) {
                    let base = inner.args[0];
                    let total = self.graph.integer(ty, number.wrapping_add(outer));
                    return Some(self.emit(Op::Binary(Add), ty, &[base, total]));
                }
            }
            (Xor, Some(1)) if ty == Type::Bool => match inner.op {
                Op::Compare(condition) => {
                    let args = inner.args.clone();
                    return condition.negated().map(|negated| self.emit(Op::Compare(negated), ty, &args));
                }
                Op::Binary(Xor) if inner.args[1] == b => return Some(inner.args[0]),
                _ => {}
            },
            (Sub | Xor, _) if a == b => return Some(self.graph.integer(ty, 0)),
            (And | Or, _) if a == b => return Some(a),
            (Min | Max, _) => {
                return self.decide(Condition::Le, a, b).map(|less| if less == (op == Min) { a } else { b });
            }
            _ => {}
        }
        if op == Add && ranges::sum(ty, self.knowledge(a), self.knowledge(b)).is_some() {
            // A dominating twin that may wrap is as good, and sharing it keeps what is known of it.
            let twin = self.numbered.get(&(Op::Binary(Add), ty, self.graph[inst].args.clone()));
            if twin.is_none_or(|(_, home)| !self.facts.is_open(home.index())) {
                self.graph[inst].op = Op::Binary(AddNoWrap);
            }
        } else if op == Add {
            let twin = self.numbered.get(&(Op::Binary(AddNoWrap), ty, self.graph[inst].args.clone()));
            return twin.filter(|(_, home)| self.facts.is_open(home.index())).map(|&(twin, _)| twin);
        }
        None
    }

    fn compare(&mut self, inst: Value, condition: Condition, a: Value, b: Value) -> Option<Value> {
        if self.graph[a].op.floats() && !self.graph[b].op.floats() {
            self.graph[inst].op = Op::Compare(condition.swapped());
            self.graph[inst].args.swap(0, 1);
            return self.compare(inst, condition.swapped(), b, a);
        }
        let equal = match (self.graph[a].op, self.graph[b].op) {
            _ if self.graph[a].ty == Type::Ref => self.same_reference(a, b),
            (Op::Java(JavaOp::Class(_) | JavaOp::Method(_)), Op::Java(_)) => Some(a == b),
            (Op::Java(JavaOp::ClassOf), Op::Java(JavaOp::Class(class))) => {
                let bound = self.knowledge(self.graph[a].args[0]).class;
                bound.is_some_and(|bound| !self.world.is_subtype(class, bound)).then_some(false)
            }
            _ => None,
        };
        let decided = match equal {
            Some(equal) => Some(equal == (condition == Condition::Eq)),
            None if self.graph[a].ty == Type::Ref => self.recorded_outcomes(a, b).decide(condition),
            None => self.decide(condition, a, b),
        };
        if let Some(holds) = decided {
            return Some(self.graph.boolean(holds));
        }
        if let (Some(a), Some(b)) = (self.class_behind(a), self.class_behind(b)) {
            return Some(self.emit(Op::Compare(condition), Type::Bool, &[a, b]));
        }
        let args = self.graph[a].args.clone();
        match self.graph[a].op {
            // A test of a `boolean` that was itself a condition.
            Op::Convert(Conversion::ZeroExtend) if self.graph[args[0]].ty == Type::Bool => {
                let number = self.graph.int(b).filter(|_| matches!(condition, Condition::Eq | Condition::Ne))?;
                let invert = self.graph.boolean((number == 0) == (condition == Condition::Eq));
                Some(self.emit(Op::Binary(Binary::Xor), Type::Bool, &[args[0], invert]))
            }
            _ => None,
        }
    }

    fn same_reference(&self, a: Value, b: Value) -> Option<bool> {
        if let (Op::Java(JavaOp::Object(a)), Op::Java(JavaOp::Object(b))) = (self.graph[a].op, self.graph[b].op) {
            return self.world.same_object(a, b);
        }
        let (left, right) = (self.knowledge(a), self.knowledge(b));
        let excludes = |one: Knowledge, other: Knowledge| {
            one.is_not_null()
                && (other.is_null() || other.class.is_some_and(|it| one.is_instance(it, self.world) == Some(false)))
        };
        (excludes(left, right) || excludes(right, left) || self.are_distinct(a, b)).then_some(false)
    }

    fn convert(&mut self, conversion: Conversion, ty: Type, value: Value) -> Option<Value> {
        if let Some(number) = self.graph.int(value) {
            let bits = match (conversion, ty) {
                (Conversion::SignExtend | Conversion::Truncate, _) => number,
                (Conversion::ZeroExtend, _) => (number as u32).into(),
                (Conversion::Byte, _) => (number as i8).into(),
                (Conversion::Short, _) => (number as i16).into(),
                (Conversion::IntToFloat, Type::F32) => (number as f32).to_bits().into(),
                (Conversion::IntToFloat, _) => (number as f64).to_bits() as i64,
                _ => return None,
            };
            return Some(self.graph.integer(ty, bits));
        }
        let fits = |storage| self.knowledge(value).within(Knowledge::stored_as(storage)).then_some(value);
        match (conversion, self.graph[value].op) {
            (Conversion::Byte, _) => fits(Storage::I8),
            (Conversion::Short, _) => fits(Storage::I16),
            (Conversion::Truncate, Op::Convert(Conversion::SignExtend | Conversion::ZeroExtend)) => {
                Some(self.graph[value].args[0])
            }
            _ => None,
        }
    }
}
