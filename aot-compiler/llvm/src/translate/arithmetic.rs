//! Operations without effects.

use std::num::NonZeroU32;

use inkwell::types::BasicTypeEnum;
use inkwell::values::{BasicValue, BasicValueEnum, InstructionOpcode as Opcode, IntValue};
use inkwell::{FloatPredicate, IntPredicate};
use jaot_abi::object::REFERENCE_SHIFT;
use jaot_ir::{Binary, Condition, Conversion, Unary};

use super::Translator;
use crate::{Error, Result};

impl<'c> Translator<'_, 'c> {
    pub(super) fn unary(&self, op: Unary, value: BasicValueEnum<'c>) -> Result<BasicValueEnum<'c>> {
        let zero_is_poison = self.context.bool_type().const_zero().into();
        let name = match op {
            Unary::FNeg => return Ok(self.builder.build_float_neg(value.into_float_value(), "")?.into()),
            Unary::LeadingZeros => return self.overloaded("llvm.ctlz", &[value, zero_is_poison]),
            Unary::TrailingZeros => return self.overloaded("llvm.cttz", &[value, zero_is_poison]),
            Unary::FAbs => "llvm.fabs",
            Unary::Sqrt => "llvm.sqrt",
            Unary::Floor => "llvm.floor",
            Unary::Ceil => "llvm.ceil",
            Unary::Rint => "llvm.roundeven",
            Unary::CountOnes => "llvm.ctpop",
            Unary::SwapBytes => "llvm.bswap",
            Unary::ReverseBits => "llvm.bitreverse",
        };
        self.overloaded(name, &[value])
    }

    pub(super) fn binary(
        &self,
        op: Binary,
        a: BasicValueEnum<'c>,
        b: BasicValueEnum<'c>,
    ) -> Result<BasicValueEnum<'c>> {
        let opcode = match op {
            Binary::Add => Opcode::Add,
            Binary::Sub => Opcode::Sub,
            Binary::Mul => Opcode::Mul,
            Binary::Div => Opcode::SDiv,
            Binary::Rem => Opcode::SRem,
            Binary::UDiv => Opcode::UDiv,
            Binary::URem => Opcode::URem,
            Binary::And => Opcode::And,
            Binary::Or => Opcode::Or,
            Binary::Xor => Opcode::Xor,
            Binary::Shl => Opcode::Shl,
            Binary::Shr => Opcode::AShr,
            Binary::UShr => Opcode::LShr,
            Binary::FAdd => Opcode::FAdd,
            Binary::FSub => Opcode::FSub,
            Binary::FMul => Opcode::FMul,
            Binary::FDiv => Opcode::FDiv,
            Binary::FRem => Opcode::FRem,
            Binary::AddNoWrap => {
                return Ok(self.builder.build_int_nsw_add(a.into_int_value(), b.into_int_value(), "")?.into());
            }
            Binary::MulHigh => return self.multiply_high(Opcode::SExt, a, b),
            Binary::UMulHigh => return self.multiply_high(Opcode::ZExt, a, b),
            Binary::Min => return self.overloaded("llvm.smin", &[a, b]),
            Binary::Max => return self.overloaded("llvm.smax", &[a, b]),
            Binary::FMin => return self.overloaded("llvm.minimum", &[a, b]),
            Binary::FMax => return self.overloaded("llvm.maximum", &[a, b]),
            Binary::CopySign => return self.overloaded("llvm.copysign", &[a, b]),
            Binary::Offset => return Ok(self.offset(a.into_pointer_value(), b.into_int_value(), 0, false)?.into()),
        };
        Ok(self.builder.build_binop(opcode, a, b, "")?)
    }

    fn multiply_high(
        &self,
        extend: Opcode,
        a: BasicValueEnum<'c>,
        b: BasicValueEnum<'c>,
    ) -> Result<BasicValueEnum<'c>> {
        let narrow = a.into_int_value().get_type();
        let width = narrow.get_bit_width();
        let wide = NonZeroU32::new(2 * width).and_then(|bits| self.context.custom_width_int_type(bits).ok());
        let wide = wide.expect("LLVM has integers of 64 and 128 bits");
        let [a, b] = [a, b].map(|value| self.builder.build_cast(extend, value, wide, ""));
        let product = self.builder.build_int_mul(a?.into_int_value(), b?.into_int_value(), "")?;
        let high = self.builder.build_right_shift(product, wide.const_int(width.into(), false), false, "")?;
        Ok(self.builder.build_int_truncate(high, narrow, "")?.into())
    }

    pub(super) fn compare(
        &self,
        condition: Condition,
        a: BasicValueEnum<'c>,
        b: BasicValueEnum<'c>,
    ) -> Result<IntValue<'c>> {
        let float = |predicate| {
            Ok(self.builder.build_float_compare(predicate, a.into_float_value(), b.into_float_value(), "")?)
        };
        let predicate = match condition {
            Condition::Eq => IntPredicate::EQ,
            Condition::Ne => IntPredicate::NE,
            Condition::Lt => IntPredicate::SLT,
            Condition::Le => IntPredicate::SLE,
            Condition::Gt => IntPredicate::SGT,
            Condition::Ge => IntPredicate::SGE,
            Condition::ULt => IntPredicate::ULT,
            Condition::ULe => IntPredicate::ULE,
            Condition::UGt => IntPredicate::UGT,
            Condition::UGe => IntPredicate::UGE,
            Condition::FEq => return float(FloatPredicate::OEQ),
            Condition::FLt => return float(FloatPredicate::OLT),
            Condition::FLe => return float(FloatPredicate::OLE),
        };
        Ok(if a.is_pointer_value() {
            self.builder.build_int_compare(predicate, a.into_pointer_value(), b.into_pointer_value(), "")?
        } else {
            self.builder.build_int_compare(predicate, a.into_int_value(), b.into_int_value(), "")?
        })
    }

    pub(super) fn convert(
        &self,
        conversion: Conversion,
        value: BasicValueEnum<'c>,
        to: BasicTypeEnum<'c>,
    ) -> Result<BasicValueEnum<'c>> {
        let builder = self.builder;
        let cast = |opcode, value: BasicValueEnum<'c>, to: BasicTypeEnum<'c>| builder.build_cast(opcode, value, to, "");
        let word = self.context.i64_type();
        let shift = self.i64(REFERENCE_SHIFT.into());
        Ok(match conversion {
            Conversion::SignExtend => cast(Opcode::SExt, value, to)?,
            Conversion::ZeroExtend => cast(Opcode::ZExt, value, to)?,
            Conversion::Truncate => cast(Opcode::Trunc, value, to)?,
            Conversion::Byte => cast(Opcode::SExt, cast(Opcode::Trunc, value, self.context.i8_type().into())?, to)?,
            Conversion::Short => cast(Opcode::SExt, cast(Opcode::Trunc, value, self.context.i16_type().into())?, to)?,
            Conversion::IntToFloat => cast(Opcode::SIToFP, value, to)?,
            Conversion::FloatToInt => self.with_result("llvm.fptosi.sat", &[to, value.get_type()], &[value])?,
            Conversion::FloatToFloat => {
                builder.build_float_cast(value.into_float_value(), to.into_float_type(), "")?.into()
            }
            Conversion::Bits => match (value.is_pointer_value(), to.is_pointer_type()) {
                (true, false) => cast(Opcode::PtrToInt, value, to)?,
                (false, true) => cast(Opcode::IntToPtr, value, to)?,
                _ => builder.build_bit_cast(value, to, "")?,
            },
            // The flags say that no bits are lost, which lets a compression and a decompression cancel.
            Conversion::Compress => {
                let address = builder.build_ptr_to_int(value.into_pointer_value(), word, "")?;
                let shifted = builder.build_right_shift(address, shift, false, "")?;
                let compressed = cast(Opcode::Trunc, shifted.into(), to)?;
                if let (Some(shift), Some(truncate)) = (shifted.as_instruction(), compressed.as_instruction_value()) {
                    shift.set_exact_flag(true)?;
                    // SAFETY: the value is a `trunc` instruction, which has this flag.
                    unsafe { llvm_sys::core::LLVMSetNUW(inkwell::values::AsValueRef::as_value_ref(&truncate), 1) };
                }
                compressed
            }
            Conversion::Decompress => {
                let wide = builder.build_int_z_extend(value.into_int_value(), word, "")?;
                cast(Opcode::IntToPtr, builder.build_left_shift(wide, shift, "")?.into(), to)?
            }
        })
    }

    /// Calls an intrinsic whose result has the type of its first operand.
    pub(super) fn overloaded(&self, name: &str, args: &[BasicValueEnum<'c>]) -> Result<BasicValueEnum<'c>> {
        self.with_result(name, &[args[0].get_type()], args)
    }

    fn with_result(
        &self,
        name: &str,
        types: &[BasicTypeEnum<'c>],
        args: &[BasicValueEnum<'c>],
    ) -> Result<BasicValueEnum<'c>> {
        let args: Vec<_> = args.iter().map(|&argument| argument.into()).collect();
        self.intrinsic(name, types, &args)?.ok_or_else(|| Error::Llvm(format!("{name} has no result")))
    }
}
