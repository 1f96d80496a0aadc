//! Constant objects. Each is known by how it is reached, since that is what a later build can repeat.

use std::hash::Hash;
use std::sync::{LazyLock, PoisonError, RwLock};

use jaot_classfile::{Kind, Mutf8};
use jaot_ir::{Constant, ObjectId};
use jaot_vm::{Array, Class, Field, FromValue, KnownClass, Object, Value, compiler, known, traits};
use rustc_hash::FxHashMap;

use crate::symbols;

pub static STRING: KnownClass = KnownClass::new("java/lang/String");

/// Numbers values for the life of the process.
pub struct Interner<T>(RwLock<(Vec<T>, FxHashMap<T, u32>)>);

impl<T: Clone + Eq + Hash> Interner<T> {
    pub fn new() -> Self {
        Self(RwLock::default())
    }

    pub fn number(&self, value: T) -> u32 {
        if let Some(&number) = self.0.read().unwrap_or_else(PoisonError::into_inner).1.get(&value) {
            return number;
        }
        let (values, numbers) = &mut *self.0.write().unwrap_or_else(PoisonError::into_inner);
        *numbers.entry(value).or_insert_with_key(|value| {
            values.push(value.clone());
            values.len() as u32 - 1
        })
    }

    pub fn get(&self, number: u32) -> T {
        self.0.read().unwrap_or_else(PoisonError::into_inner).0[number as usize].clone()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Provenance {
    /// A string literal. It does not exist until the executable is linked, and nor does the next.
    Literal(&'static Mutf8),
    /// The array in a literal.
    LiteralBytes(&'static Mutf8),
    Mirror(&'static Class),
    Static(&'static Field),
    Field(ObjectId, &'static Field),
    Element(ObjectId, i32),
}

static OBJECTS: LazyLock<Interner<Provenance>> = LazyLock::new(Interner::new);

fn string_value_field() -> &'static Field {
    STRING.get().field_named("value").expect("a string has its bytes")
}

/// A literal's coder, and its bytes.
fn encode(text: &Mutf8) -> (u64, Vec<u8>) {
    match text.utf16().map(u8::try_from).collect() {
        Ok(latin1) => (0, latin1),
        Err(_) => (1, text.utf16().flat_map(u16::to_ne_bytes).collect()),
    }
}

/// A primitive or null, as the IR holds it.
pub fn bits(kind: Kind, value: Value) -> Constant {
    Constant::Bits(if kind.slots() == 2 { value.0 } else { (value.0 as u32).into() })
}

/// The JDK changes a call site's target although the field is final.
pub fn is_call_site_target(field: &Field) -> bool {
    field.name() == "target" && field.holder().name() == "java/lang/invoke/CallSite"
}

impl Provenance {
    pub fn id(self) -> ObjectId {
        ObjectId(OBJECTS.number(self))
    }

    pub fn of(object: ObjectId) -> Self {
        OBJECTS.get(object.0)
    }

    pub fn object(self) -> Option<Object> {
        match self {
            Self::Literal(_) | Self::LiteralBytes(_) => None,
            Self::Mirror(class) => Some(class.mirror()),
            Self::Static(field) => Object::from_value(field.get_static()).ok(),
            Self::Field(owner, field) => Object::from_value(field.get(Self::of(owner).object()?)).ok(),
            Self::Element(array, index) => <Array>::cast(Self::of(array).object()?)?.get(index as usize),
        }
    }

    pub fn symbol(self) -> String {
        match self {
            Self::Literal(text) => symbols::string_symbol(text),
            Self::LiteralBytes(text) => {
                symbols::field_value_symbol(Some(&symbols::string_symbol(text)), string_value_field())
            }
            Self::Mirror(class) => symbols::mirror_symbol(class),
            Self::Static(field) => symbols::field_value_symbol(None, field),
            Self::Field(owner, field) => symbols::field_value_symbol(Some(&Self::of(owner).symbol()), field),
            Self::Element(array, index) => symbols::element_symbol(&Self::of(array).symbol(), index),
        }
    }

    pub fn class(self) -> &'static Class {
        match self {
            Self::Literal(_) => STRING.get(),
            Self::LiteralBytes(_) => primitive_array(Kind::Byte),
            _ => self.object().expect("a constant stays where it was found").class(),
        }
    }

    pub fn is_same_as(self, other: Self) -> Option<bool> {
        match (self.object(), other.object()) {
            (Some(a), Some(b)) => Some(a.address() == b.address()),
            _ if self == other => Some(true),
            _ => (matches!((self, other), (Self::Literal(_), Self::Literal(_))) || self.class() != other.class())
                .then_some(false),
        }
    }

    pub fn length(self) -> Option<i32> {
        match self {
            Self::LiteralBytes(text) => Some(encode(text).1.len() as i32),
            _ => Some(self.object()?.array_length()? as i32),
        }
    }

    /// `value` is what was found at the end of this path.
    fn constant(self, kind: Kind, value: Value) -> Option<Constant> {
        if kind != Kind::Reference {
            return Some(bits(kind, value));
        }
        let Ok(object) = Object::from_value(value) else { return Some(Constant::Bits(0)) };
        let mirrored = (object.class() == known::CLASS.get()).then(|| Class::of_mirror(object));
        symbols::has_symbol(mirrored.unwrap_or(object.class()))
            .then(|| Constant::Object(mirrored.map_or(self, Self::Mirror).id()))
    }

    pub fn field(self, field: &'static Field) -> Option<Constant> {
        match self {
            _ if field.is_static() => Self::Static(field).constant(field.kind, compiler::constant_static(field)?),
            Self::Literal(text) if field == string_value_field() => {
                Some(Constant::Object(Self::LiteralBytes(text).id()))
            }
            Self::Literal(text) if field.holder() == STRING.get() && field.name() == "coder" => {
                Some(Constant::Bits(encode(text).0))
            }
            _ if is_call_site_target(field) => None,
            _ => Self::Field(self.id(), field).constant(field.kind, compiler::constant_field(self.object()?, field)?),
        }
    }

    /// The elements of an array in a `@Stable` field never change once they are set.
    pub fn element(self, index: i32) -> Option<Constant> {
        let position = usize::try_from(index).ok().filter(|_| Some(index) < self.length())?;
        match self {
            Self::LiteralBytes(text) => Some(bits(Kind::Byte, i32::from(encode(text).1[position] as i8).into())),
            Self::Static(field) | Self::Field(_, field) if field.has(traits::STABLE) => {
                let array = self.object()?;
                let (kind, value): (Kind, Value) = match array.class().component()?.kind() {
                    Kind::Reference => (Kind::Reference, <Array>::cast(array)?.get(position)?.into()),
                    Kind::Int => (Kind::Int, Array::<i32>::cast(array)?.get(position).into()),
                    Kind::Long => (Kind::Long, Array::<i64>::cast(array)?.get(position).into()),
                    _ => return None,
                };
                Self::Element(self.id(), index).constant(kind, value).filter(|&it| it != Constant::Bits(0))
            }
            _ => None,
        }
    }
}

pub fn primitive_array(kind: Kind) -> &'static Class {
    Class::primitive(kind).array_class().expect("there is room for an array class")
}
