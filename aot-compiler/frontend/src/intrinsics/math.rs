//! Arithmetic.

use jaot_ir::{Binary, Condition, Conversion, Effects, Op, Type, Unary};

use super::{Body, routine};

pub fn math(body: &mut Body) -> Option<()> {
    let is_float = matches!(body.graph.result, Type::F32 | Type::F64);
    let is_strict = body.method.holder().name() == "java/lang/StrictMath";
    let args = body.args.clone();
    if args.iter().any(|&arg| body.ty(arg) != body.graph.result) {
        return None;
    }
    if let Some(routine) = library_function(body).filter(|_| !is_strict) {
        let result = body.leaf(routine, Effects::None, Type::F64, &args);
        return body.give(result);
    }
    let op = match (body.name, is_float) {
        ("sqrt", _) => Op::Unary(Unary::Sqrt),
        ("floor", _) => Op::Unary(Unary::Floor),
        ("ceil", _) => Op::Unary(Unary::Ceil),
        ("rint", _) => Op::Unary(Unary::Rint),
        ("abs", true) => Op::Unary(Unary::FAbs),
        ("min", true) => Op::Binary(Binary::FMin),
        ("max", true) => Op::Binary(Binary::FMax),
        ("min", false) => Op::Binary(Binary::Min),
        ("max", false) => Op::Binary(Binary::Max),
        ("multiplyHigh", _) => Op::Binary(Binary::MulHigh),
        ("unsignedMultiplyHigh", _) => Op::Binary(Binary::UMulHigh),
        // The strict one takes every NaN for positive.
        ("copySign", _) if !is_strict => Op::Binary(Binary::CopySign),
        ("fma", _) => Op::FusedMultiplyAdd,
        ("abs", false) => {
            let ty = body.graph.result;
            let zero = body.zero(ty);
            let negated = body.binary(Binary::Sub, zero, args[0]);
            let result = body.binary(Binary::Max, args[0], negated);
            return body.give(result);
        }
        _ => return None,
    };
    let ty = body.graph.result;
    let result = body.emit(op, ty, &args);
    body.give(result)
}

/// The interpreter uses the same routines, so a result does not depend on what was compiled.
fn library_function(body: &Body) -> Option<&'static str> {
    Some(match body.name {
        "sin" => routine!(jaot_sin),
        "cos" => routine!(jaot_cos),
        "tan" => routine!(jaot_tan),
        "exp" => routine!(jaot_exp),
        "log" => routine!(jaot_log),
        "pow" => routine!(jaot_pow),
        _ => return None,
    })
}

pub fn integer(body: &mut Body) -> Option<()> {
    let unary = match body.name {
        "bitCount" => Unary::CountOnes,
        "numberOfLeadingZeros" => Unary::LeadingZeros,
        "numberOfTrailingZeros" => Unary::TrailingZeros,
        "reverseBytes" => Unary::SwapBytes,
        "reverse" => Unary::ReverseBits,
        "divideUnsigned" | "remainderUnsigned" => {
            let ([a, b], op) = (body.take()?, if body.name == "divideUnsigned" { Binary::UDiv } else { Binary::URem });
            body.expect_that(b, Condition::Ne, 0);
            let result = body.binary(op, a, b);
            return body.give(result);
        }
        "compare" => {
            let [a, b] = body.take()?;
            let [greater, less] = [Condition::Gt, Condition::Lt].map(|condition| {
                let holds = body.compare(condition, a, b);
                body.zero_extend(holds)
            });
            let result = body.binary(Binary::Sub, greater, less);
            return body.give(result);
        }
        _ => return None,
    };
    let [value] = body.take()?;
    let result = body.unary(unary, value);
    let result = if body.ty(result) == body.graph.result { result } else { body.truncate(result) };
    body.give(result)
}

pub fn float(body: &mut Body) -> Option<()> {
    let ("floatToRawIntBits" | "intBitsToFloat" | "doubleToRawLongBits" | "longBitsToDouble") = body.name else {
        return None;
    };
    let ([value], ty) = (body.take()?, body.graph.result);
    let result = body.convert(Conversion::Bits, ty, value);
    body.give(result)
}

/// `checkIndex` gets the form of an array's bounds check, which the optimiser knows.
pub fn preconditions(body: &mut Body) -> Option<()> {
    let [index, length, _] = body.take().filter(|_| body.name == "checkIndex")?;
    let failure = body.cold_block();
    let is_length = body.compare_with(Condition::Ge, length, 0);
    body.require(is_length, failure);
    let in_bounds = body.compare(Condition::ULt, index, length);
    body.require(in_bounds, failure);
    body.give(index);
    body.block = failure;
    body.call_original();
    Some(())
}
