//! A field of a loaded class.

use std::fmt;
use std::sync::atomic::Ordering::Relaxed;

use jaot_classfile::{Attributes, Kind, Mutf8, access};

use super::{Class, address_identity, traits};
use crate::arena::{Ptr, Span};

pub struct Field {
    pub access: u16,
    /// Bits of [`traits`].
    pub traits: u8,
    pub kind: Kind,
    /// Instance fields: the offset in the object.
    pub offset: u32,
    pub attributes: Attributes<'static>,
    pub(crate) holder: Ptr<Class>,
    pub(crate) name: Span<u8>,
    pub(crate) descriptor: Span<u8>,
}

address_identity!(Field);

impl Field {
    pub fn holder(&self) -> &'static Class {
        self.holder.get()
    }

    pub fn name(&self) -> &'static Mutf8 {
        Mutf8::from_bytes(self.name.get())
    }

    pub fn descriptor(&self) -> &'static Mutf8 {
        Mutf8::from_bytes(self.descriptor.get())
    }

    pub fn is_static(&self) -> bool {
        self.access & access::STATIC != 0
    }

    pub fn is_final(&self) -> bool {
        self.access & access::FINAL != 0
    }

    pub fn is_volatile(&self) -> bool {
        self.access & access::VOLATILE != 0
    }

    pub fn has(&self, wanted: u8) -> bool {
        self.traits & wanted != 0
    }

    /// Whether not even reflection can change it.
    pub fn is_trusted_final(&self) -> bool {
        self.is_final() && (self.is_static() || self.holder().is_hidden() || self.holder().is_record())
    }

    /// Where a static field is. It never moves, and a reference there is compressed and card-marked like any other.
    pub fn static_address(&self) -> usize {
        debug_assert!(self.is_static());
        (self.holder().statics.load(Relaxed) + self.offset) as usize
    }

    /// The pool index of the `ConstantValue` that a static field starts with.
    pub fn constant_value(&self) -> Option<u16> {
        let pool = self.holder().pool().filter(|_| self.is_static() && !self.has(traits::INJECTED))?;
        self.attributes.index(pool.constants(), "ConstantValue")
    }
}

impl fmt::Debug for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.holder(), self.name())
    }
}
