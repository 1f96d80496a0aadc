//! Verification types (JVMS 4.10.1.2).

use std::borrow::Cow;

use jaot_classfile::{Kind, Mutf8};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::Rejection;
use crate::rejection::reject;

/// The name of a class or of a primitive type, interned in [`Names`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Name(u32);

impl Name {
    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn is_primitive(self) -> bool {
        self.index() < Kind::PRIMITIVES.len()
    }
}

/// A class, interface or array type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Reference {
    pub dimensions: u8,
    pub element: Name,
}

const WELL_KNOWN: [&str; 8] = [
    crate::OBJECT,
    "java/lang/Cloneable",
    "java/io/Serializable",
    "java/lang/Throwable",
    "java/lang/String",
    "java/lang/Class",
    "java/lang/invoke/MethodHandle",
    "java/lang/invoke/MethodType",
];

impl Reference {
    pub const OBJECT: Self = Self::well_known(0);
    pub const CLONEABLE: Self = Self::well_known(1);
    pub const SERIALIZABLE: Self = Self::well_known(2);
    pub const THROWABLE: Self = Self::well_known(3);
    pub const STRING: Self = Self::well_known(4);
    pub const CLASS: Self = Self::well_known(5);
    pub const METHOD_HANDLE: Self = Self::well_known(6);
    pub const METHOD_TYPE: Self = Self::well_known(7);

    const fn well_known(position: usize) -> Self {
        Self::class(Name((Kind::PRIMITIVES.len() + position) as u32))
    }

    pub const fn class(element: Name) -> Self {
        Self { dimensions: 0, element }
    }

    /// An array of a primitive type that is not `void`.
    pub fn array_of(kind: Kind) -> Self {
        Self { dimensions: 1, element: Name(kind as u32) }
    }

    pub fn is_array(self) -> bool {
        self.dimensions > 0
    }

    /// Whether this is one of the interfaces that arrays implement.
    pub fn is_array_interface(self) -> bool {
        self == Self::CLONEABLE || self == Self::SERIALIZABLE
    }

    /// The component type, if this is an array of references.
    pub fn component(self) -> Option<Self> {
        let dimensions = self.dimensions.checked_sub(1)?;
        (dimensions > 0 || !self.element.is_primitive()).then_some(Self { dimensions, ..self })
    }
}

/// What one local variable or stack slot holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    /// Nothing usable.
    Top,
    Int,
    Float,
    Long,
    Double,
    /// The slot after a `Long` or `Double`.
    SecondHalf,
    Null,
    Reference(Reference),
    UninitializedThis,
    /// The result of the `new` at this offset, before its constructor has run.
    Uninitialized(u32),
    /// Where to return to from the subroutine at this offset.
    ReturnAddress(u32),
}

impl Type {
    /// The type of a value of this kind, `Object` for a reference.
    pub fn of(kind: Kind) -> Self {
        match kind {
            Kind::Long => Self::Long,
            Kind::Float => Self::Float,
            Kind::Double => Self::Double,
            Kind::Reference => Self::Reference(Reference::OBJECT),
            Kind::Void => Self::Top,
            _ => Self::Int,
        }
    }

    pub fn is_wide(self) -> bool {
        matches!(self, Self::Long | Self::Double)
    }

    /// Whether this is a reference, initialized or not.
    pub fn is_pointer(self) -> bool {
        matches!(self, Self::Null | Self::Reference(_) | Self::UninitializedThis | Self::Uninitialized(_))
    }

    pub fn append_to(self, slots: &mut Vec<Self>) {
        slots.push(self);
        if self.is_wide() {
            slots.push(Self::SecondHalf);
        }
    }
}

/// The class names met while verifying one class, so that types compare as integers.
pub struct Names<'c> {
    texts: Vec<Cow<'c, [u8]>>,
    indices: FxHashMap<Cow<'c, [u8]>, Name>,
}

impl<'c> Names<'c> {
    pub fn new() -> Self {
        const USUAL_COUNT: usize = 56;
        let indices = FxHashMap::with_capacity_and_hasher(USUAL_COUNT, FxBuildHasher);
        let mut names = Self { texts: Vec::with_capacity(USUAL_COUNT), indices };
        names.texts.extend(Kind::PRIMITIVES.map(|kind| kind.name().as_bytes().into()));
        for text in WELL_KNOWN {
            names.intern(text.as_bytes().into());
        }
        names
    }

    pub fn intern(&mut self, text: Cow<'c, [u8]>) -> Name {
        *self.indices.entry(text).or_insert_with_key(|text| {
            self.texts.push(text.clone());
            Name(self.texts.len() as u32 - 1)
        })
    }

    pub fn text(&self, name: Name) -> &Mutf8 {
        Mutf8::from_bytes(&self.texts[name.index()])
    }

    /// The type that a `Class` constant with this name stands for.
    pub fn class(&mut self, name: &'c [u8]) -> Result<Reference, Rejection> {
        if name.starts_with(b"[") { self.reference(name) } else { Ok(Reference::class(self.intern(name.into()))) }
    }

    pub fn of_descriptor(&mut self, descriptor: &'c [u8]) -> Result<Type, Rejection> {
        match Kind::of(descriptor) {
            Kind::Reference => self.reference(descriptor).map(Type::Reference),
            kind => Ok(Type::of(kind)),
        }
    }

    fn reference(&mut self, descriptor: &'c [u8]) -> Result<Reference, Rejection> {
        let dimensions = descriptor.iter().take(u8::MAX.into()).take_while(|&&byte| byte == b'[').count();
        let element = match &descriptor[dimensions..] {
            [b'L', name @ .., b';'] => self.intern(name.into()),
            letter @ [b'Z' | b'B' | b'C' | b'S' | b'I' | b'J' | b'F' | b'D'] => Name(Kind::of(letter) as u32),
            _ => reject!(VERIFY_ERROR, "Illegal type {}", Mutf8::from_bytes(descriptor)),
        };
        Ok(Reference { dimensions: dimensions as u8, element })
    }

    pub fn describe(&self, described: Type) -> String {
        match described {
            Type::Top => "no usable value".into(),
            Type::Int => "int".into(),
            Type::Float => "float".into(),
            Type::Long => "long".into(),
            Type::Double => "double".into(),
            Type::SecondHalf => "half of a long or double".into(),
            Type::Null => "null".into(),
            Type::Reference(it) => self.text(it.element).dotted() + &"[]".repeat(it.dimensions.into()),
            Type::UninitializedThis => "uninitialized this".into(),
            Type::Uninitialized(offset) => format!("the uninitialized object from offset {offset}"),
            Type::ReturnAddress(_) => "a return address".into(),
        }
    }
}
