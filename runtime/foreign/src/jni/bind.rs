//! Finding the C function of a native method, and calling it.

use std::fmt::Write;
use std::sync::atomic::Ordering::{Acquire, Release};

use jaot_classfile::{Kind, Mutf8};
use jaot_vm::{KnownMethod, Method, Origin, Result, Throw, Value, args, native, string, throw};

use super::call::from_c;
use super::reference::Ref;
use super::{Env, Status, Text, buffer};

static FIND_NATIVE: KnownMethod = KnownMethod::new(
    "java/lang/ClassLoader",
    "findNative",
    "(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;)J",
);

pub fn call(method: &'static Method, mut slots: &[Value]) -> Result<Value> {
    let code = match native::foreign_code(method).load(Acquire) {
        0 => link(method)?,
        code => code,
    };
    let (env, class) = (Env::current(), method.is_static().then(|| method.holder().mirror().address()));
    let leading = [Some(std::ptr::from_ref(env) as usize), class].into_iter().flatten().map(|it| (it as u64, false));
    // The frame pins the arguments, so a reference can be passed as the address that it is.
    let arguments = native::argument_kinds(method).iter().map(|&kind| {
        let bits = slots[0].0;
        slots = &slots[usize::from(kind.slots())..];
        (bits, is_float(kind))
    });
    env.run_c(
        // SAFETY: JNI gives the function these parameters.
        || unsafe { jaot_c_shim::call_c(code, leading.chain(arguments), is_float(method.result)) },
        |bits| from_c(method.result, bits),
    )
}

fn is_float(kind: Kind) -> bool {
    matches!(kind, Kind::Float | Kind::Double)
}

#[cold]
fn link(method: &'static Method) -> Result<usize> {
    let holder = method.holder();
    if !matches!(holder.origin, Origin::Jdk) {
        for symbol in symbols(holder.name(), method.name(), method.descriptor()) {
            let (symbol, name) = (string::new(&symbol)?, string::from_mutf8(method.name())?);
            let code = FIND_NATIVE.call::<i64>(args![holder.loader().object(), holder, symbol, name])? as usize;
            if code != 0 {
                native::foreign_code(method).store(code, Release);
                return Ok(code);
            }
        }
    }
    Err(native::unimplemented(method))
}

/// The short name and then the long one, as far as they exist.
fn symbols(class: &Mutf8, name: &Mutf8, descriptor: &Mutf8) -> impl Iterator<Item = String> + use<> {
    let parameters = descriptor[1..].split(|&byte| byte == b')').next().map(Mutf8::from_bytes);
    let short = escape(class).zip(escape(name)).map(|(class, name)| format!("Java_{class}_{name}"));
    let long = short.as_ref().zip(parameters.and_then(escape)).map(|(short, types)| format!("{short}__{types}"));
    short.into_iter().chain(long)
}

/// `None` if a part starts with a digit that would read as an escape.
fn escape(name: &Mutf8) -> Option<String> {
    let (mut escaped, mut starts_part) = (String::new(), true);
    for unit in name.utf16() {
        match u8::try_from(unit) {
            Ok(b'0'..=b'3') if starts_part => return None,
            Ok(plain) if plain.is_ascii_alphanumeric() => escaped.push(plain.into()),
            Ok(b'/') => escaped.push('_'),
            Ok(b'_') => escaped.push_str("_1"),
            Ok(b';') => escaped.push_str("_2"),
            Ok(b'[') => escaped.push_str("_3"),
            _ => write!(escaped, "_0{unit:04x}").ok()?,
        }
        starts_part = unit == u16::from(b'/');
    }
    Some(escaped)
}

/// A `JNINativeMethod`.
#[repr(C)]
pub struct Registration {
    name: Text,
    descriptor: Text,
    code: usize,
}

pub extern "C" fn register(env: &Env, class: Ref, registrations: *mut Registration, count: i32) -> Status {
    env.enter(|| {
        let class = class.class()?;
        // SAFETY: JNI.
        for registration in unsafe { buffer(registrations, count.max(0) as usize) } {
            let (name, descriptor) = (registration.name.or_empty(), registration.descriptor.or_empty());
            let refuse = |reason| {
                let method = Method::describe(Some(class), name, descriptor);
                Err(Throw::new(throw::NO_SUCH_METHOD, format!("Method '{method}' {reason}")))
            };
            match class.lineage().find_map(|class| class.declared_method(name, descriptor)) {
                Some(method) if method.is_native() => native::foreign_code(method).store(registration.code, Release),
                Some(_) => return refuse("is not declared as native"),
                None => return refuse("name or signature does not match"),
            }
        }
        Ok(Status::OK)
    })
}

pub extern "C" fn unregister(env: &Env, class: Ref) -> Status {
    env.enter(|| {
        let natives = class.class()?.methods().iter().filter(|method| method.is_native());
        natives.for_each(|method| native::foreign_code(method).store(0, Release));
        Ok(Status::OK)
    })
}
