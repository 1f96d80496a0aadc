//! Calls that the JDK links at run time, and the primitives that its method handles are made of.

use std::mem::offset_of;

use jaot_abi::call::{Helper, LinkedCall, METHOD_ENTRY_OFFSET, leaf};
use jaot_classfile::MethodDescriptor;
use jaot_ir::{
    Access, Alias, Binary, Condition, Edge, Effects, JavaOp, Named, Op, Ordering, Storage, Type, Value, World,
};
use jaot_vm::{Field, KnownField, Method, Object, Polymorphic};

use super::{ILL_TYPED, Parser, Step};

use crate::ids::{Id, type_of};

static FORM: KnownField<Option<Object>> = KnownField::new("java/lang/invoke/MethodHandle", "form");
static VM_ENTRY: KnownField<Option<Object>> = KnownField::new("java/lang/invoke/LambdaForm", "vmentry");
static VM_TARGET: KnownField<i32> = KnownField::new("java/lang/invoke/MemberName", "vmTarget");

fn metadata(storage: Storage, offset: usize) -> Access {
    Access::plain(storage, offset as i32, Alias::METADATA)
}

impl Parser<'_> {
    pub(super) fn invoke_polymorphic(
        &mut self,
        kind: Polymorphic,
        method: &'static Method,
        signature: MethodDescriptor,
    ) -> Step {
        let mut args = self.pop_arguments(signature, !method.is_static())?;
        let result = match kind {
            Polymorphic::Linked if method.holder().name() == "java/lang/invoke/VarHandle" => {
                return self.access_variable(method, signature, args);
            }
            Polymorphic::Linked => self.call_linked(signature, args)?,
            Polymorphic::InvokeBasic => {
                let form = self.read(FORM.field(), args[0]);
                let member = self.read(VM_ENTRY.field(), form);
                self.null_check(member)?;
                let entry = self.entry_of(member, kind, None)?;
                self.call_entry(entry, signature, &args)?
            }
            _ => {
                let member = args.pop().ok_or(ILL_TYPED)?;
                let receiver = args.first().copied().filter(|_| kind != Polymorphic::LinkToStatic);
                receiver.into_iter().try_for_each(|receiver| self.null_check(receiver))?;
                let entry = self.entry_of(member, kind, receiver)?;
                self.call_entry(entry, signature, &args)?
            }
        };
        self.push(result);
        Ok(())
    }

    pub(super) fn read(&mut self, field: &Field, object: Value) -> Value {
        self.builder.emit(JavaOp::GetField(field.id()), type_of(field.kind), &[object])
    }

    fn call_entry(&mut self, entry: Value, signature: MethodDescriptor, args: &[Value]) -> Step<Value> {
        Ok(self.with_handler(|builder| builder.call_entry(entry, type_of(signature.result_kind()), args))?)
    }

    /// The `Entry` that a `MemberName` stands for.
    fn entry_of(&mut self, member: Value, kind: Polymorphic, receiver: Option<Value>) -> Step<Value> {
        let method = self.read(VM_TARGET.field(), member);
        let builder = &mut self.builder;
        Ok(match (kind, receiver) {
            (Polymorphic::LinkToVirtual, Some(receiver)) => {
                let (class, index) = (
                    builder.class_of(receiver),
                    builder.load_metadata(metadata(Storage::I32, offset_of!(Method, vtable_index)), method),
                );
                let bytes = builder.binary_with(Binary::Shl, index, 3);
                let above = builder.binary(Binary::Sub, class, bytes);
                builder.load_metadata(
                    Access::plain(Storage::I64, jaot_abi::class::vtable_offset(0) as i32, Alias::METADATA),
                    above,
                )
            }
            (Polymorphic::LinkToInterface, Some(receiver)) => {
                let probe = self.context.symbol_of(Named::External(leaf::PROBE_INTERFACE));
                let class = builder.class_of(receiver);
                let args = [builder.pointer(class), builder.pointer(method)];
                let (done, entry) = builder.merge_block(Type::I64);
                let probed = builder.emit(Op::CallLeaf(probe, Effects::Reads), Type::I64, &args);
                let is_known = builder.compare_with(Condition::Ne, probed, 0);
                builder.leave_if(is_known, Edge::new(done, &[probed]));
                let selected = self.with_handler(|it| {
                    it.call_helper(Helper::SelectInterfaceMethod, Type::I64, &[receiver, args[1]])
                })?;
                self.builder.enter(done, &[selected]);
                entry
            }
            _ => builder.load_metadata(metadata(Storage::I64, METHOD_ENTRY_OFFSET), method),
        })
    }

    pub(super) fn call_linked(&mut self, signature: MethodDescriptor, mut args: Vec<Value>) -> Step<Value> {
        let site = self
            .builder
            .graph
            .floating(Op::Address(self.context.call_site_symbol(self.method, self.offset)), Type::Ptr);
        let entry = Access { ordering: Ordering::Acquire, ..metadata(Storage::I64, offset_of!(LinkedCall, entry)) };
        let link_args = [self.own_address(), self.builder.int(self.offset as i32)];
        let first_look = self.builder.load(entry, &[site]);
        let is_linked = self.builder.compare_with(Condition::Ne, first_look, 0);
        self.with_handler(|builder| {
            builder.unless(is_linked, |it| _ = it.call_helper(Helper::LinkCall, Type::Void, &link_args))
        })?;
        let entry = self.builder.load(entry, &[site]);
        let slot = self.builder.load(metadata(Storage::I32, offset_of!(LinkedCall, appendix)), &[site]);
        args.push(self.builder.load_metadata(Access::plain(Storage::Reference, 0, Alias::ANY), slot));
        self.call_entry(entry, signature, &args)
    }
}
