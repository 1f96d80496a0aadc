//! The class path, searched in the order of the JDK's `URLClassPath`.

mod entry;
mod jar;
mod location;
mod manifest;
mod module_path;
mod spring_boot;

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

pub use self::entry::Entry;
use self::location::Location;
pub use self::manifest::Manifest;
use crate::error::invalid;
use crate::{Error, name};

/// The most folders and jars on a class path. Each jar takes one of the 65,530 mappings that Linux allows by default.
pub const MAX_ENTRIES: usize = 20_000;
/// The most files and folders in one entry.
pub const MAX_FILES: usize = 2_000_000;
/// The size in bytes of the largest file in an entry, which is the most that a Java array can hold.
pub const MAX_FILE_SIZE: u64 = i32::MAX as u64;

pub struct ClassPath {
    entries: Vec<Entry>,
    property: OsString,
}

impl ClassPath {
    /// The argument of `java -cp`.
    pub fn parse(spec: &OsStr) -> Result<Self, Error> {
        Self::open(&location::expand(spec)).map(|(class_path, _)| class_path)
    }

    /// The class path of `java -jar`, with the jar's manifest, which is sure to name a main class.
    pub fn from_jar(jar: &Path) -> Result<(Self, Manifest), Error> {
        if jar.metadata().map_err(Error::reading(jar))?.is_dir() {
            return Err(Error::reading(jar)(invalid("it is a folder, not a jar")));
        }
        let (class_path, manifest) = Self::open(&[jar.into()])?;
        let manifest = manifest.unwrap_or_else(|| Err(invalid("it is not a jar"))).map_err(Error::reading(jar))?;
        manifest.main_class().ok_or_else(|| Error::NoMainClass { jar: jar.into() })?;
        Ok((class_path, manifest))
    }

    /// Also returns the first entry's manifest.
    fn open(elements: &[PathBuf]) -> Result<(Self, Option<io::Result<Manifest>>), Error> {
        let mut pending: Vec<_> = elements.iter().rev().filter_map(|element| Location::of_element(element)).collect();
        let mut seen = FxHashSet::default();
        let mut entries = Vec::new();
        let mut first_manifest = None;
        while let Some(location) = pending.pop() {
            if !seen.insert((location.path.clone(), location.is_folder)) {
                continue;
            }
            let Some((entry, manifest)) = Entry::open(&location).map_err(Error::reading(&location.name))? else {
                continue;
            };
            if entries.len() == MAX_ENTRIES {
                return Err(Error::TooManyEntries);
            }
            entries.push(entry);
            let urls = manifest.iter().flat_map(Manifest::class_path);
            pending.extend(urls.rev().filter_map(|url| location.resolve(url)));
            first_manifest.get_or_insert(manifest);
        }
        let elements: Vec<_> = elements.iter().map(|element| element.as_os_str()).collect();
        Ok((Self { entries, property: elements.join(OsStr::new(":")) }, first_manifest))
    }

    /// In search order, with those that manifests add and without missing and repeated ones.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The value of `java.class.path`: the class path as it was given, with wildcards expanded.
    pub fn property(&self) -> &OsStr {
        &self.property
    }

    /// The class file for the class `name` (`a/b/C`) from the first entry that has it, with that entry's index.
    pub fn class(&self, name: &[u8]) -> io::Result<Option<(usize, Cow<'_, [u8]>)>> {
        let file = name::class_file(name);
        for (index, entry) in self.entries.iter().enumerate() {
            if let Some(bytes) = entry.file(&file)? {
                return Ok(Some((index, bytes)));
            }
        }
        Ok(None)
    }

    /// Every class that can be loaded, with the index of the entry that it comes from, by entry and then by name.
    pub fn class_names(&self) -> Result<Vec<(usize, Vec<u8>)>, Error> {
        let mut seen = FxHashSet::default();
        let mut classes = Vec::new();
        for (index, entry) in self.entries.iter().enumerate() {
            let visible = entry.class_names()?.into_iter().filter(|name| seen.insert(name.clone()));
            classes.extend(visible.map(|name| (index, name)));
        }
        Ok(classes)
    }
}

pub(crate) fn check_count(files: usize) -> io::Result<()> {
    if files > MAX_FILES {
        return Err(invalid(format!("it holds more than the limit of {MAX_FILES} files")));
    }
    Ok(())
}

pub(crate) fn check_size(name: &[u8], size: u64) -> io::Result<()> {
    if size > MAX_FILE_SIZE {
        let name = String::from_utf8_lossy(name);
        return Err(invalid(format!("{name} has {size} bytes, more than the limit of {MAX_FILE_SIZE}")));
    }
    Ok(())
}
