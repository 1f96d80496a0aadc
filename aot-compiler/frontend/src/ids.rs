//! The IR's names for classes and members, which are their addresses, and its types for the JVM's kinds.

use jaot_classfile::Kind;
use jaot_ir::{ClassId, FieldId, MethodId, Storage, Type};
use jaot_vm::{Class, Field, Method};

pub trait Id {
    type Id;

    fn id(&self) -> Self::Id;
}

pub trait Get {
    type Target;

    fn get(self) -> &'static Self::Target;
}

macro_rules! addressed {
    ($($metadata:ident $id:ident),*) => {$(
        impl Id for $metadata {
            type Id = $id;

            fn id(&self) -> $id {
                $id(self.address())
            }
        }

        impl Get for $id {
            type Target = $metadata;

            fn get(self) -> &'static $metadata {
                // SAFETY: this crate's graphs get their ids from `id` alone, and the passes invent none.
                unsafe { $metadata::at(self.0) }
            }
        }
    )*};
}

addressed!(Class ClassId, Method MethodId, Field FieldId);

pub fn type_of(kind: Kind) -> Type {
    if kind == Kind::Void { Type::Void } else { storage_of(kind).value_type() }
}

/// A `boolean` is stored as a `byte` is, since one instruction serves arrays of both.
pub fn storage_of(kind: Kind) -> Storage {
    match kind {
        Kind::Boolean | Kind::Byte | Kind::Void => Storage::I8,
        Kind::Char => Storage::U16,
        Kind::Short => Storage::I16,
        Kind::Int => Storage::I32,
        Kind::Long => Storage::I64,
        Kind::Float => Storage::F32,
        Kind::Double => Storage::F64,
        Kind::Reference => Storage::Reference,
    }
}
