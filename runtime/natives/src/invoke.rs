//! `java.lang.invoke.MethodHandleNatives`: resolving a `MemberName` to a method or field.

use jaot_classfile::instruction::Invoke;
use jaot_classfile::reference_kind::{
    GET_FIELD, GET_STATIC, INVOKE_INTERFACE, INVOKE_SPECIAL, INVOKE_STATIC, INVOKE_VIRTUAL, PUT_FIELD, PUT_STATIC,
};
use jaot_classfile::write::ClassWriter;
use jaot_classfile::{Instruction, Kind, MethodDescriptor, Mutf8, access};
use jaot_vm::load::{Definition, Hidden, member_target, set_member_target};
use jaot_vm::native::Library;
use jaot_vm::{
    Array, Class, Field, KnownClass, KnownField, Loader, Method, Object, Result, Throw, known, natives, string, throw,
    traits,
};

use crate::member::{field_of, method_of};

type Reference = KnownField<Option<Object>>;

const MEMBER_NAME: &str = "java/lang/invoke/MemberName";
static CLASS: Reference = KnownField::new(MEMBER_NAME, "clazz");
static NAME: Reference = KnownField::new(MEMBER_NAME, "name");
static TYPE: Reference = KnownField::new(MEMBER_NAME, "type");
static FLAGS: KnownField<i32> = KnownField::new(MEMBER_NAME, "flags");
static TARGET: KnownField<i32> = KnownField::new(MEMBER_NAME, "vmTarget");
static RESULT_TYPE: Reference = KnownField::new("java/lang/invoke/MethodType", "rtype");
static PARAMETER_TYPES: Reference = KnownField::new("java/lang/invoke/MethodType", "ptypes");
static CALL_SITE_TARGET: Reference = KnownField::new("java/lang/invoke/CallSite", "target");
static REFLECTED_FIELD: KnownClass = KnownClass::new("java/lang/reflect/Field");

const IS_METHOD: i32 = 0x0001_0000;
const IS_CONSTRUCTOR: i32 = 0x0002_0000;
const IS_FIELD: i32 = 0x0004_0000;
const CALLER_SENSITIVE: i32 = 0x0010_0000;
const TRUSTED_FINAL: i32 = 0x0020_0000;
const HIDDEN_MEMBER: i32 = 0x0040_0000;
const REFERENCE_KIND_SHIFT: u32 = 24;

pub const NATIVES: Library = natives! {
    "java/lang/invoke/MethodHandleNatives" {
        "init" => init,
        "expand" => expand,
        "resolve" => |member, _caller: Option<Object>, _modes: i32, is_speculative: bool| match resolve(member) {
            Err(error) if is_speculative && error.is_instance_of(LINKAGE_ERROR.get()) => Ok(None),
            outcome => outcome.map(|()| Some(member)),
        },
        "objectFieldOffset" => |member| field_target(member).map(crate::memory::field_offset),
        "staticFieldOffset" => |member| field_target(member).map(crate::memory::field_offset),
        "staticFieldBase" => |member| field_target(member).map(Field::holder),
        "setCallSiteTargetNormal" => set_call_site_target,
        "setCallSiteTargetVolatile" => set_call_site_target,
    }
};

static LINKAGE_ERROR: KnownClass = KnownClass::new(throw::LINKAGE);

fn set_call_site_target(site: Object, target: Option<Object>) {
    CALL_SITE_TARGET.set(site, target);
    std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
}

fn field_target(member: Object) -> Result<&'static Field> {
    if FLAGS.get(member) & IS_FIELD == 0 || TARGET.get(member) == 0 {
        return Err(Throw::new(throw::INTERNAL, "not a resolved field"));
    }
    // SAFETY: `record_field` stored a field's address.
    Ok(unsafe { Field::at(TARGET.get(member) as u32) })
}

pub fn method_flags(method: &Method) -> i32 {
    i32::from(method.access)
        | if method.is_constructor() { IS_CONSTRUCTOR } else { IS_METHOD }
        | if method.has(traits::CALLER_SENSITIVE) { CALLER_SENSITIVE } else { 0 }
        | if method.has(traits::HIDDEN) { HIDDEN_MEMBER } else { 0 }
}

fn record(member: Object, class: &Class, flags: i32, kind: u8, target: u32) {
    CLASS.set(member, Some(class.mirror()));
    FLAGS.set(member, flags | i32::from(kind) << REFERENCE_KIND_SHIFT);
    set_member_target(member, target);
}

fn record_field(member: Object, field: &Field, is_setter: bool) {
    let kind =
        [[GET_FIELD, PUT_FIELD], [GET_STATIC, PUT_STATIC]][usize::from(field.is_static())][usize::from(is_setter)];
    let flags = i32::from(field.access) | IS_FIELD | if field.is_trusted_final() { TRUSTED_FINAL } else { 0 };
    record(member, field.holder(), flags, kind, field.address());
}

/// Records how a method that was reached by naming the class `named` is called.
fn record_method(member: Object, named: &Class, method: &Method, dispatches: bool) {
    let (kind, class) = match method.holder() {
        holder if method.is_static() => (INVOKE_STATIC, holder),
        holder if !dispatches || !method.is_overridable() => (INVOKE_SPECIAL, holder),
        holder if !holder.is_interface() => (INVOKE_VIRTUAL, holder),
        holder if named.is_interface() => (INVOKE_INTERFACE, holder),
        _ => (INVOKE_VIRTUAL, named),
    };
    record(member, class, method_flags(method), kind, method.address());
}

