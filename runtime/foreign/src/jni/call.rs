//! Calling Java methods from C.

use std::ffi::c_void;

use jaot_c_shim::jni::{Dispatch, Reader};
use jaot_classfile::Kind;
use jaot_vm::{Method, Object, Result, Throw, Value, call, native, throw};

use super::reference::Ref;
use super::{Env, Text};
use crate::Arguments;

/// The value of a `jvalue` or a returned register, in which the bits beyond the type's size mean nothing.
#[inline]
pub fn from_c(kind: Kind, bits: u64) -> Value {
    match kind {
        Kind::Boolean => (bits as u8 != 0).into(),
        Kind::Byte => (bits as i8).into(),
        Kind::Char => (bits as u16).into(),
        Kind::Short => (bits as i16).into(),
        Kind::Int | Kind::Float => (bits as i32).into(),
        Kind::Long | Kind::Double => Value(bits),
        Kind::Reference => Ref(bits as usize).get().into(),
        Kind::Void => Value(0),
    }
}

/// `GetMethodID` and `GetStaticMethodID`.
pub extern "C" fn find<const IS_STATIC: bool>(
    env: &Env,
    class: Ref,
    name: Text,
    descriptor: Text,
) -> Option<&'static Method> {
    env.enter(|| {
        let (class, name, descriptor) =
            (class.class()?, name.get().unwrap_or("<init>".as_ref()), descriptor.or_empty());
        class.initialize()?;
        let fits = |it: &&Method| it.is_static() == IS_STATIC && (!it.is_constructor() || it.holder() == class);
        class.find_method(name, descriptor).filter(fits).map(Some).ok_or_else(|| {
            let (prefix, holder) = (if IS_STATIC { "static " } else { "" }, class.descriptor());
            Throw::new(
                throw::NO_SUCH_METHOD,
                format!("{prefix}{}.{name}{descriptor}", String::from_utf8_lossy(&holder)),
            )
        })
    })
}

/// The method to run, and its receiver.
fn resolve(dispatch: Dispatch, target: Ref, method: &'static Method) -> Result<(&'static Method, Option<Object>)> {
    Ok(match dispatch {
        _ if method.is_static() => (method, None),
        Dispatch::Construct => (method, Some(jaot_natives::allocate_instance(target.class()?)?)),
        Dispatch::Nonvirtual => (method, Some(target.to()?)),
        Dispatch::Virtual | Dispatch::Static => {
            let receiver: Object = target.to()?;
            (receiver.class().select(method)?, Some(receiver))
        }
    })
}

/// Every `Call...Method` and `NewObject`. `wanted` is the first letter of the descriptor of the function's result.
///
/// # Safety
/// `next` must be able to read the method's arguments from `source`.
#[unsafe(no_mangle)]
unsafe extern "C" fn jaot_jni_call(
    env: &Env,
    dispatch: Dispatch,
    wanted: u8,
    target: Ref,
    method: &'static Method,
    next: Reader,
    source: *mut c_void,
) -> u64 {
    env.enter(|| {
        let (method, receiver) = resolve(dispatch, target, method)?;
        let parameters = &native::argument_kinds(method)[usize::from(receiver.is_some())..];
        // Nothing collects from here until the callee has its arguments.
        let mut values: Arguments<Value> = receiver.map(Value::from).into_iter().collect();
        // SAFETY: the caller's contract.
        values.extend(parameters.iter().map(|&kind| from_c(kind, unsafe { next(source, kind.letter()) })));
        let result = call(method, &values)?;
        let object = match dispatch {
            Dispatch::Construct => receiver,
            _ if wanted != b'L' => return Ok(result.0),
            // SAFETY: the method returns a reference.
            _ if method.result == Kind::Reference => unsafe { Object::nullable(result.0 as usize) },
            _ => None,
        };
        Ok(env.local(object)?.0 as u64)
    })
}
