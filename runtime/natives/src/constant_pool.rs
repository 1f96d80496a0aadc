//! `jdk.internal.reflect.ConstantPool`, through which the JDK reads annotations.

use jaot_classfile::Constant;
use jaot_vm::native::Library;
use jaot_vm::{Class, KnownClass, KnownField, Loader, Object, Pool, Result, Throw, natives, string, throw};

use crate::member::{reflect_field, reflect_method};
use crate::sources::strings;

const CONSTANT_POOL: &str = "jdk/internal/reflect/ConstantPool";
static POOL_CLASS: KnownClass = KnownClass::new(CONSTANT_POOL);
/// It holds the mirror of the pool's class.
static OWNER: KnownField<Option<Object>> = KnownField::new(CONSTANT_POOL, "constantPoolOop");

/// A native that reads one kind of constant.
macro_rules! reader {
    ($pool:pat, $index:pat, $constant:pat => $value:expr) => {
        |_: Object, owner: &'static Class, index: i32| -> Result<_> {
            match entry(owner, index)? {
                ($pool, $index, $constant) => $value,
                _ => Err(Throw::new(throw::ILLEGAL_ARGUMENT, "Wrong type at constant pool index")),
            }
        }
    };
}

/// Matches a reference to a method of a class or of an interface.
macro_rules! method_constant {
    ($class:pat) => {
        Constant::Method { class: $class, .. } | Constant::InterfaceMethod { class: $class, .. }
    };
}

pub const NATIVES: Library = natives! {
    "java/lang/Class" {
        "getConstantPool" => constant_pool,
    }
    "jdk/internal/reflect/ConstantPool" {
        "getSize0" => |_: Object, owner: &'static Class| owner.pool().map_or(0, |pool| i32::from(pool.constants().count())),
        "getIntAt0" => reader!(_, _, Constant::Integer(value) => Ok(value)),
        "getLongAt0" => reader!(_, _, Constant::Long(value) => Ok(value)),
        "getFloatAt0" => reader!(_, _, Constant::Float(value) => Ok(value)),
        "getDoubleAt0" => reader!(_, _, Constant::Double(value) => Ok(value)),
        "getUTF8At0" => reader!(_, _, Constant::Utf8(text) => string::from_mutf8(text)),
        "getStringAt0" => reader!(pool, _, Constant::String { text } => string::intern_mutf8(pool.constants().utf8(text)?)),
        "getClassAt0" => reader!(pool, index, Constant::Class { .. } => pool.class(index)),
        "getClassAtIfLoaded0" => reader!(pool, index, Constant::Class { .. } => Ok(loaded_class(pool, index))),
        "getMethodAt0" => reader!(pool, index, method_constant!(_) => method(pool, index)),
        "getMethodAtIfLoaded0" => reader!(pool, index, method_constant!(class) => {
            loaded_class(pool, class).map(|_| method(pool, index)).transpose()
        }),
        "getFieldAt0" => reader!(pool, index, Constant::Field { .. } => field(pool, index)),
        "getFieldAtIfLoaded0" => reader!(pool, index, Constant::Field { class, .. } => {
            loaded_class(pool, class).map(|_| field(pool, index)).transpose()
        }),
        "getClassRefIndexAt0" => reader!(_, _, Constant::Field { class, .. } | method_constant!(class) => Ok(i32::from(class))),
        "getMemberRefInfoAt0" => reader!(pool, index, Constant::Field { .. } | method_constant!(_) => {
            let member = pool.constants().member(index)?;
            strings([member.class, member.name, member.descriptor].map(|text| &**text))
        }),
        "getNameAndTypeRefIndexAt0" => reader!(_, _,
            Constant::Field { name_and_type, .. }
            | Constant::Method { name_and_type, .. }
            | Constant::InterfaceMethod { name_and_type, .. }
            | Constant::InvokeDynamic { name_and_type, .. } => Ok(i32::from(name_and_type))
        ),
        "getNameAndTypeRefInfoAt0" => reader!(pool, _, Constant::NameAndType { name, descriptor } => {
            strings([&**pool.constants().utf8(name)?, &**pool.constants().utf8(descriptor)?])
        }),
        "getTagAt0" => |_: Object, owner, index| entry(owner, index).map(|(pool, index, _)| pool.tag(index) as i8),
    }
};

fn constant_pool(class: &'static Class) -> Result<Option<Object>> {
    let pool = class.pool().map(|_| Object::new(POOL_CLASS.get())).transpose()?;
    Ok(pool.inspect(|&pool| OWNER.set(pool, Some(class.mirror()))))
}

fn entry(owner: &Class, index: i32) -> Result<(&'static Pool, u16, Constant<'static>)> {
    let found = owner
        .pool()
        .zip(u16::try_from(index).ok())
        .filter(|(pool, index)| (1..pool.constants().count()).contains(index));
    let (pool, index) =
        found.ok_or_else(|| Throw::new(throw::ILLEGAL_ARGUMENT, "Constant pool index out of bounds"))?;
    Ok((pool, index, pool.constants().get(index)))
}

fn loaded_class(pool: &Pool, index: u16) -> Option<&'static Class> {
    let name = pool.constants().class_name(index).ok()?;
    [pool.holder().loader(), Loader::boot()].into_iter().find_map(|loader| loader.loaded(name))
}

fn method(pool: &Pool, index: u16) -> Result<Object> {
    let member = pool.constants().member(index)?;
    let found = pool.class(member.class_index)?.find_method(member.name, member.descriptor);
    reflect_method(found.ok_or_else(|| missing("method"))?)
}

fn field(pool: &Pool, index: u16) -> Result<Object> {
    let member = pool.constants().member(index)?;
    let found = pool.class(member.class_index)?.find_field(member.name, member.descriptor);
    reflect_field(found.ok_or_else(|| missing("field"))?)
}

fn missing(member: &str) -> Throw {
    Throw::new("java/lang/RuntimeException", format!("Unable to look up {member} in target class"))
}
