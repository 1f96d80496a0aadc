//! Loads, stores and atomic operations.

use inkwell::types::BasicTypeEnum;
use inkwell::values::{
    BasicValue, BasicValueEnum, InstructionOpcode as Opcode, InstructionValue, IntValue, PointerValue,
};
use inkwell::{AtomicOrdering, AtomicRMWBinOp};
use jaot_ir::{Access, Alias, Ordering, Storage, Type, Update};

use super::Translator;
use crate::{Error, Result, x86_64};

fn atomic(ordering: Ordering) -> AtomicOrdering {
    match ordering {
        Ordering::Plain | Ordering::Relaxed => AtomicOrdering::Monotonic,
        Ordering::Acquire => AtomicOrdering::Acquire,
        Ordering::Release => AtomicOrdering::Release,
        Ordering::SeqCst => AtomicOrdering::SequentiallyConsistent,
    }
}

fn instruction<'c>(value: impl BasicValue<'c>) -> InstructionValue<'c> {
    value.as_instruction_value().expect("the builder never folds an access to memory")
}

impl<'c> Translator<'_, 'c> {
    /// `operands` are the base and perhaps an index.
    pub(super) fn address(&self, access: Access, operands: &[BasicValueEnum<'c>]) -> Result<PointerValue<'c>> {
        let in_bounds = access.alias != Alias::ANY && access.alias != Alias::CARD && access.offset >= 0;
        let mut address = operands[0].into_pointer_value();
        if access.offset != 0 {
            address = self.offset(address, self.i64(access.offset as u64), 0, in_bounds)?;
        }
        match operands.get(1) {
            Some(index) => self.offset(address, index.into_int_value(), access.shift, in_bounds),
            None => Ok(address),
        }
    }

    pub(super) fn offset(
        &self,
        base: PointerValue<'c>,
        index: IntValue<'c>,
        shift: u8,
        in_bounds: bool,
    ) -> Result<PointerValue<'c>> {
        let element = self.context.i8_type().array_type(1 << shift);
        // SAFETY: one index into an array type is always well formed.
        Ok(unsafe {
            if in_bounds {
                self.builder.build_in_bounds_gep(element, base, &[index], "")?
            } else {
                self.builder.build_gep(element, base, &[index], "")?
            }
        })
    }

    pub(super) fn thread_address(&self, access: Access) -> PointerValue<'c> {
        self.i64(access.offset as u64).const_to_pointer(self.context.ptr_type(x86_64::THREAD_ADDRESS_SPACE.into()))
    }

    pub(super) fn load(
        &mut self,
        mut access: Access,
        address: PointerValue<'c>,
        ty: Type,
        of_thread: bool,
    ) -> Result<BasicValueEnum<'c>> {
        let value = self.builder.build_load(self.memory_type(access.storage)?, address, "")?;
        // A poll must be repeated, but unlike an atomic load it should not hold other accesses in their loop.
        if of_thread && access.ordering == Ordering::Relaxed {
            instruction(value).set_volatile(true)?;
            access.ordering = Ordering::Plain;
        }
        self.describe(instruction(value), access)?;
        if access.alias == Alias::CONSTANT {
            self.annotate(instruction(value), "invariant.load", self.context.metadata_node(&[]))?;
        } else if access.alias == Alias::LENGTH && access.storage == Storage::I32 {
            let not_negative = self.context.metadata_node(&[self.i32(0).into(), self.i32(1 << 31).into()]);
            self.annotate(instruction(value), "range", not_negative)?;
        }
        Ok(match access.storage {
            Storage::I8 | Storage::I16 => self.builder.build_cast(Opcode::SExt, value, self.ty(ty), "")?,
            Storage::U8 | Storage::U16 => self.builder.build_cast(Opcode::ZExt, value, self.ty(ty), "")?,
            _ => value,
        })
    }

    pub(super) fn store(
        &mut self,
        access: Access,
        address: PointerValue<'c>,
        mut value: BasicValueEnum<'c>,
    ) -> Result<()> {
        if access.storage.shift() < Storage::I32.shift() {
            value = self.builder.build_cast(Opcode::Trunc, value, self.memory_type(access.storage)?, "")?;
        }
        self.describe(self.builder.build_store(address, value)?, access)
    }

    pub(super) fn update(
        &self,
        update: Update,
        access: Access,
        address: PointerValue<'c>,
        operand: BasicValueEnum<'c>,
    ) -> Result<BasicValueEnum<'c>> {
        let op = match update {
            Update::Exchange => AtomicRMWBinOp::Xchg,
            Update::Add => AtomicRMWBinOp::Add,
        };
        Ok(self.builder.build_atomicrmw(op, address, operand.into_int_value(), atomic(access.ordering))?.into())
    }

    pub(super) fn compare_exchange(
        &self,
        access: Access,
        address: PointerValue<'c>,
        expected: BasicValueEnum<'c>,
        new: BasicValueEnum<'c>,
    ) -> Result<BasicValueEnum<'c>> {
        let on_failure = if access.ordering == Ordering::Release { Ordering::Relaxed } else { access.ordering };
        let pair = self.builder.build_cmpxchg(address, expected, new, atomic(access.ordering), atomic(on_failure))?;
        Ok(self.builder.build_extract_value(pair, 0, "")?)
    }

    pub(super) fn fence(&self, ordering: Ordering) -> Result<()> {
        let only_for_compiler = matches!(ordering, Ordering::Plain | Ordering::Relaxed);
        let ordering = atomic(if only_for_compiler { Ordering::SeqCst } else { ordering });
        Ok(self.builder.build_fence(ordering, only_for_compiler, "").map(drop)?)
    }

    /// Gives a load or store its alignment, ordering and alias class.
    fn describe(&mut self, instruction: InstructionValue<'c>, access: Access) -> Result<()> {
        let may_be_unaligned = access.alias == Alias::ANY && access.ordering == Ordering::Plain;
        instruction.set_alignment(if may_be_unaligned { 1 } else { 1 << access.storage.shift() })?;
        if access.ordering != Ordering::Plain {
            instruction.set_atomic_ordering(atomic(access.ordering))?;
        }
        if access.alias == Alias::ANY {
            return Ok(());
        }
        let tag = self.alias_tags.get(&access.alias).copied().unwrap_or_else(|| {
            let (context, zero) = (self.context, self.i64(0).into());
            let root = context.metadata_node(&[self.text("memory")]);
            let class = context.metadata_node(&[self.text(&access.alias.0.to_string()), root.into(), zero]);
            context.metadata_node(&[class.into(), class.into(), zero])
        });
        self.alias_tags.insert(access.alias, tag);
        self.annotate(instruction, "tbaa", tag)
    }

    fn memory_type(&self, storage: Storage) -> Result<BasicTypeEnum<'c>> {
        match storage {
            Storage::I8 | Storage::U8 => Ok(self.context.i8_type().into()),
            Storage::I16 | Storage::U16 => Ok(self.context.i16_type().into()),
            Storage::Reference => Err(Error::NotLowered("an access to a compressed reference".into())),
            _ => Ok(self.ty(storage.value_type())),
        }
    }
}
