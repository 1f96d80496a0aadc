//! Reading and writing fields.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::fence;

use jaot_vm::{Field, Object, Result, Stored, Throw};

use super::reference::Ref;
use super::{Env, Text};

/// How C code sees a field's value.
pub trait Exposed: Default {
    type Stored: Stored;

    fn from_stored(env: &Env, stored: Self::Stored) -> Result<Self>;
    fn into_stored(self) -> Self::Stored;
}

impl<T: Stored + Default> Exposed for T {
    type Stored = T;

    fn from_stored(_: &Env, stored: T) -> Result<T> {
        Ok(stored)
    }

    fn into_stored(self) -> T {
        self
    }
}

impl Exposed for Ref {
    type Stored = Option<Object>;

    fn from_stored(env: &Env, stored: Option<Object>) -> Result<Self> {
        env.local(stored)
    }

    fn into_stored(self) -> Option<Object> {
        self.get()
    }
}

/// A `jboolean`, which may have any bits. A field keeps the lowest.
#[derive(Default)]
#[repr(transparent)]
pub struct Boolean(u8);

impl Exposed for Boolean {
    type Stored = bool;

    fn from_stored(_: &Env, stored: bool) -> Result<Self> {
        Ok(Self(stored.into()))
    }

    fn into_stored(self) -> bool {
        self.0 & 1 != 0
    }
}

/// `GetFieldID` and `GetStaticFieldID`.
pub extern "C" fn find<const IS_STATIC: bool>(
    env: &Env,
    class: Ref,
    name: Text,
    descriptor: Text,
) -> Option<&'static Field> {
    env.enter(|| {
        let (class, name, descriptor) = (class.class()?, name.or_empty(), descriptor.or_empty());
        class.initialize()?;
        // A field of the other sort hides nothing.
        let mut visible = class.lineage().filter_map(|class| class.find_field(name, descriptor));
        visible.find(|field| field.is_static() == IS_STATIC).map(Some).ok_or_else(|| {
            let message = if IS_STATIC { name.to_string() } else { format!("{class}.{name} {descriptor}") };
            Throw::new("java/lang/NoSuchFieldError", message)
        })
    })
}

/// The holder of a static field is its class, and is not needed.
fn place(holder: Ref, field: &Field) -> Result<usize> {
    Ok(if field.is_static() {
        field.static_address()
    } else {
        holder.to::<Object>()?.address() + field.offset as usize
    })
}

pub extern "C" fn get<T: Exposed>(env: &Env, holder: Ref, field: &Field) -> T {
    // SAFETY: JNI.
    env.enter(|| T::from_stored(env, unsafe { Stored::load(place(holder, field)?) }))
}

pub extern "C" fn set<T: Exposed>(env: &Env, holder: Ref, field: &Field, value: T) {
    env.enter(|| {
        // SAFETY: JNI.
        unsafe { value.into_stored().store(place(holder, field)?) };
        if field.is_volatile() {
            fence(SeqCst);
        }
        Ok(())
    });
}
