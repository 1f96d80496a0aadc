//! Guesses which classes a program uses by name. A wrong guess costs only size or speed.

use jaot_classfile::{ClassFile, Constant, ConstantPool, Instruction, Mutf8};
use jaot_code::Key;
use jaot_sources::ClassPath;
use jaot_vm::{Class, Method, Origin, Pool, compiler, traits};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::edges;
use crate::reach::is_in_base;

/// A class path with no more classes than this is compiled whole.
const SMALL_CLASS_PATH: usize = 100;
const CONFIGURATION_SUFFIXES: [&str; 8] =
    [".properties", ".xml", ".json", ".yml", ".yaml", ".conf", ".factories", ".imports"];

/// What a look at the class path's files finds.
pub struct ClassPathScan {
    /// Covers every class file.
    pub digest: Key,
    /// The classes that string constants name.
    pub named_in_code: Vec<&'static Class>,
    /// The classes that service files and configuration files name.
    pub named_in_resources: Vec<&'static Class>,
    /// Every class if there are few, and else none.
    pub whole: Vec<&'static Class>,
}

impl ClassPathScan {
    pub fn new(class_path: &ClassPath) -> Result<Self, jaot_sources::Error> {
        let (entries, classes) = (class_path.entries(), class_path.class_names()?);
        let known: FxHashSet<&[u8]> = classes.iter().map(|(_, name)| name.as_slice()).collect();
        let scan_class = |(entry, name): &(usize, Vec<u8>)| {
            let bytes = entries[*entry].class(name).ok().flatten().unwrap_or_default();
            let named = ClassFile::parse(&bytes)
                .map(|class| class_names_in(class.pool()).filter(|name| known.contains(&**name)).collect());
            (Key::of(&(name, &bytes)), named.unwrap_or_default())
        };
        let (digests, named_in_code): (Vec<Key>, Vec<Vec<_>>) = classes.par_iter().map(scan_class).unzip();

        let mut named_in_resources = Vec::new();
        for entry in entries {
            for resource in entry.resource_names()?.iter().filter(|name| is_configuration(name)) {
                let text = entry.resource(resource).ok().flatten().unwrap_or_default();
                let words = text.split(|&byte| !is_in_class_name(byte)).filter_map(as_class_name);
                named_in_resources.extend(words.filter(|name| known.contains(&**name)));
            }
        }
        let whole = classes.iter().map(|(_, name)| name).filter(|_| classes.len() <= SMALL_CLASS_PATH);
        Ok(Self {
            digest: Key::of(&digests),
            named_in_code: load(named_in_code.iter().flatten()),
            named_in_resources: load(&named_in_resources),
            whole: load(whole),
        })
    }
}

fn load(names: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Vec<&'static Class> {
    names.into_iter().filter_map(|name| compiler::load(Mutf8::from_bytes(name.as_ref())).ok()).collect()
}

fn is_configuration(name: &[u8]) -> bool {
    name.starts_with(b"META-INF/services/")
        || CONFIGURATION_SUFFIXES.iter().any(|suffix| name.ends_with(suffix.as_bytes()))
}

fn is_in_class_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"._$".contains(&byte)
}

/// The text with slashes, if it could be a class's name.
fn as_class_name(text: &[u8]) -> Option<Vec<u8>> {
    let is_name = text.iter().all(|&byte| is_in_class_name(byte)) && text.iter().any(u8::is_ascii_uppercase);
    is_name.then(|| text.iter().map(|&byte| if byte == b'.' { b'/' } else { byte }).collect())
}

fn class_names_in(pool: ConstantPool<'_, '_>) -> impl Iterator<Item = Vec<u8>> {
    (1..pool.count()).filter_map(move |index| match pool.get(index) {
        Constant::String { text } => as_class_name(pool.utf8(text).ok()?),
        _ => None,
    })
}

/// The JDK's implementations of the services that a class outside `java.base` uses.
pub fn providers_for(class: &'static Class) -> Vec<&'static Class> {
    let Some(pool) = class.pool().map(Pool::constants) else { return Vec::new() };
    let used: FxHashSet<_> = (1..pool.count()).filter_map(|index| pool.class_name(index).ok()).collect();
    let rows = include_str!("providers.txt").lines().filter_map(|line| line.split_once(' '));
    load(rows.filter(|(service, _)| used.contains(Mutf8::new(service))).flat_map(|(_, providers)| providers.split(' ')))
}

/// The other classes outside `java.base` that a class has as strings or as literals.
pub fn named_by(class: &'static Class) -> Vec<&'static Class> {
    let Some(pool) = class.pool().filter(|_| !is_in_base(class)) else { return Vec::new() };
    let literal = |(_, instruction)| match instruction {
        Instruction::Constant(index) if matches!(pool.constants().get(index), Constant::Class { .. }) => {
            pool.class(index).ok()
        }
        _ => None,
    };
    let literals = class.methods().iter().flat_map(edges::instructions).filter_map(literal);
    let named = load(class_names_in(pool.constants())).into_iter().chain(literals);
    // Assertions and loggers name the class itself, or the one around it.
    named.filter(|other| !other.is_array() && !is_in_base(other) && !class.name().starts_with(other.name())).collect()
}

/// What a program is likely to call on a class that it has by name.
pub fn likely_members(class: &'static Class) -> impl Iterator<Item = &'static Method> {
    let is_own = matches!(class.origin, Origin::ClassPath(_));
    let is_linked_by_name =
        move |method: &Method| method.has(traits::HIDDEN) && method.is_static() && is_in_base(class);
    class.methods().iter().filter(move |method| {
        method.is_constructor() || method.is_public() && (is_own || method.is_static()) || is_linked_by_name(method)
    })
}

/// Frameworks find methods by their annotations.
pub fn annotated_members(class: &'static Class) -> impl Iterator<Item = &'static Method> {
    let methods = if matches!(class.origin, Origin::ClassPath(_)) { class.methods() } else { &[] };
    methods.iter().filter(|method| {
        let annotations = method.attributes.annotation_types(method.pool().constants());
        annotations.iter().any(|name| !name.starts_with(b"Ljava/lang/") && !name.ends_with(b"Nullable;"))
    })
}