fn init(member: Object, reflected: Object) {
    if reflected.is_instance_of(REFLECTED_FIELD.get()) {
        return record_field(member, field_of(reflected), false);
    }
    // The JDK recognises a signature-polymorphic method by its being left unresolved.
    let method = method_of(reflected);
    if !method.is_signature_polymorphic() {
        record_method(member, method.holder(), method, true);
    }
}

fn expand(member: Object) -> Result<()> {
    let (name, descriptor) = match field_target(member) {
        _ if TARGET.get(member) == 0 => return Err(Throw::new(throw::INTERNAL, "nothing to expand")),
        Ok(field) => (field.name(), field.descriptor()),
        // SAFETY: a resolved member that is no field is a method.
        Err(_) => unsafe { (member_target(member).name(), member_target(member).descriptor()) },
    };
    if NAME.get(member).is_none() {
        NAME.set(member, Some(string::intern_mutf8(name)?));
    }
    if TYPE.get(member).is_none() {
        TYPE.set(member, Some(string::from_mutf8(descriptor)?));
    }
    Ok(())
}

/// The descriptor of a `Class`, a `MethodType` or a `String`.
fn descriptor_of(member_type: Object) -> Vec<u8> {
    let descriptor =
        |mirror: Option<Object>| mirror.map(|mirror| Class::of_mirror(mirror).descriptor()).unwrap_or_default();
    if member_type.class() == known::STRING.get() {
        string::to_mutf8(member_type)
    } else if member_type.class() == known::CLASS.get() {
        descriptor(Some(member_type))
    } else {
        let parameters = PARAMETER_TYPES.get(member_type).and_then(Array::cast).into_iter().flat_map(Array::iter);
        [
            b"(".to_vec(),
            parameters.flat_map(descriptor).collect(),
            b")".to_vec(),
            descriptor(RESULT_TYPE.get(member_type)),
        ]
        .concat()
    }
}

/// The JDK checks access itself, once it knows the member.
fn resolve(member: Object) -> Result<()> {
    if TARGET.get(member) != 0 {
        return Ok(());
    }
    let (Some(class), Some(name), Some(member_type)) = (CLASS.get(member), NAME.get(member), TYPE.get(member)) else {
        return Err(Throw::new(throw::ILLEGAL_ARGUMENT, "nothing to resolve"));
    };
    let (class, name, descriptor) = (Class::of_mirror(class), string::to_mutf8(name), descriptor_of(member_type));
    let (name, descriptor) = (Mutf8::from_bytes(&name), Mutf8::from_bytes(&descriptor));
    let kind = (FLAGS.get(member) >> REFERENCE_KIND_SHIFT) as u8 & 0xf;
    class.link()?;
    if FLAGS.get(member) & IS_FIELD != 0 {
        record_field(member, class.resolve_field(name, descriptor)?, kind >= PUT_FIELD);
        return Ok(());
    }
    let method = class.resolve_method(name, descriptor)?;
    if (kind == INVOKE_STATIC) != method.is_static() {
        let expected = if method.is_static() { "Expected instance not static" } else { "Expected static" };
        return Err(Throw::new(throw::INCOMPATIBLE_CLASS_CHANGE, format!("{expected} method '{method}'")));
    }
    record_method(member, class, method, kind != INVOKE_SPECIAL);
    if method.is_signature_polymorphic() {
        if name != "invokeBasic" && !name.starts_with(b"linkTo") {
            return Err(Throw::new(throw::NO_SUCH_METHOD, name));
        }
        set_member_target(member, polymorphic_caller(method, descriptor)?.address());
    }
    Ok(())
}

/// A static method that passes its arguments to a signature-polymorphic method, which has no code of its own.
fn polymorphic_caller(method: &Method, descriptor: &Mutf8) -> Result<&'static Method> {
    let (invoke, own_descriptor) = match method.is_static() {
        true => (Invoke::Static, descriptor.to_vec()),
        false => (Invoke::Virtual, [b"(Ljava/lang/invoke/MethodHandle;", &descriptor[1..]].concat()),
    };
    let own_descriptor = Mutf8::from_bytes(&own_descriptor);
    let signature = MethodDescriptor::parse(own_descriptor)?;
    let mut class =
        ClassWriter::new(access::FINAL | access::SYNTHETIC, "java/lang/invoke/MethodHandle$Caller", "java/lang/Object");
    class.method(access::STATIC, method.name(), own_descriptor, |code| {
        let mut slot = 0;
        for kind in signature.parameter_kinds().map(Kind::widened) {
            code.emit(Instruction::Load(kind, slot));
            slot += kind.slots();
        }
        code.invoke(invoke, method.holder().name(), method.name(), descriptor);
        code.emit(Instruction::Return(signature.result_kind().widened()));
    });
    let bytes = class.finish().ok_or_else(|| Throw::new(throw::INTERNAL, "too many parameters"))?;
    let class = Definition { hidden: Some(Hidden::default()), ..Definition::new(Loader::boot(), &bytes) }.define()?;
    class.initialize().map(|()| &class.methods()[0])
}
