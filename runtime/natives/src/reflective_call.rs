//! What `jdk.internal.reflect.ReflectiveCall` asks of the VM for `Method.invoke` and `Constructor.newInstance`.

use jaot_classfile::Kind;
use jaot_vm::native::Library;
use jaot_vm::{Array, Class, Method, Object, Result, Throw, Value, call, natives, traits};

use crate::member::method_of;

pub const NATIVES: Library = natives! {
    "jdk/internal/reflect/ReflectiveCall" {
        "select" => select,
        "spreadForReference" => spread,
        "spreadForPrimitive" => spread,
    }
    "jdk/internal/reflect/Reflection" {
        "hasCallerSensitiveTrait" => |method| method_of(method).has(traits::CALLER_SENSITIVE),
    }
};

fn select(reflected: Object, receiver: Option<&'static Class>) -> Result<i32> {
    let declared = method_of(reflected);
    if declared.is_signature_polymorphic() {
        let class = declared.holder().java_name().replace("java.lang.invoke.", "");
        return Err(Throw::new(
            "java/lang/UnsupportedOperationException",
            format!("cannot reflectively invoke {class}"),
        ));
    }
    Ok(receiver.map_or(Ok(declared), |class| class.select(declared))?.address() as i32)
}

fn spread(method: i32, references: Array, primitives: Array<i64>) -> Result<Value> {
    // SAFETY: the caller got the address from `select`, and has checked the arguments against that method.
    let method = unsafe { Method::at(method as u32) };
    let value = |(index, kind)| match kind {
        Kind::Reference => Value::from(references.get(index)),
        _ => Value::from(primitives.get(index)),
    };
    call(method, &method.argument_kinds().enumerate().map(value).collect::<Vec<_>>())
}
