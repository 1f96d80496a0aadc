//! `jdk.internal.reflect.ConstantPool`, through which the JDK reads annotations.

use jaot_classfile::Constant;
use jaot_vm::native::Library;
use jaot_vm::{Class, KnownClass, KnownField, Object, Pool, Result, Throw, natives, string, throw};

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
