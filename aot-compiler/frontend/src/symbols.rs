//! Names for everything that code refers to, which mean the same in every build.
//!
//! A symbol is a path of words. The first is a class's name, `.int` for a primitive type, or `"text` for a string
//! literal. Each further word is a step:
//!
//! | from   | step                     | to                                          |
//! |--------|--------------------------|---------------------------------------------|
//! | class  | `.name:descriptor`       | its method                                  |
//! | class  | `[]`                     | its array class                             |
//! | class  | `#`                      | its mirror                                  |
//! | class  | `=name:descriptor`       | the object in its static field              |
//! | method | `@offset`                | the class generated for that call site      |
//! | method | `^offset`                | that instruction's `LinkedCall`             |
//! | object | `=class:name:descriptor` | the object in its field                     |
//! | object | `[index`                 | the object in its element                   |
//!
//! Within a name, `%` and two hex digits stand for a byte.

use std::fmt::Write;

use jaot_classfile::{Kind, Mutf8};
use jaot_vm::{Array, CallSite, Class, Field, FromValue, Handle, Method, Object, Origin, compiler};

/// What a symbol names.
#[derive(Clone, Copy)]
pub enum Resolved {
    Class(&'static Class),
    Method(&'static Method),
    CallSite(&'static CallSite),
    /// Read its address after the snapshot.
    Object(&'static Handle),
}

#[derive(Debug, thiserror::Error)]
#[error("nothing has the symbol `{0}`")]
pub struct UnknownSymbol(String);

fn escape(name: &[u8]) -> String {
    name.iter().fold(String::with_capacity(name.len()), |mut text, &byte| {
        match byte {
            b'!'..=b'~' if !b"%:\"".contains(&byte) => text.push(byte.into()),
            _ => _ = write!(text, "%{byte:02x}"),
        }
        text
    })
}

fn unescape(text: &str) -> Option<Vec<u8>> {
    let mut pieces = text.split('%');
    let mut bytes = pieces.next()?.as_bytes().to_vec();
    for piece in pieces {
        let (digits, rest) = piece.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(digits, 16).ok()?);
        bytes.extend(rest.bytes());
    }
    Some(bytes)
}

/// Whether another build can find the class again. One that Java code defined has no symbol.
pub fn has_symbol(class: &Class) -> bool {
    match class.element().origin {
        Origin::Defined => false,
        Origin::CallSite(caller, _) => has_symbol(caller.get().holder()),
        _ => true,
    }
}

pub fn class_symbol(class: &Class) -> String {
    match (class.origin, class.component()) {
        (_, Some(component)) => format!("{} []", class_symbol(component)),
        (Origin::Primitive(kind), _) => format!(".{}", kind.name()),
        (Origin::CallSite(caller, offset), _) => format!("{} @{offset}", method_symbol(caller.get())),
        _ => escape(class.name()),
    }
}

pub fn method_symbol(method: &Method) -> String {
    format!("{} .{}:{}", class_symbol(method.holder()), escape(method.name()), escape(method.descriptor()))
}

pub fn call_site_symbol(method: &Method, offset: u32) -> String {
    format!("{} ^{offset}", method_symbol(method))
}

pub fn string_symbol(text: &Mutf8) -> String {
    format!("\"{}", escape(text))
}

pub fn mirror_symbol(class: &Class) -> String {
    format!("{} #", class_symbol(class))
}

/// `owner` is the symbol of the object, or `None` for a static field.
pub fn field_value_symbol(owner: Option<&str>, field: &Field) -> String {
    let (name, descriptor) = (escape(field.name()), escape(field.descriptor()));
    match owner {
        Some(owner) => format!("{owner} ={}:{name}:{descriptor}", escape(field.holder().name())),
        None => format!("{} ={name}:{descriptor}", class_symbol(field.holder())),
    }
}

pub fn element_symbol(array: &str, index: i32) -> String {
    format!("{array} [{index}")
}

/// A point along a path. Objects get their handles only at its end.
enum Place {
    Metadata(Resolved),
    Object(Object),
}

/// Loads whatever the symbol names.
pub fn resolve_symbol(symbol: &str) -> Result<Resolved, UnknownSymbol> {
    let mut words = symbol.split(' ');
    let end = words.next().and_then(start).and_then(|first| words.try_fold(first, step));
    let resolved = end.and_then(|place| match place {
        Place::Metadata(resolved) => Some(resolved),
        Place::Object(object) => compiler::keep(object).ok().map(Resolved::Object),
    });
    resolved.ok_or_else(|| UnknownSymbol(symbol.to_owned()))
}

fn start(word: &str) -> Option<Place> {
    if let Some(text) = word.strip_prefix('"') {
        return jaot_vm::string::intern_mutf8(Mutf8::from_bytes(&unescape(text)?)).ok().map(Place::Object);
    }
    let class = match word.strip_prefix('.') {
        Some(name) => Class::primitive(Kind::PRIMITIVES.into_iter().find(|kind| kind.name() == name)?),
        None => compiler::load(Mutf8::from_bytes(&unescape(word)?)).ok()?,
    };
    Some(Place::Metadata(Resolved::Class(class)))
}

fn step(from: Place, word: &str) -> Option<Place> {
    let (sigil, rest) = word.split_at_checked(1)?;
    let names: Vec<Vec<u8>> = rest.split(':').map(unescape).collect::<Option<_>>()?;
    let names: Vec<&Mutf8> = names.iter().map(|name| Mutf8::from_bytes(name)).collect();
    let reference_field = |class: &Class, name, descriptor, is_static| {
        class.declared_field(name, descriptor).filter(|it| it.kind == Kind::Reference && it.is_static() == is_static)
    };
    let object = |value| Object::from_value(value).ok().map(Place::Object);
    let metadata = match (from, sigil, &names[..]) {
        (Place::Metadata(Resolved::Class(class)), ".", [name, descriptor]) => {
            Resolved::Method(class.declared_method(name, descriptor)?)
        }
        (Place::Metadata(Resolved::Class(class)), "[", _) => Resolved::Class(class.array_class().ok()?),
        (Place::Metadata(Resolved::Class(class)), "#", _) => return Some(Place::Object(class.mirror())),
        (Place::Metadata(Resolved::Class(class)), "=", [name, descriptor]) => {
            return object(reference_field(class, name, descriptor, true)?.get_static());
        }
        (Place::Metadata(Resolved::Method(method)), "@", _) => {
            Resolved::Class(method.call_site(rest.parse().ok()?).generated()?.holder())
        }
        (Place::Metadata(Resolved::Method(method)), "^", _) => Resolved::CallSite(method.call_site(rest.parse().ok()?)),
        (Place::Object(owner), "=", [holder, name, descriptor]) => {
            let holder = owner.class().lineage().find(|class| class.name() == *holder)?;
            return object(reference_field(holder, name, descriptor, false)?.get(owner));
        }
        (Place::Object(array), "[", _) => {
            return <Array>::cast(array)?.iter().nth(rest.parse().ok()?)?.map(Place::Object);
        }
        _ => return None,
    };
    Some(Place::Metadata(metadata))
}
