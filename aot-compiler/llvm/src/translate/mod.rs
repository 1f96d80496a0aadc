//! Lowered IR to LLVM IR, block for block.
//!
//! The collector moves whatever no frame names, so LLVM must never be told that an object's memory is constant,
//! dereferenceable or not aliased, nor that a call which may collect leaves any memory alone.

mod arithmetic;
mod calls;
mod memory;

use inkwell::AddressSpace;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::basic_block::BasicBlock;
use inkwell::builder::Builder;
use inkwell::context::Context;
use inkwell::intrinsics::Intrinsic;
use inkwell::module::Module;
use inkwell::types::{BasicType, BasicTypeEnum, FunctionType, PointerType};
use inkwell::values::{
    BasicMetadataValueEnum, BasicValue, BasicValueEnum, FunctionValue, InstructionValue, IntValue, MetadataValue,
    PhiValue, PointerValue,
};
use jaot_abi::address::{CODE, METADATA};
use jaot_ir::{Alias, BlockId, Edge, Exit, Function, Lowered, Op, SymbolId, Type, Value};
use rustc_hash::FxHashMap;

pub use self::calls::{BundleItem, bundle_items};
use crate::{Error, Result, names, x86_64};

/// The weight of an edge to a block that is not cold, where an edge to a cold one has 1.
const LIKELY: u32 = 1 << 16;

/// Adds the functions to the module, each in sections of its own.
pub fn translate<'c>(
    context: &'c Context,
    module: &Module<'c>,
    functions: &[&Lowered],
) -> Result<Vec<FunctionValue<'c>>> {
    let builder = context.create_builder();
    // Never called: it only makes LLVM write the table of landing pads.
    let personality = module.add_function("personality", context.i32_type().fn_type(&[], true), None);
    let translate_one = |(index, &lowered): (usize, &&Lowered)| {
        let function = &lowered.function;
        let name = names::function(index);
        let parameters = function.params().iter().map(|&parameter| function[parameter].ty);
        let output = module.add_function(&name, function_type(context, parameters, function.result), None);
        output.as_global_value().set_comdat(module.get_or_insert_comdat(&name));
        output.set_gc("statepoint-example");
        for attribute in [
            // Unsafe addresses memory outside the heap from a null base.
            attribute(context, "null_pointer_is_valid", 0),
            attribute(context, "uwtable", 1),
            // The frame table knows only frames of a fixed size.
            context.create_string_attribute("no-realign-stack", ""),
        ] {
            output.add_attribute(AttributeLoc::Function, attribute);
        }
        let mut translator = Translator {
            context,
            module,
            builder: &builder,
            personality,
            lowered,
            function,
            blocks: function.blocks.iter().map(|_| context.append_basic_block(output, "")).collect(),
            values: vec![None; function.nodes.len()],
            data: vec![None; lowered.symbols.len()],
            callees: FxHashMap::default(),
            alias_tags: FxHashMap::default(),
        };
        translator.body(output).map(|()| output)
    };
    functions.iter().enumerate().map(translate_one).collect()
}

fn attribute(context: &Context, name: &str, value: u64) -> Attribute {
    context.create_enum_attribute(Attribute::get_named_enum_kind_id(name), value)
}

fn value_type(context: &Context, ty: Type) -> BasicTypeEnum<'_> {
    match ty {
        Type::Void => context.struct_type(&[], false).into(),
        Type::Bool => context.bool_type().into(),
        Type::I32 => context.i32_type().into(),
        Type::I64 => context.i64_type().into(),
        Type::F32 => context.f32_type().into(),
        Type::F64 => context.f64_type().into(),
        Type::Ref | Type::Ptr => context.ptr_type(AddressSpace::default()).into(),
    }
}

fn function_type(context: &Context, parameters: impl Iterator<Item = Type>, result: Type) -> FunctionType<'_> {
    let parameters: Vec<_> = parameters.map(|ty| value_type(context, ty).into()).collect();
    match result {
        Type::Void => context.void_type().fn_type(&parameters, false),
        _ => value_type(context, result).fn_type(&parameters, false),
    }
}

struct Translator<'a, 'c> {
    context: &'c Context,
    module: &'a Module<'c>,
    builder: &'a Builder<'c>,
    personality: FunctionValue<'c>,
    lowered: &'a Lowered,
    function: &'a Function,
    blocks: Vec<BasicBlock<'c>>,
    values: Vec<Option<BasicValueEnum<'c>>>,
    /// The global of each data symbol.
    data: Vec<Option<PointerValue<'c>>>,
    callees: FxHashMap<(String, llvm_sys::prelude::LLVMTypeRef), FunctionValue<'c>>,
    alias_tags: FxHashMap<Alias, MetadataValue<'c>>,
}

