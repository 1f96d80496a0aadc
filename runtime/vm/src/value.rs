//! A Java value of any type, as an argument, a result or an interpreter register.

use crate::{Class, Object, Result, Throw};

/// References are addresses and floating-point numbers are their bits. The high half of a 32-bit value means nothing.
#[derive(Clone, Copy, Debug, Default)]
#[repr(transparent)]
pub struct Value(pub u64);

/// The arguments of a call, one for each parameter.
#[macro_export]
macro_rules! args {
    ($($argument:expr),* $(,)?) => { &[$($crate::Value::from($argument)),*] };
}

/// A Rust type that a Java value converts to. Only a null where none is allowed fails.
pub trait FromValue: Sized {
    /// The first letters of the descriptors that fit.
    const LETTERS: &'static [u8];

    fn from_value(value: Value) -> Result<Self>;
}

macro_rules! primitive_values {
    ($($type:ty, $letters:literal, $to_bits:expr, $from_bits:expr;)*) => {$(
        impl From<$type> for Value {
            #[inline]
            fn from(value: $type) -> Self {
                Self($to_bits(value))
            }
        }

        impl FromValue for $type {
            const LETTERS: &'static [u8] = $letters;

            #[inline]
            fn from_value(value: Value) -> Result<Self> {
                Ok($from_bits(value.0))
            }
        }
    )*};
}

primitive_values! {
    (), b"V", |()| 0, |_| ();
    bool, b"Z", u64::from, |bits| bits as u8 != 0;
    i8, b"B", |it| it as u64, |bits| bits as i8;
    u16, b"C", u64::from, |bits| bits as u16;
    i16, b"S", |it| it as u64, |bits| bits as i16;
    i32, b"I", |it| it as u64, |bits| bits as i32;
    i64, b"J", |it| it as u64, |bits| bits as i64;
    f32, b"F", |it: f32| it.to_bits().into(), |bits| f32::from_bits(bits as u32);
    f64, b"D", f64::to_bits, f64::from_bits;
}

impl FromValue for Value {
    const LETTERS: &'static [u8] = b"ZBCSIJFDLV";

    #[inline]
    fn from_value(value: Value) -> Result<Self> {
        Ok(value)
    }
}

impl From<Object> for Value {
    #[inline]
    fn from(object: Object) -> Self {
        Self(object.address() as u64)
    }
}

impl FromValue for Object {
    const LETTERS: &'static [u8] = b"L";

    #[inline]
    fn from_value(value: Value) -> Result<Self> {
        // SAFETY: descriptors are checked against `LETTERS`, so the value is a reference.
        unsafe { Object::nullable(value.0 as usize) }.ok_or_else(Throw::null_pointer)
    }
}

/// A class travels as its mirror.
impl From<&'static Class> for Value {
    #[inline]
    fn from(class: &'static Class) -> Self {
        class.mirror().into()
    }
}

impl FromValue for &'static Class {
    const LETTERS: &'static [u8] = b"L";

    #[inline]
    fn from_value(value: Value) -> Result<Self> {
        Object::from_value(value).map(Class::of_mirror)
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    #[inline]
    fn from(reference: Option<T>) -> Self {
        reference.map_or(Self(0), Into::into)
    }
}

impl<T: FromValue> FromValue for Option<T> {
    const LETTERS: &'static [u8] = b"L";

    #[inline]
    fn from_value(value: Value) -> Result<Self> {
        (value.0 != 0).then(|| T::from_value(value)).transpose()
    }
}
