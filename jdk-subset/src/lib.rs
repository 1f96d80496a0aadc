//! What jaot changes in the JDK's class library: the Java sources under `java/`, compiled as part of java.base.
//!
//! A class named `X$Patch` is merged into `X` when that is loaded, and any mention of it means `X`:
//! - A method with a body replaces the method of `X` that has its name and descriptor.
//! - A `native` method or a field that `X` already has only declares it, so that javac accepts its use. A field that
//!   is `final` in `X` but not in the patch is never treated as a constant.
//! - A `native` method `original$m` is the JDK's own `m`, for a replacement to call.
//! - Any other member is added to `X`, hidden from reflection. Constructors and initialisers are ignored.
//!
//! Every other class is simply one more class of java.base.

pub struct Addition {
    name: &'static str,
    is_patch: bool,
    bytes: &'static [u8],
}

static ADDITIONS: &[Addition] = include!(concat!(env!("OUT_DIR"), "/additions.rs"));

fn find(name: &[u8], is_patch: bool) -> Option<&'static [u8]> {
    ADDITIONS.iter().find(|it| it.is_patch == is_patch && it.name.as_bytes() == name).map(|it| it.bytes)
}

/// The class file of the patch for the JDK's class `name`.
pub fn patch(name: &[u8]) -> Option<&'static [u8]> {
    find(name, true)
}

/// The class file of a class that jaot adds to java.base.
pub fn added_class(name: &[u8]) -> Option<&'static [u8]> {
    find(name, false)
}

/// The names of the classes that have a patch.
pub fn patched_classes() -> impl Iterator<Item = &'static str> {
    ADDITIONS.iter().filter(|it| it.is_patch).map(|it| it.name)
}

fn lines(list: &'static str) -> impl Iterator<Item = &'static str> {
    list.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// The classes that an image has initialised, beyond those that booting initialises.
pub fn initialized_in_image() -> impl Iterator<Item = &'static str> {
    lines(include_str!("../lists/initialized-in-image.txt"))
}

/// The classes that booting initialises, but that each run must initialise for itself.
pub fn initialized_again() -> impl Iterator<Item = &'static str> {
    lines(include_str!("../lists/initialized-again.txt"))
}

/// The class, name and descriptor of the JDK's methods that the VM calls often enough to be worth compiling.
pub fn entry_points() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    lines(include_str!("../lists/entry-points.txt")).filter_map(|line| {
        let mut words = line.split_whitespace();
        Some((words.next()?, words.next()?, words.next()?))
    })
}

/// What becomes of a system property that is read while an image is built.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PropertyUse {
    /// The image keeps the JDK's default, so setting the property does nothing.
    Fixed,
    /// Each run reads it again.
    Reread,
}

/// `None` for a property that the build must not read.
pub fn property_use(key: &str) -> Option<PropertyUse> {
    let matches = |pattern: &str| pattern.strip_suffix('*').map_or(key == pattern, |prefix| key.starts_with(prefix));
    let (usage, _) = lines(include_str!("../lists/properties.txt"))
        .filter_map(|line| line.split_once(' '))
        .find(|it| matches(it.1))?;
    Some(if usage == "fixed" { PropertyUse::Fixed } else { PropertyUse::Reread })
}