impl<'c> Translator<'_, 'c> {
    fn body(&mut self, output: FunctionValue<'c>) -> Result<()> {
        let function = self.function;
        for (parameter, value) in function.params().iter().zip(output.get_param_iter()) {
            self.values[parameter.index()] = Some(value);
        }
        let mut is_landing = vec![false; function.blocks.len()];
        for block in function.blocks.iter().filter(|block| block.exit == Exit::Try) {
            is_landing[block.edges[1].target.index()] = true;
        }
        for block in function.block_ids().skip(1) {
            self.builder.position_at_end(self.blocks[block.index()]);
            for &parameter in &function[block].params {
                let phi = self.builder.build_phi(self.ty(function[parameter].ty), "")?;
                self.values[parameter.index()] = Some(phi.as_basic_value());
            }
            if is_landing[block.index()] {
                output.set_personality_function(self.personality);
                self.landing_pad();
            }
        }
        function.block_ids().try_for_each(|block| self.block(block))
    }

    fn block(&mut self, id: BlockId) -> Result<()> {
        let block = &self.function[id];
        self.builder.position_at_end(self.blocks[id.index()]);
        for (index, &inst) in block.insts.iter().enumerate() {
            let is_tried = block.exit == Exit::Try && index + 1 == block.insts.len();
            self.values[inst.index()] = self.instruction(inst, is_tried.then_some(&block.edges))?;
        }
        for edge in &block.edges {
            for (&parameter, &argument) in self.function[edge.target].params.iter().zip(&edge.args) {
                let phi = self.value(parameter)?.as_instruction_value().and_then(|phi| PhiValue::try_from(phi).ok());
                let phi = phi.ok_or_else(|| Error::NotLowered(format!("{id:?} jumps to the entry")))?;
                phi.add_incoming(&[(&self.value(argument)?, self.blocks[id.index()])]);
            }
        }
        match block.exit {
            Exit::Jump => _ = self.builder.build_unconditional_branch(self.target(&block.edges[0]))?,
            Exit::Branch(condition) => {
                let condition = self.int(condition)?;
                let [yes, no] = [0, 1].map(|index| self.target(&block.edges[index]));
                self.weigh(self.builder.build_conditional_branch(condition, yes, no)?, block.edges.iter())?;
            }
            Exit::Switch(value, ref keys) => {
                let value = self.int(value)?;
                let (edges, default) = (&block.edges[..keys.len()], &block.edges[keys.len()]);
                let cases = keys.iter().zip(edges).map(|(&key, edge)| (self.i32(key as u32), self.target(edge)));
                let switch = self.builder.build_switch(value, self.target(default), &cases.collect::<Vec<_>>())?;
                self.weigh(switch, [default].into_iter().chain(edges))?;
            }
            // The call was the terminator.
            Exit::Try => {}
            Exit::Return(None) => _ = self.builder.build_return(None)?,
            Exit::Return(Some(value)) => {
                let value = self.value(value)?;
                self.builder.build_return(Some(&value))?;
            }
            Exit::Unreachable => _ = self.builder.build_unreachable()?,
        }
        Ok(())
    }

    fn instruction(&mut self, inst: Value, tried: Option<&[Edge]>) -> Result<Option<BasicValueEnum<'c>>> {
        let node = &self.function[inst];
        let args = node.args.iter().map(|&argument| self.value(argument)).collect::<Result<Vec<_>>>()?;
        let builder = self.builder;
        Ok(match node.op {
            Op::Const(_) | Op::Address(_) => Some(self.value(inst)?),
            Op::Unary(op) => Some(self.unary(op, args[0])?),
            Op::Binary(op) => Some(self.binary(op, args[0], args[1])?),
            Op::Compare(condition) => Some(self.compare(condition, args[0], args[1])?.into()),
            Op::Convert(conversion) => Some(self.convert(conversion, args[0], self.ty(node.ty))?),
            Op::Select => Some(builder.build_select(args[0].into_int_value(), args[1], args[2], "")?),
            Op::FusedMultiplyAdd => Some(self.overloaded("llvm.fma", &args)?),
            Op::Load(access) => Some(self.load(access, self.address(access, &args)?, node.ty, false)?),
            Op::Store(access) => self.store(access, self.address(access, &args[1..])?, args[0]).map(|()| None)?,
            Op::Atomic(update, access) => {
                Some(self.update(update, access, self.address(access, &args[1..])?, args[0])?)
            }
            Op::CompareExchange(access) => {
                Some(self.compare_exchange(access, self.address(access, &args[2..])?, args[0], args[1])?)
            }
            Op::Fence(ordering) => self.fence(ordering).map(|()| None)?,
            Op::LoadThread(access) => Some(self.load(access, self.thread_address(access), node.ty, true)?),
            Op::StoreThread(access) => self.store(access, self.thread_address(access), args[0]).map(|()| None)?,
            Op::StackPointer => {
                let register = self.context.metadata_node(&[self.text(x86_64::STACK_POINTER)]);
                self.intrinsic("llvm.read_register", &[self.ty(Type::I64)], &[register.into()])?
            }
            Op::MoveBytes => {
                let [destination, source] = [0, 1].map(|index| args[index].into_pointer_value());
                builder.build_memmove(destination, 1, source, 1, args[2].into_int_value()).map(|_| None)?
            }
            Op::FillBytes => {
                let byte = builder.build_int_truncate(args[1].into_int_value(), self.context.i8_type(), "")?;
                builder.build_memset(args[0].into_pointer_value(), 1, byte, args[2].into_int_value()).map(|_| None)?
            }
            Op::SpinHint => self.intrinsic(x86_64::SPIN_HINT, &[], &[])?,
            Op::CallLeaf(symbol, effects) => self.call_leaf(symbol, effects, node, &args)?,
            Op::Call(callee, site) => self.call(callee, site, node, args, tried)?,
            Op::Param | Op::Java(_) => return Err(Error::NotLowered(format!("{inst:?} is {:?}", node.op))),
        })
    }

    fn value(&mut self, value: Value) -> Result<BasicValueEnum<'c>> {
        if let Some(known) = self.values[value.index()] {
            return Ok(known);
        }
        let node = &self.function[value];
        let ty = self.ty(node.ty);
        // The builder folds these casts, so they belong to no block.
        let constant = match (node.op, ty) {
            (Op::Const(bits), BasicTypeEnum::IntType(ty)) => {
                ty.const_int(bits & u64::MAX >> (64 - ty.get_bit_width()), false).into()
            }
            (Op::Const(bits), BasicTypeEnum::PointerType(ty)) => self.i64(bits).const_to_pointer(ty).into(),
            (Op::Const(bits), _) if node.ty == Type::F32 => {
                self.builder.build_bit_cast(self.i32(bits as u32), ty, "")?
            }
            (Op::Const(bits), _) => self.builder.build_bit_cast(self.i64(bits), ty, "")?,
            (Op::Address(symbol), BasicTypeEnum::IntType(ty)) => self.data_symbol(symbol).const_to_int(ty).into(),
            (Op::Address(symbol), _) => self.data_symbol(symbol).into(),
            _ => return Err(Error::NotLowered(format!("{value:?} is used before it is defined"))),
        };
        self.values[value.index()] = Some(constant);
        Ok(constant)
    }

    fn int(&mut self, value: Value) -> Result<IntValue<'c>> {
        Ok(self.value(value)?.into_int_value())
    }

    fn data_symbol(&mut self, symbol: SymbolId) -> PointerValue<'c> {
        if let Some(global) = self.data[symbol.index()] {
            return global;
        }
        // With an empty type, LLVM assumes nothing about the size, nor that the addresses of two globals differ.
        let global = self.module.add_global(self.context.i8_type().array_type(0), None, &names::symbol(symbol));
        // The range lets an instruction take the address as a 32-bit immediate.
        let range = self.context.metadata_node(&[CODE.start, METADATA.end].map(|bound| self.i64(bound as u64).into()));
        global.set_metadata(range, self.context.get_kind_id("absolute_symbol"));
        *self.data[symbol.index()].insert(global.as_pointer_value())
    }

    fn target(&self, edge: &Edge) -> BasicBlock<'c> {
        self.blocks[edge.target.index()]
    }

    fn weigh<'e>(&self, exit: InstructionValue<'c>, edges: impl Iterator<Item = &'e Edge>) -> Result<()> {
        let cold: Vec<_> = edges.map(|edge| self.function[edge.target].cold).collect();
        if cold.contains(&true) && cold.contains(&false) {
            let weights = cold.iter().map(|&cold| self.i32(if cold { 1 } else { LIKELY }).into());
            let operands: Vec<_> = [self.text("branch_weights")].into_iter().chain(weights).collect();
            self.annotate(exit, "prof", self.context.metadata_node(&operands))?;
        }
        Ok(())
    }

    fn annotate(&self, instruction: InstructionValue<'c>, kind: &str, node: MetadataValue<'c>) -> Result<()> {
        Ok(instruction.set_metadata(node, self.context.get_kind_id(kind))?)
    }

    fn intrinsic(
        &self,
        name: &str,
        types: &[BasicTypeEnum<'c>],
        args: &[BasicMetadataValueEnum<'c>],
    ) -> Result<Option<BasicValueEnum<'c>>> {
        let declaration = Intrinsic::find(name).and_then(|intrinsic| intrinsic.get_declaration(self.module, types));
        let declaration = declaration.ok_or_else(|| Error::Llvm(format!("there is no {name}")))?;
        Ok(self.builder.build_call(declaration, args, "")?.try_as_basic_value().basic())
    }

    fn ty(&self, ty: Type) -> BasicTypeEnum<'c> {
        value_type(self.context, ty)
    }

    fn pointer_type(&self) -> PointerType<'c> {
        self.context.ptr_type(AddressSpace::default())
    }

    fn i32(&self, value: u32) -> IntValue<'c> {
        self.context.i32_type().const_int(value.into(), false)
    }

    fn i64(&self, value: u64) -> IntValue<'c> {
        self.context.i64_type().const_int(value, false)
    }

    fn text(&self, text: &str) -> BasicMetadataValueEnum<'c> {
        self.context.metadata_string(text).into()
    }
}
