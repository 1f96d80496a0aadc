//! Calls that the JDK links at run time, and the primitives that its method handles are made of.

use std::mem::offset_of;

use jaot_abi::call::{Helper, LinkedCall, METHOD_ENTRY_OFFSET, leaf};
use jaot_classfile::{Kind, MethodDescriptor};
use jaot_ir::{
    Access, Alias, Binary, Condition, Dispatch, Edge, Effects, JavaOp, Named, Op, Ordering, Storage, Type, Value, World,
};
use jaot_vm::{Field, KnownField, Method, Object, Polymorphic};

use super::{ILL_TYPED, Parser, Step};
use crate::constants::Provenance;
use crate::ids::{Id, type_of};

static FORM: KnownField<Option<Object>> = KnownField::new("java/lang/invoke/MethodHandle", "form");
static VM_ENTRY: KnownField<Option<Object>> = KnownField::new("java/lang/invoke/LambdaForm", "vmentry");
static VM_TARGET: KnownField<i32> = KnownField::new("java/lang/invoke/MemberName", "vmTarget");
static IS_EXACT: KnownField<bool> = KnownField::new("java/lang/invoke/VarHandle", "exact");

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
            Polymorphic::Linked => match self.access_constant_handle(method, signature, &args)? {
                Some(_) if signature.result_kind() == Kind::Void => return Ok(()),
                Some(result) => result,
                None => self.call_linked(signature, args)?,
            },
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

    fn read(&mut self, field: &Field, object: Value) -> Value {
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

    /// A `VarHandle`'s class has a static method for each access mode, which checks its own arguments. If the handle is
    /// a constant and the types need no conversion, this calls that method.
    fn access_constant_handle(
        &mut self,
        mode: &Method,
        signature: MethodDescriptor,
        args: &[Value],
    ) -> Step<Option<Value>> {
        let Op::Java(JavaOp::Object(handle)) = self.builder.graph[args[0]].op else { return Ok(None) };
        let is_plain = |&handle: &Object| handle.is_instance_of(IS_EXACT.field().holder()) && !IS_EXACT.get(handle);
        let Some(handle) = Provenance::of(handle).object().filter(is_plain) else { return Ok(None) };
        let result = signature.result_kind();
        let fits = |method: &&Method| {
            method.is_static()
                && method.name() == mode.name()
                && method.argument_kinds().skip(1).eq(signature.parameter_kinds())
                && method.signature().parameters().skip(1).all(|it| it.len() == 1 || it == "Ljava/lang/Object;")
                && (result == Kind::Void || result == method.result)
        };
        let target = handle.class().lineage().flat_map(|class| class.methods()).find(fits);
        let (Some(target), Ok(wanted)) = (target, self.method.holder().loader().load_type(signature.result)) else {
            return Ok(None);
        };
        let value = self.call(target, Dispatch::Direct, args)?;
        if result == Kind::Reference {
            self.cast(value, wanted)?;
        }
        Ok(Some(value))
    }
}
