//! Calls that the JDK links at run time, and the primitives that its method handles are made of.

use std::mem::offset_of;

use jaot_abi::call::{Helper, LinkedCall, METHOD_ENTRY_OFFSET, leaf};
use jaot_abi::class::vtable_offset;
use jaot_classfile::{MethodDescriptor, reference_kind};
use jaot_ir::{
    Access, Alias, Binary, BlockId, Builder, Condition, Edge, Effects, JavaOp, Named, Op, Ordering, Storage, Type,
    Value, World,
};
use jaot_vm::{Field, KnownField, Method, Object, Polymorphic};

use super::{ILL_TYPED, Parser, Step};

use crate::ids::{Id, type_of};

static FORM: KnownField<Option<Object>> = KnownField::new("java/lang/invoke/MethodHandle", "form");
static VM_ENTRY: KnownField<Option<Object>> = KnownField::new("java/lang/invoke/LambdaForm", "vmentry");
static VM_TARGET: KnownField<i32> = KnownField::new("java/lang/invoke/MemberName", "vmTarget");
static TYPE: KnownField<Option<Object>> = KnownField::new("java/lang/invoke/MethodHandle", "type");
static MEMBER: KnownField<Option<Object>> = KnownField::new("java/lang/invoke/DirectMethodHandle", "member");
static HOLDER: KnownField<Option<Object>> = KnownField::new("java/lang/invoke/MemberName", "clazz");
static FLAGS: KnownField<i32> = KnownField::new("java/lang/invoke/MemberName", "flags");
/// Where a `MemberName`'s flags have its kind.
const REFERENCE_KIND_SHIFT: u32 = 24;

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
            Polymorphic::Linked => return self.call_handle(signature, args),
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
            // Either kind may name a method that only an interface declares, and that has no virtual index.
            (Polymorphic::LinkToVirtual | Polymorphic::LinkToInterface, Some(receiver)) => {
                let (done, entry) = builder.merge_block(Type::I64);
                let (class, by_interface) = (builder.class_of(receiver), builder.new_block());
                let index = builder.load_metadata(metadata(Storage::I32, offset_of!(Method, vtable_index)), method);
                let has_index = builder.compare_with(Condition::Ne, index, Method::NOT_VIRTUAL.into());
                builder.require(has_index, by_interface);
                let bytes = builder.binary_with(Binary::Shl, index, 3);
                let above = builder.binary(Binary::Sub, class, bytes);
                let in_table =
                    builder.load_metadata(Access::plain(Storage::I64, vtable_offset(0) as i32, Alias::METADATA), above);
                builder.jump(done, &[in_table]);

                builder.block = by_interface;
                let probe = self.context.symbol_of(Named::External(leaf::PROBE_INTERFACE));
                let args = [builder.pointer(class), builder.pointer(method)];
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

    /// The `Entry` and the appendix of the current instruction, which is linked if need be.
    fn link(&mut self) -> Step<(Value, Value)> {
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
        Ok((entry, self.builder.load_metadata(Access::plain(Storage::Reference, 0, Alias::ANY), slot)))
    }

    pub(super) fn call_linked(&mut self, signature: MethodDescriptor, mut args: Vec<Value>) -> Step<Value> {
        let (entry, appendix) = self.link()?;
        args.push(appendix);
        self.call_entry(entry, signature, &args)
    }

    /// `invoke` and `invokeExact`, whose appendix is the call's `MethodType`. A direct handle of just that type has its
    /// method called here, since the JDK's way leads through classes that it generates, which are interpreted.
    fn call_handle(&mut self, signature: MethodDescriptor, args: Vec<Value>) -> Step {
        let (ty, handle) = (type_of(signature.result_kind()), args[0]);
        let (linked_entry, appendix) = self.link()?;
        let (general, done) = (self.builder.new_block(), self.builder.new_block());
        let result = (ty != Type::Void).then(|| self.builder.graph.add_param(done, ty));
        let (class, direct) = (self.builder.class_of(handle), self.builder.class(MEMBER.field().holder().id()));
        let (is_direct, own_type) =
            (self.builder.compare(Condition::Eq, class, direct), self.read(TYPE.field(), handle));
        self.builder.require(is_direct, general);
        let has_type = self.builder.compare(Condition::Eq, own_type, appendix);
        self.builder.require(has_type, general);
        let member = self.read(MEMBER.field(), handle);
        let (call, entry) = self.builder.merge_block(Type::I64);
        self.select_direct(member, args.get(1).copied(), call, general)?;
        self.builder.block = call;
        let value = self.call_entry(entry, signature, &args[1..])?;
        self.builder.jump(done, result.map(|_| value).as_slice());

        self.builder.block = general;
        let value = self.call_entry(linked_entry, signature, &[&args[..], &[appendix]].concat())?;
        self.builder.enter(done, result.map(|_| value).as_slice());
        result.into_iter().for_each(|result| self.push(result));
        Ok(())
    }

    /// Passes `call` the `Entry` of an instance method, or of a static one whose class is initialised.
    fn select_direct(&mut self, member: Value, first: Option<Value>, call: BlockId, general: BlockId) -> Step {
        let flags = self.read(FLAGS.field(), member);
        let kind = self.builder.binary_with(Binary::And, flags, 0xf << REFERENCE_KIND_SHIFT);
        let is = |builder: &mut Builder, wanted: u8| {
            builder.compare_with(Condition::Eq, kind, i64::from(wanted) << REFERENCE_KIND_SHIFT)
        };
        if let Some(receiver) = first.filter(|&first| self.builder.ty(first) == Type::Ref) {
            for (wanted, link) in [
                (reference_kind::INVOKE_VIRTUAL, Polymorphic::LinkToVirtual),
                (reference_kind::INVOKE_SPECIAL, Polymorphic::LinkToSpecial),
            ] {
                let (is_wanted, other) = (is(&mut self.builder, wanted), self.builder.new_block());
                self.builder.require(is_wanted, other);
                let is_present = self.builder.compare_with(Condition::Ne, receiver, 0);
                self.builder.require(is_present, general);
                let entry = self.entry_of(member, link, Some(receiver))?;
                self.builder.jump(call, &[entry]);
                self.builder.block = other;
            }
        }
        let is_static = is(&mut self.builder, reference_kind::INVOKE_STATIC);
        self.builder.require(is_static, general);
        let mirror = self.read(HOLDER.field(), member);
        let class = self.builder.emit(JavaOp::Mirrored, Type::I32, &[mirror]);
        let is_ready = self.builder.is_initialized(class);
        self.builder.require(is_ready, general);
        let entry = self.entry_of(member, Polymorphic::LinkToStatic, None)?;
        self.builder.jump(call, &[entry]);
        Ok(())
    }
}
