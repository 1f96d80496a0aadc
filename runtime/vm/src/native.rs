//! Native methods written in Rust.
//!
//! A native is a function whose parameters implement [`FromValue`], the receiver first, and whose result converts to
//! a [`Value`], in a [`Result`] or not. It is bound to the method with its name whose descriptor fits those types, so
//! overloads need no more than their names.
//!
//! ```
//! use jaot_vm::{Object, native::Library, natives};
//!
//! pub static NATIVES: Library = natives! {
//!     "java/lang/Object" {
//!         "hashCode" => Object::identity_hash,
//!         "getClass" => |this: Object| this.class(),
//!     }
//! };
//! ```

use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;

use jaot_classfile::Kind;

use crate::interpreter::Body;
use crate::{FromValue, Method, Result, Throw, Value, vm};

/// The natives of some classes, by class name.
pub type Library = &'static [(&'static str, &'static [Native])];

pub struct Native {
    pub name: &'static str,
    pub fits: fn(&Method) -> bool,
    pub call: Implementation,
}

/// Takes the argument slots.
pub type Implementation = fn(&[Value]) -> Result<Value>;

/// Builds a [`Library`]; see the [module](crate::native).
#[macro_export]
macro_rules! natives {
    ($($class:literal { $($name:expr => $function:expr),* $(,)? })*) => {
        &[$(($class, &[$($crate::native::Native {
            name: $name,
            fits: |method| $crate::native::Function::fits(&$function, method),
            call: |slots| $crate::native::Function::call(&$function, slots),
        }),*])),*]
    };
}

/// What a native may return.
pub trait Outcome {
    const LETTERS: &'static [u8];

    fn into_result(self) -> Result<Value>;
}

impl<T: FromValue + Into<Value>> Outcome for T {
    const LETTERS: &'static [u8] = T::LETTERS;

    #[inline]
    fn into_result(self) -> Result<Value> {
        Ok(self.into())
    }
}

impl<T: FromValue + Into<Value>> Outcome for Result<T> {
    const LETTERS: &'static [u8] = T::LETTERS;

    #[inline]
    fn into_result(self) -> Result<Value> {
        self.map(Into::into)
    }
}

/// A Rust function that can be a native method.
pub trait Function<Parameters> {
    fn fits(&self, method: &Method) -> bool;
    fn call(&self, slots: &[Value]) -> Result<Value>;
}

fn fits(method: &Method, parameters: &[&[u8]], result: &[u8]) -> bool {
    method.argument_kinds().count() == parameters.len()
        && method.argument_kinds().zip(parameters).all(|(kind, letters)| letters.contains(&kind.letter()))
        && result.contains(&method.result.letter())
}

#[inline]
fn next_argument<T: FromValue>(slots: &mut &[Value]) -> Result<T> {
    let value = slots[0];
    *slots = &slots[usize::from(Kind::of(T::LETTERS).slots())..];
    T::from_value(value)
}

macro_rules! functions {
    ($($parameter:ident)*) => {
        impl<Body: Fn($($parameter),*) -> R, R: Outcome, $($parameter: FromValue),*> Function<($($parameter,)*)> for Body {
            fn fits(&self, method: &Method) -> bool {
                fits(method, &[$($parameter::LETTERS),*], R::LETTERS)
            }

            #[inline]
            fn call(&self, mut _slots: &[Value]) -> Result<Value> {
                self($(next_argument::<$parameter>(&mut _slots)?),*).into_result()
            }
        }
        functions!(@shorter $($parameter)*);
    };
    (@shorter) => {};
    (@shorter $first:ident $($rest:ident)*) => { functions!($($rest)*); };
}
functions!(A B C D E F G H I J K L);

/// The implementation of a native method among `libraries`.
pub fn find_in(libraries: &[Library], method: &Method) -> Option<&'static Native> {
    let classes = libraries.iter().copied().flatten().filter(|(class, _)| method.holder().name() == *class);
    classes.flat_map(|(_, natives)| *natives).find(|native| method.name() == native.name && (native.fits)(method))
}

/// The implementation in Rust of a method of the JDK.
pub fn find(method: &Method) -> Option<Implementation> {
    if !matches!(method.holder().origin, crate::Origin::Jdk) {
        return None;
    }
    // These exist to hand JNI its function pointers and field identifiers.
    let is_jni_set_up = matches!(&**method.name(), b"registerNatives" | b"initIDs") && method.descriptor() == "()V";
    find_in(vm().libraries, method).map(|native| native.call).or(is_jni_set_up.then_some(|_| Ok(Value(0))))
}

/// Runs a native method that has no implementation in Rust, on its argument slots.
pub type ForeignCall = fn(&'static Method, &[Value]) -> Result<Value>;

/// Empty until the program loads a library.
pub static FOREIGN_CALL: OnceLock<ForeignCall> = OnceLock::new();

pub(crate) fn call_foreign(method: &'static Method, slots: &[Value]) -> Result<Value> {
    FOREIGN_CALL.get().map_or_else(|| Err(unimplemented(method)), |call| call(method, slots))
}

/// Where [`FOREIGN_CALL`] keeps the address of a native method's C function. It starts as zero.
#[inline]
pub fn foreign_code(method: &'static Method) -> &'static AtomicUsize {
    &Body::of(method).foreign_code
}

/// [`Method::argument_kinds`], without parsing the descriptor each time.
#[inline]
pub fn argument_kinds(method: &'static Method) -> &'static [Kind] {
    &Body::of(method).arguments
}

pub fn unimplemented(method: &Method) -> Throw {
    let note = if matches!(method.holder().origin, crate::Origin::Jdk) { " is not implemented by jaot" } else { "" };
    Throw::new("java/lang/UnsatisfiedLinkError", format!("'{method}'{note}"))
}
