//! Objects, strings, numbers and references.

use std::time::Duration;

use jaot_abi::class::flag;
use jaot_vm::native::Library;
use jaot_vm::threads::monitor;
use jaot_vm::{KnownField, Object, Result, Throw, natives, pending_references, string, throw};

static REFERENT: KnownField<Option<Object>> = KnownField::new("java/lang/ref/Reference", "referent");

pub const NATIVES: Library = natives! {
    "java/lang/Object" {
        "getClass" => Object::class,
        "hashCode" => Object::identity_hash,
        "clone" => clone,
        "wait0" => wait,
        "notify" => |this| monitor::notify(this, false),
        "notifyAll" => |this| monitor::notify(this, true),
    }
    "java/lang/String" {
        "intern" => string::intern,
    }
    "java/lang/Float" {
        "floatToRawIntBits" => |value: f32| value.to_bits() as i32,
        "intBitsToFloat" => |bits: i32| f32::from_bits(bits as u32),
    }
    "java/lang/Double" {
        "doubleToRawLongBits" => |value: f64| value.to_bits() as i64,
        "longBitsToDouble" => |bits: i64| f64::from_bits(bits as u64),
    }
    // These have bytecode, which compiled code does not use either.
    "java/lang/Math" {
        "sqrt" => f64::sqrt,
        "fma" => f32::mul_add,
        "fma" => f64::mul_add,
        "sin" => |x: f64| jaot_intrinsics::jaot_sin(x),
        "cos" => |x: f64| jaot_intrinsics::jaot_cos(x),
        "tan" => |x: f64| jaot_intrinsics::jaot_tan(x),
        "exp" => |x: f64| jaot_intrinsics::jaot_exp(x),
        "log" => |x: f64| jaot_intrinsics::jaot_log(x),
        "pow" => |x: f64, y: f64| jaot_intrinsics::jaot_pow(x, y),
    }
    "java/lang/StrictMath" {
        "sqrt" => f64::sqrt,
    }
    "java/lang/ref/Reference" {
        "getAndClearReferencePendingList" => pending_references::take,
        "hasReferencePendingList" => pending_references::any,
        "waitForReferencePendingList" => pending_references::wait,
        "refersTo0" => refers_to,
        "clear0" => clear,
    }
    "java/lang/ref/PhantomReference" {
        "refersTo0" => refers_to,
        "clear0" => clear,
    }
    "java/lang/ref/Finalizer" {
        "isFinalizationEnabled" => || false,
    }
};

fn clone(this: Object) -> Result<Object> {
    if this.class().head.flags & flag::CLONEABLE == 0 {
        return Err(Throw::new("java/lang/CloneNotSupportedException", this.class()));
    }
    this.duplicate()
}

fn wait(this: Object, milliseconds: i64) -> Result<()> {
    let timeout =
        u64::try_from(milliseconds).map_err(|_| Throw::new(throw::ILLEGAL_ARGUMENT, "timeout value is negative"))?;
    monitor::wait(this, (timeout != 0).then(|| Duration::from_millis(timeout)))
}

fn refers_to(this: Object, object: Option<Object>) -> bool {
    REFERENT.get(this) == object
}

fn clear(this: Object) {
    REFERENT.set(this, None);
}
