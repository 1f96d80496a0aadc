//! The implicit methods of records (`ObjectMethods`).

use jaot_classfile::descriptor::class_name;
use jaot_classfile::instruction::{Arithmetic, Condition, Invoke};
use jaot_classfile::write::{Assembler, ClassWriter};
use jaot_classfile::{Instruction as I, Kind, MemberRef, Mutf8, access, reference_kind};

use crate::concat::concatenate;
use crate::site::Site;
use crate::{Caller, LINK_METHOD};

pub const FACTORY: &str = "java/lang/runtime/ObjectMethods";
pub const PARAMETERS: &str = "Ljava/lang/invoke/TypeDescriptor;Ljava/lang/Class;Ljava/lang/String;\
                              [Ljava/lang/invoke/MethodHandle;)Ljava/lang/Object;";

const OBJECTS: &str = "java/util/Objects";

pub fn generate(site: &mut Site<'_>) -> Option<ClassWriter> {
    let (record, names) = (site.class()?, site.string()?);
    let mut fields = Vec::new();
    while site.arguments.len() > 0 {
        let (reference_kind::GET_FIELD, field) = site.handle()? else { return None };
        (field.class == record).then(|| site.resolve_type(field.descriptor))?;
        fields.push(field);
    }
    let (receiver, _) = site.signature.parameters.split_first()?;
    (record == site.caller.name && receiver.starts_with(b"L") && class_name(receiver) == record).then_some(())?;
    let after_receiver = &site.signature.descriptor[1 + receiver.len()..];
    let mut class = site.start_class("$$Record");
    class.method(access::STATIC, LINK_METHOD, site.signature.descriptor, |code| {
        code.max_stack = 4;
        match (&**site.name, after_receiver) {
            (b"equals", b"Ljava/lang/Object;)Z") => equals(code, record, &fields),
            (b"hashCode", b")I") => hash_code(code, &fields),
            (b"toString", b")Ljava/lang/String;") => to_string(code, simple_name(&site.caller)?, names, &fields)?,
            _ => return None,
        }
        Some(())
    })?;
    Some(class)
}

fn load(code: &mut Assembler<'_>, slot: u16, field: &MemberRef<'_>) -> Kind {
    code.emit(I::Load(Kind::Reference, slot)).field(I::GetField, field.class, field.name, field.descriptor);
    Kind::of(field.descriptor)
}

fn equals(code: &mut Assembler<'_>, record: &Mutf8, fields: &[MemberRef<'_>]) {
    let [this, other] = [0, 1].map(|slot| I::Load(Kind::Reference, slot));
    let (equal, unequal) = (code.label(), code.label());
    let [unless_true, unless_zero] = [Condition::Eq, Condition::Ne].map(|it| I::IfZero(Kind::Int, it, unequal));
    code.emit(this).emit(other).emit(I::If(Kind::Reference, Condition::Eq, equal));
    code.emit(other).class(I::InstanceOf, record).emit(unless_true);
    code.emit(other).class(I::CheckCast, record).emit(I::Store(Kind::Reference, 1));
    // The JDK compares the last component first, which the components' own `equals` can observe.
    for field in fields.iter().rev() {
        load(code, 0, field);
        match load(code, 1, field) {
            Kind::Reference => code
                .invoke(Invoke::Static, OBJECTS, "equals", "(Ljava/lang/Object;Ljava/lang/Object;)Z")
                .emit(unless_true),
            kind @ (Kind::Float | Kind::Double) => code
                .invoke(Invoke::Static, kind.wrapper(), "compare", &*format!("({0}{0})I", field.descriptor))
                .emit(unless_zero),
            Kind::Long => code.emit(I::Compare { kind: Kind::Long, unordered: 0 }).emit(unless_zero),
            _ => code.emit(I::If(Kind::Int, Condition::Ne, unequal)),
        };
    }
    code.bind(equal).emit(I::Int(1)).emit(I::Return(Kind::Int));
    code.bind(unequal).emit(I::Int(0)).emit(I::Return(Kind::Int));
}

fn hash_code(code: &mut Assembler<'_>, fields: &[MemberRef<'_>]) {
    code.emit(I::Int(0));
    for field in fields {
        code.emit(I::Int(31)).emit(I::Arithmetic(Kind::Int, Arithmetic::Mul));
        match load(code, 0, field) {
            Kind::Byte | Kind::Char | Kind::Short | Kind::Int => &mut *code,
            Kind::Reference => code.invoke(Invoke::Static, OBJECTS, "hashCode", "(Ljava/lang/Object;)I"),
            kind => code.invoke(Invoke::Static, kind.wrapper(), "hashCode", &*format!("({})I", field.descriptor)),
        }
        .emit(I::Arithmetic(Kind::Int, Arithmetic::Add));
    }
    code.emit(I::Return(Kind::Int));
}

fn to_string(code: &mut Assembler<'_>, simple_name: &[u8], names: &Mutf8, fields: &[MemberRef<'_>]) -> Option<()> {
    // The JDK pastes the names into a concatenation recipe, where these two bytes are tags.
    simple_name.iter().chain(names.iter()).all(|byte| !matches!(byte, 1 | 2)).then_some(())?;
    if fields.is_empty() && names.is_empty() {
        code.string(Mutf8::from_bytes(&[simple_name, b"[]"].concat())).emit(I::Return(Kind::Reference));
        return Some(());
    }
    let names: Vec<_> = names.split(|&byte| byte == b';').collect();
    (names.len() == fields.len() && !names.contains(&&[][..])).then_some(())?;
    let mut texts = vec![[simple_name, b"[", names[0], b"="].concat()];
    texts.extend(names[1..].iter().map(|name| [b", ", *name, b"="].concat()));
    texts.push(b"]".to_vec());
    let mut values = Vec::new();
    for field in fields {
        let kind = load(code, 0, field);
        let slot = code.local(kind);
        code.emit(I::Store(kind, slot));
        values.push((kind, slot));
    }
    concatenate(code, &texts, &values);
    Some(())
}

/// What `Class.getSimpleName` returns for the caller.
fn simple_name<'a>(Caller { name, pool, attributes }: &Caller<'a>) -> Option<&'a [u8]> {
    match attributes.inner_classes(*pool).iter().find(|row| pool.class_name(row.inner) == Ok(name)) {
        Some(row) => Some(pool.utf8(row.simple_name).ok()?),
        None => name.rsplit(|&byte| byte == b'/').next(),
    }
}
