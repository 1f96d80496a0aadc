//! Field and method descriptors (JVMS 4.3).

use crate::{FormatError, Mutf8, Result};

/// What a descriptor's first character says of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Kind {
    Boolean,
    Byte,
    Char,
    Short,
    Int,
    Long,
    Float,
    Double,
    Reference,
    Void,
}

impl Kind {
    /// The kinds that have a primitive class, `void` included.
    pub const PRIMITIVES: [Kind; 9] = [
        Self::Boolean,
        Self::Byte,
        Self::Char,
        Self::Short,
        Self::Int,
        Self::Long,
        Self::Float,
        Self::Double,
        Self::Void,
    ];

    /// The kind of a well-formed field or return descriptor.
    #[inline]
    pub fn of(descriptor: &[u8]) -> Self {
        match descriptor.first() {
            Some(b'Z') => Self::Boolean,
            Some(b'B') => Self::Byte,
            Some(b'C') => Self::Char,
            Some(b'S') => Self::Short,
            Some(b'I') => Self::Int,
            Some(b'J') => Self::Long,
            Some(b'F') => Self::Float,
            Some(b'D') => Self::Double,
            Some(b'V') => Self::Void,
            _ => Self::Reference,
        }
    }

    pub const fn letter(self) -> u8 {
        b"ZBCSIJFDLV"[self as usize]
    }

    /// The primitive type's keyword.
    pub const fn name(self) -> &'static str {
        ["boolean", "byte", "char", "short", "int", "long", "float", "double", "object", "void"][self as usize]
    }

    /// The class that boxes this kind.
    pub const fn wrapper(self) -> &'static str {
        match self {
            Self::Boolean => "java/lang/Boolean",
            Self::Byte => "java/lang/Byte",
            Self::Char => "java/lang/Character",
            Self::Short => "java/lang/Short",
            Self::Int => "java/lang/Integer",
            Self::Long => "java/lang/Long",
            Self::Float => "java/lang/Float",
            Self::Double => "java/lang/Double",
            Self::Reference => "java/lang/Object",
            Self::Void => "java/lang/Void",
        }
    }

    /// How many local variables or operand-stack slots a value takes.
    #[inline]
    pub const fn slots(self) -> u16 {
        match self {
            Self::Void => 0,
            Self::Long | Self::Double => 2,
            _ => 1,
        }
    }

    /// The kind that the value has on the operand stack.
    pub const fn widened(self) -> Self {
        match self {
            Self::Boolean | Self::Byte | Self::Char | Self::Short => Self::Int,
            other => other,
        }
    }

    /// Log2 of the size of a field or array element.
    pub const fn size_shift(self) -> u32 {
        match self {
            Self::Boolean | Self::Byte | Self::Void => 0,
            Self::Char | Self::Short => 1,
            Self::Int | Self::Float | Self::Reference => 2,
            Self::Long | Self::Double => 3,
        }
    }
}

/// The length of the field descriptor that `bytes` starts with.
#[inline]
pub fn field_length(bytes: &[u8]) -> Option<usize> {
    let dimensions = bytes.iter().position(|&byte| byte != b'[')?;
    match bytes[dimensions] {
        b'L' => Some(dimensions + bytes[dimensions..].iter().position(|&byte| byte == b';')? + 1),
        b'Z' | b'B' | b'C' | b'S' | b'I' | b'J' | b'F' | b'D' => Some(dimensions + 1),
        _ => None,
    }
}

/// The name that a `Class` constant would give to the reference type with this descriptor.
pub fn class_name(descriptor: &Mutf8) -> &Mutf8 {
    match &**descriptor {
        [b'L', name @ .., b';'] => Mutf8::from_bytes(name),
        _ => descriptor,
    }
}

/// A type as Java source writes it, such as `java.lang.String[]`.
pub fn source_name(descriptor: &Mutf8) -> String {
    let dimensions = descriptor.iter().take_while(|&&byte| byte == b'[').count();
    let element = Mutf8::from_bytes(&descriptor[dimensions..]);
    let name = match Kind::of(element) {
        Kind::Reference => class_name(element).dotted(),
        kind => kind.name().to_owned(),
    };
    name + &"[]".repeat(dimensions)
}

#[derive(Clone, Copy, Debug)]
pub struct MethodDescriptor<'a> {
    parameters: &'a [u8],
    pub result: &'a Mutf8,
}

impl<'a> MethodDescriptor<'a> {
    pub fn parse(descriptor: &'a Mutf8) -> Result<Self> {
        let inside = descriptor.strip_prefix(b"(").ok_or(FormatError::Descriptor)?;
        let mut rest = inside;
        while let Some(length) = field_length(rest) {
            rest = &rest[length..];
        }
        match rest {
            [b')', result @ ..] if result == b"V" || field_length(result) == Some(result.len()) => {
                Ok(Self { parameters: &inside[..inside.len() - rest.len()], result: Mutf8::from_bytes(result) })
            }
            _ => Err(FormatError::Descriptor),
        }
    }

    /// Each parameter's descriptor.
    pub fn parameters(&self) -> impl Iterator<Item = &'a Mutf8> + Clone + use<'a> {
        let mut rest = self.parameters;
        std::iter::from_fn(move || rest.split_off(..field_length(rest)?).map(Mutf8::from_bytes))
    }

    pub fn parameter_kinds(&self) -> impl Iterator<Item = Kind> + Clone + use<'a> {
        self.parameters().map(|parameter| Kind::of(parameter))
    }

    /// The slots that the parameters take, without a receiver.
    pub fn parameter_slots(&self) -> usize {
        self.parameter_kinds().map(|kind| usize::from(kind.slots())).sum()
    }

    pub fn result_kind(&self) -> Kind {
        Kind::of(self.result)
    }
}
