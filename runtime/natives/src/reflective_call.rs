//! `Method.invoke` and `Constructor.newInstance`.

use jaot_classfile::Kind;
use jaot_vm::native::Library;
use jaot_vm::{
    Array, Class, KnownField, KnownMethod, Method, Object, Result, Throw, Value, args, boxing, call, natives, throw,
};

use crate::member::method_of;

static METHOD_PARAMETERS: KnownField<Option<Object>> = KnownField::new("java/lang/reflect/Method", "parameterTypes");
static CONSTRUCTOR_PARAMETERS: KnownField<Option<Object>> =
    KnownField::new("java/lang/reflect/Constructor", "parameterTypes");
static WRAP: KnownMethod =
    KnownMethod::new("java/lang/reflect/InvocationTargetException", "<init>", "(Ljava/lang/Throwable;)V");

pub const NATIVES: Library = natives! {
    "jdk/internal/reflect/DirectMethodHandleAccessor$NativeAccessor" {
        "invoke0" => invoke,
    }
    "jdk/internal/reflect/DirectConstructorHandleAccessor$NativeAccessor" {
        "newInstance0" => new_instance,
    }
};

/// A primitive value after a widening conversion (JLS 5.1.2), if there is one.
pub fn widen(from: Kind, value: Value, to: Kind) -> Option<Value> {
    use Kind::{Byte, Char, Double, Float, Int, Long, Short};
    let integer = if from == Long { value.0 as i64 } else { i64::from(value.0 as i32) };
    Some(match (from, to) {
        _ if from == to => value,
        (Byte, Short) | (Byte | Short | Char, Int) | (Byte | Short | Char | Int, Long) => integer.into(),
        (Byte | Short | Char | Int | Long, Float) => (integer as f32).into(),
        (Byte | Short | Char | Int | Long, Double) => (integer as f64).into(),
        (Float, Double) => f64::from(f32::from_bits(value.0 as u32)).into(),
        _ => return None,
    })
}

fn illegal(message: impl std::fmt::Display) -> Throw {
    Throw::new(throw::ILLEGAL_ARGUMENT, message)
}

fn convert(argument: Option<Object>, parameter: &Class) -> Result<Value> {
    let converted = match argument {
        None if parameter.is_primitive() => return Err(Throw::bare(throw::ILLEGAL_ARGUMENT)),
        Some(boxed) if parameter.is_primitive() => {
            boxing::unbox(boxed).and_then(|(kind, value)| widen(kind, value, parameter.kind()))
        }
        _ => argument.is_none_or(|object| object.is_instance_of(parameter)).then(|| argument.into()),
    };
    converted.ok_or_else(|| illegal("argument type mismatch"))
}

/// Checks and converts the arguments, and calls. Nothing collects between the two.
fn call_checked(
    method: &'static Method,
    receiver: Option<Object>,
    parameters: Option<Object>,
    arguments: Option<Array>,
) -> Result<Value> {
    let parameters: Array = parameters.and_then(Array::cast).ok_or_else(Throw::null_pointer)?;
    let given = arguments.map_or(0, Array::len);
    if given != parameters.len() {
        return Err(illegal(format!("wrong number of arguments: {given} expected: {}", parameters.len())));
    }
    let mut values = Vec::with_capacity(given + 1);
    values.extend(receiver.map(Value::from));
    for (argument, parameter) in arguments.into_iter().flat_map(Array::iter).zip(parameters.iter().flatten()) {
        values.push(convert(argument, Class::of_mirror(parameter))?);
    }
    call(method, &values).map_err(wrap)
}

fn wrap(thrown: Throw) -> Throw {
    WRAP.construct(args![thrown.into_object()]).map_or_else(|error| error, Throw::from)
}

fn invoke(reflected: Object, receiver: Option<Object>, arguments: Option<Array>) -> Result<Option<Object>> {
    let declared = method_of(reflected);
    declared.holder().initialize()?;
    let (method, receiver) = match receiver {
        _ if declared.is_static() => (declared, None),
        None => return Err(Throw::null_pointer()),
        Some(object) if object.is_instance_of(declared.holder()) => {
            (object.class().select(declared).map_err(wrap)?, receiver)
        }
        Some(object) => {
            return Err(illegal(format!(
                "object of type {} is not an instance of {}",
                object.class(),
                declared.holder()
            )));
        }
    };
    if method.is_signature_polymorphic() {
        let message = format!(
            "cannot reflectively invoke {}",
            method.holder().java_name().rsplit('.').next().unwrap_or_default()
        );
        return Err(wrap(Throw::new("java/lang/UnsupportedOperationException", message)));
    }
    boxing::value_of(method.result, call_checked(method, receiver, METHOD_PARAMETERS.get(reflected), arguments)?)
}

fn new_instance(reflected: Object, arguments: Option<Array>) -> Result<Object> {
    let constructor = method_of(reflected);
    let object = crate::memory::allocate_instance(constructor.holder())?;
    call_checked(constructor, Some(object), CONSTRUCTOR_PARAMETERS.get(reflected), arguments).map(|_| object)
}
