//! Calls. One that may collect carries a `deopt` bundle, whose operands LLVM lists in the stack map.

use inkwell::attributes::AttributeLoc;
use inkwell::types::{AsTypeRef, FunctionType};
use inkwell::values::{AnyValueEnum, AsValueRef, BasicValueEnum, CallSiteValue, FunctionValue, OperandBundle};
use jaot_abi::call::Helper;
use jaot_ir::{Callee, Edge, Effects, Lowered, Node, Op, SiteId, SymbolId, Type, Value};
use llvm_sys::core::{
    LLVMBuildCallWithOperandBundles, LLVMBuildInvokeWithOperandBundles, LLVMBuildLandingPad, LLVMSetCleanup,
    LLVMTokenTypeInContext,
};

use super::{Translator, attribute, function_type};
use crate::{Result, names};

/// The value of the attribute `memory(read)`, which has two bits for each of six kinds of location.
const READS_ALL_MEMORY: u64 = 0b01_01_01_01_01_01;

/// What an operand of a bundle is. Scopes are numbered as in the site.
#[derive(Clone, Copy)]
pub enum BundleItem {
    Root,
    Slot { scope: usize, slot: u32 },
    Locked { scope: usize },
}

/// The operands of a site's bundle after the first. The first is the site's number: as it is a constant that differs
/// from call to call, LLVM can duplicate a call but never merge two.
pub fn bundle_items(lowered: &Lowered, site: SiteId) -> impl Iterator<Item = (BundleItem, Value)> {
    let site = lowered.site(site);
    let roots = site.roots.iter().filter(|&&root| !matches!(lowered.function[root].op, Op::Const(_) | Op::Address(_)));
    let state = site.scopes.iter().enumerate().flat_map(|(scope, state)| {
        let slots = state.slots.iter().map(move |&(slot, value)| (BundleItem::Slot { scope, slot }, value));
        slots.chain(state.locked.map(|object| (BundleItem::Locked { scope }, object)))
    });
    roots.map(|&root| (BundleItem::Root, root)).chain(state)
}

impl<'c> Translator<'_, 'c> {
    pub(super) fn call_leaf(
        &mut self,
        symbol: SymbolId,
        effects: Effects,
        node: &Node,
        args: &[BasicValueEnum<'c>],
    ) -> Result<Option<BasicValueEnum<'c>>> {
        let ty = function_type(self.context, node.args.iter().map(|&argument| self.function[argument].ty), node.ty);
        let args: Vec<_> = args.iter().map(|&argument| argument.into()).collect();
        let call = self.builder.build_call(self.declare(names::symbol(symbol), ty), &args, "")?;
        let add = |name, value| call.add_attribute(AttributeLoc::Function, attribute(self.context, name, value));
        add("nounwind", 0);
        add("willreturn", 0);
        match effects {
            Effects::None => add("memory", 0),
            Effects::Reads => add("memory", READS_ALL_MEMORY),
            Effects::Writes => {}
        }
        Ok(call.try_as_basic_value().basic())
    }

    /// With the edges of a `Try`, the call ends its block.
    pub(super) fn call(
        &mut self,
        callee: Callee,
        site: SiteId,
        node: &Node,
        mut args: Vec<BasicValueEnum<'c>>,
        tried: Option<&[Edge]>,
    ) -> Result<Option<BasicValueEnum<'c>>> {
        let builder = self.builder;
        let mut types: Vec<_> = node.args.iter().map(|&argument| self.function[argument].ty).collect();
        if callee == Callee::Entry {
            types[0] = Type::Ptr;
        }
        let ty = function_type(self.context, types.into_iter(), node.ty);
        let target = match callee {
            Callee::Direct(symbol) => self.declare(names::symbol(symbol), ty).as_value_ref(),
            Callee::Helper(helper) => self.declare(names::helper(helper), ty).as_value_ref(),
            Callee::Entry => {
                let entry = args[0].into_int_value();
                args[0] = builder.build_int_to_ptr(entry, self.pointer_type(), "")?.into();
                let code = builder.build_and(entry, self.i64(u32::MAX.into()), "")?;
                builder.build_int_to_ptr(code, self.pointer_type(), "")?.as_value_ref()
            }
        };

        let mut operands: Vec<AnyValueEnum<'c>> = vec![self.i32(site.0).into()];
        for (_, value) in bundle_items(self.lowered, site) {
            operands.push(match self.function[value].ty {
                Type::Bool => builder.build_int_z_extend(self.int(value)?, self.context.i32_type(), "")?.into(),
                _ => self.value(value)?.into(),
            });
        }
        let bundle = OperandBundle::create("deopt", &operands);
        let mut args: Vec<_> = args.iter().map(AsValueRef::as_value_ref).collect();
        let (raw_builder, ty, count) = (builder.as_mut_ptr(), ty.as_type_ref(), args.len() as u32);
        let (args, bundles, name) = (args.as_mut_ptr(), &mut bundle.as_mut_ptr(), c"".as_ptr());
        // SAFETY: all of these belong to the live context, and `ty` was made from the arguments' types.
        let call = unsafe {
            CallSiteValue::new(match tried {
                None => LLVMBuildCallWithOperandBundles(raw_builder, ty, target, args, count, bundles, 1, name),
                Some(edges) => {
                    let [next, landing] = [0, 1].map(|index| self.target(&edges[index]).as_mut_ptr());
                    LLVMBuildInvokeWithOperandBundles(
                        raw_builder,
                        ty,
                        target,
                        args,
                        count,
                        next,
                        landing,
                        bundles,
                        1,
                        name,
                    )
                }
            })
        };
        match callee {
            // A `nest` argument travels in the static-chain register.
            Callee::Entry => call.add_attribute(AttributeLoc::Param(0), attribute(self.context, "nest", 0)),
            Callee::Helper(Helper::Deoptimize | Helper::CheckStack | Helper::Poll) => {
                call.add_attribute(AttributeLoc::Function, attribute(self.context, "cold", 0));
            }
            Callee::Direct(_) | Callee::Helper(_) => {}
        }
        Ok(call.try_as_basic_value().basic())
    }

    /// The exception is in the thread's state, so the pad's type is `token`, which takes no register.
    pub(super) fn landing_pad(&self) {
        // SAFETY: the builder is positioned in a block of the live context.
        unsafe {
            let token = LLVMTokenTypeInContext(self.context.raw());
            LLVMSetCleanup(
                LLVMBuildLandingPad(self.builder.as_mut_ptr(), token, std::ptr::null_mut(), 0, c"".as_ptr()),
                1,
            );
        }
    }

    fn declare(&mut self, name: String, ty: FunctionType<'c>) -> FunctionValue<'c> {
        let entry = self.callees.entry((name, ty.as_type_ref()));
        *entry.or_insert_with_key(|(name, _)| self.module.add_function(name, ty, None))
    }
}
