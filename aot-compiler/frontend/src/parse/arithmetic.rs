//! Arithmetic, with Java's answers for the cases that machines leave undefined.

use jaot_classfile::Kind;
use jaot_classfile::instruction::{self, Arithmetic};
use jaot_ir::{Binary, Condition, Conversion, Fault, Type, Unary, Value};

use super::{Parser, Step};
use crate::ids::type_of;

pub fn integer_condition(condition: instruction::Condition) -> Condition {
    match condition {
        instruction::Condition::Eq => Condition::Eq,
        instruction::Condition::Ne => Condition::Ne,
        instruction::Condition::Lt => Condition::Lt,
        instruction::Condition::Ge => Condition::Ge,
        instruction::Condition::Gt => Condition::Gt,
        instruction::Condition::Le => Condition::Le,
    }
}

fn is_float(kind: Kind) -> bool {
    matches!(kind, Kind::Float | Kind::Double)
}

impl Parser<'_> {
    pub(super) fn arithmetic(&mut self, kind: Kind, op: Arithmetic) -> Step {
        let is_shift = matches!(op, Arithmetic::Shl | Arithmetic::Shr | Arithmetic::Ushr);
        let (mut b, a) = (self.pop(if is_shift { Kind::Int } else { kind })?, self.pop(kind)?);
        if is_shift {
            b = self.builder.binary_with(Binary::And, b, if kind == Kind::Long { 63 } else { 31 });
            b = if kind == Kind::Long { self.builder.zero_extend(b) } else { b };
        }
        let (integer, float) = match op {
            Arithmetic::Add => (Binary::Add, Binary::FAdd),
            Arithmetic::Sub => (Binary::Sub, Binary::FSub),
            Arithmetic::Mul => (Binary::Mul, Binary::FMul),
            Arithmetic::Div => (Binary::Div, Binary::FDiv),
            Arithmetic::Rem => (Binary::Rem, Binary::FRem),
            Arithmetic::Shl => (Binary::Shl, Binary::Shl),
            Arithmetic::Shr => (Binary::Shr, Binary::Shr),
            Arithmetic::Ushr => (Binary::UShr, Binary::UShr),
            Arithmetic::And => (Binary::And, Binary::And),
            Arithmetic::Or => (Binary::Or, Binary::Or),
            Arithmetic::Xor => (Binary::Xor, Binary::Xor),
        };
        let result = match if is_float(kind) { float } else { integer } {
            op @ (Binary::Div | Binary::Rem) => self.divide(op, a, b)?,
            op => self.builder.binary(op, a, b),
        };
        self.push(result);
        Ok(())
    }

    /// Dividing the least integer by -1 traps, so that divisor is replaced by 1.
    fn divide(&mut self, op: Binary, a: Value, b: Value) -> Step<Value> {
        let not_zero = self.builder.compare_with(Condition::Ne, b, 0);
        self.guard(Fault::DivisionByZero, &[not_zero])?;
        let builder = &mut self.builder;
        let (ty, is_minus_one) = (builder.ty(a), builder.compare_with(Condition::Eq, b, -1));
        let (zero, one) = (builder.zero(ty), builder.graph.integer(ty, 1));
        let divisor = builder.select(is_minus_one, one, b);
        let result = builder.binary(op, a, divisor);
        if op == Binary::Rem {
            return Ok(result);
        }
        let negated = builder.binary(Binary::Sub, zero, a);
        Ok(builder.select(is_minus_one, negated, result))
    }

    pub(super) fn negate(&mut self, kind: Kind) -> Step {
        let (value, zero) = (self.pop(kind)?, self.builder.zero(type_of(kind)));
        let result = if is_float(kind) {
            self.builder.unary(Unary::FNeg, value)
        } else {
            self.builder.binary(Binary::Sub, zero, value)
        };
        self.push(result);
        Ok(())
    }

    /// Cuts an `int` down to a narrower kind. Other kinds are left alone.
    pub(super) fn narrow(&mut self, value: Value, kind: Kind) -> Value {
        match kind {
            Kind::Boolean => self.builder.binary_with(Binary::And, value, 1),
            Kind::Char => self.builder.binary_with(Binary::And, value, 0xffff),
            Kind::Byte => self.builder.convert(Conversion::Byte, Type::I32, value),
            Kind::Short => self.builder.convert(Conversion::Short, Type::I32, value),
            _ => value,
        }
    }

    pub(super) fn convert(&mut self, from: Kind, to: Kind) -> Step {
        let value = self.pop(from)?;
        let conversion = match (is_float(from), is_float(to), from, to) {
            (true, true, ..) => Some(Conversion::FloatToFloat),
            (true, false, ..) => Some(Conversion::FloatToInt),
            (false, true, ..) => Some(Conversion::IntToFloat),
            (.., Kind::Long, _) => Some(Conversion::Truncate),
            (.., Kind::Long) => Some(Conversion::SignExtend),
            _ => None,
        };
        let result = match conversion {
            Some(conversion) => self.builder.convert(conversion, type_of(to), value),
            None => self.narrow(value, to),
        };
        self.push(result);
        Ok(())
    }

    pub(super) fn compare(&mut self, kind: Kind, unordered: i8) -> Step {
        let (b, a) = (self.pop(kind)?, self.pop(kind)?);
        let [greater, less] = [instruction::Condition::Gt, instruction::Condition::Lt].map(|condition| {
            let holds = self.test(kind, unordered, condition, a, b);
            self.builder.zero_extend(holds)
        });
        let result = self.builder.binary(Binary::Sub, greater, less);
        self.push(result);
        Ok(())
    }

    /// A three-way comparison together with the test of its result.
    pub(super) fn compare_and_test(
        &mut self,
        kind: Kind,
        unordered: i8,
        condition: instruction::Condition,
    ) -> Step<Value> {
        let (b, a) = (self.pop(kind)?, self.pop(kind)?);
        Ok(self.test(kind, unordered, condition, a, b))
    }

    fn test(&mut self, kind: Kind, unordered: i8, condition: instruction::Condition, a: Value, b: Value) -> Value {
        let condition = integer_condition(condition);
        if !is_float(kind) {
            return self.builder.compare(condition, a, b);
        }
        let holds_for_nan = match condition {
            Condition::Lt | Condition::Le => unordered < 0,
            Condition::Gt | Condition::Ge => unordered > 0,
            other => other == Condition::Ne,
        };
        let ordered = match condition.negated().filter(|_| holds_for_nan).unwrap_or(condition) {
            Condition::Lt => self.builder.compare(Condition::FLt, a, b),
            Condition::Le => self.builder.compare(Condition::FLe, a, b),
            Condition::Gt => self.builder.compare(Condition::FLt, b, a),
            Condition::Ge => self.builder.compare(Condition::FLe, b, a),
            _ => self.builder.compare(Condition::FEq, a, b),
        };
        self.builder.binary_with(Binary::Xor, ordered, holds_for_nan.into())
    }
}
