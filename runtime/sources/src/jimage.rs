//! Reads `lib/modules`, the JDK's file of classes and resources.
//!
//! The file is a header, a perfect-hash table, each slot's offset among the locations, the locations, their strings
//! and then the contents. `jdk.internal.jimage` defines the format.

use std::io;
use std::ops::Range;
use std::sync::OnceLock;

use memmap2::Mmap;

use crate::error::invalid;
use crate::{Error, Jdk, mapping};

const MAGIC: u32 = 0xCAFE_DADA;
const VERSION: u32 = 1 << 16;
const HEADER_SIZE: usize = 28;
const HASH_MULTIPLIER: u32 = 0x0100_0193;

/// The JDK's memory-mapped `lib/modules`.
pub struct JImage {
    bytes: Mmap,
    slots: usize,
    locations: Range<usize>,
    strings: Range<usize>,
    modules: OnceLock<Vec<String>>,
}

/// The resource `/module/parent/base.extension`.
struct Location<'a> {
    module: &'a [u8],
    parent: &'a [u8],
    base: &'a [u8],
    extension: &'a [u8],
    offset: usize,
    is_compressed: bool,
    size: usize,
}

impl Location<'_> {
    fn name_parts(&self) -> [&[u8]; 5] {
        let slash: &[u8] = if self.parent.is_empty() { b"" } else { b"/" };
        let dot: &[u8] = if self.extension.is_empty() { b"" } else { b"." };
        [self.parent, slash, self.base, dot, self.extension]
    }

    fn is_named(&self, name: &[u8]) -> bool {
        self.name_parts().into_iter().try_fold(name, |rest, part| rest.strip_prefix(part)) == Some(b"")
    }
}

impl JImage {
    pub fn open(jdk: &Jdk) -> Result<Self, Error> {
        let path = jdk.home().join("lib/modules");
        mapping::map(&path).and_then(Self::new).map_err(Error::reading(path))
    }

    fn new(bytes: Mmap) -> io::Result<Self> {
        let header = |index: usize| word(&bytes, 4 * index).unwrap_or(0);
        if (header(0), header(1)) != (MAGIC, VERSION) {
            return Err(invalid("it is not a version 1.0 jimage"));
        }
        let [slots, locations_size, strings_size] = [4, 5, 6].map(|index| header(index) as usize);
        let locations = HEADER_SIZE + 8 * slots..HEADER_SIZE + 8 * slots + locations_size;
        let strings = locations.end..locations.end + strings_size;
        if slots == 0 || strings.end > bytes.len() {
            return Err(invalid("its index is damaged"));
        }
        Ok(Self { bytes, slots, locations, strings, modules: OnceLock::new() })
    }

    pub fn resource(&self, module: &str, name: &[u8]) -> io::Result<Option<&[u8]>> {
        self.find(module, name).map(|location| self.contents(&location)).transpose()
    }

    fn contents(&self, location: &Location<'_>) -> io::Result<&[u8]> {
        if location.is_compressed {
            return Err(invalid("the JDK's lib/modules is compressed; use a JDK made without `jlink --compress`"));
        }
        let contents = self.bytes[self.strings.end..].get(location.offset..).and_then(|rest| rest.get(..location.size));
        contents.ok_or_else(|| invalid("the JDK's lib/modules is truncated"))
    }

    pub fn has_module(&self, module: &str) -> bool {
        self.find(module, b"module-info.class").is_some()
    }

    /// The module that has classes in a package (`java/util/logging`).
    pub fn module_of_package(&self, package: &[u8]) -> io::Result<Option<&str>> {
        let dotted: Vec<_> = package.iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect();
        let Some(location) = self.find("packages", &dotted) else { return Ok(None) };
        // Each module with the package's folder has two words: whether that folder lacks classes, and its name.
        let owner = self.contents(&location)?.chunks_exact(8).find(|pair| word(pair, 0) == Some(0));
        Ok(owner.and_then(|pair| str::from_utf8(self.string(word(pair, 4)? as usize)?).ok()))
    }

    /// Sorted.
    pub fn module_names(&self) -> &[String] {
        self.modules.get_or_init(|| {
            let descriptors = self.locations().filter(|location| location.is_named(b"module-info.class"));
            let mut names: Vec<_> =
                descriptors.map(|found| String::from_utf8_lossy(found.module).into_owned()).collect();
            names.sort();
            names
        })
    }

    /// Sorted.
    pub fn resource_names(&self, module: &str) -> Vec<Vec<u8>> {
        // The image also lists its folders, under the pretended modules `modules` and `packages`.
        if !self.has_module(module) {
            return Vec::new();
        }
        let members = self.locations().filter(|location| location.module == module.as_bytes());
        let mut names: Vec<_> = members.map(|location| location.name_parts().concat()).collect();
        names.sort_unstable();
        names
    }

    fn find(&self, module: &str, name: &[u8]) -> Option<Location<'_>> {
        self.candidate(module, name).filter(|location| location.module == module.as_bytes() && location.is_named(name))
    }

    /// The only location that could have this name.
    fn candidate(&self, module: &str, name: &[u8]) -> Option<Location<'_>> {
        let slot_for = |seed: u32| {
            let path = [b"/", module.as_bytes(), b"/", name].into_iter().flatten();
            let hash = path.fold(seed, |hash, &byte| hash.wrapping_mul(HASH_MULTIPLIER) ^ u32::from(byte));
            (hash & 0x7fff_ffff) as usize % self.slots
        };
        let slot = match word(&self.bytes, HEADER_SIZE + 4 * slot_for(HASH_MULTIPLIER))? as i32 {
            0 => return None,
            seed @ 1.. => slot_for(seed as u32),
            complement => !complement as usize,
        };
        self.location(slot)
    }

    fn string(&self, offset: usize) -> Option<&[u8]> {
        self.bytes[self.strings.clone()].get(offset..)?.split(|&byte| byte == 0).next()
    }

    fn locations(&self) -> impl Iterator<Item = Location<'_>> {
        (0..self.slots).filter_map(|slot| self.location(slot))
    }

    fn location(&self, slot: usize) -> Option<Location<'_>> {
        let start = word(&self.bytes, HEADER_SIZE + 4 * (self.slots + slot))?;
        let mut rest = self.bytes[self.locations.clone()].get(start as usize..)?;
        // An attribute is a byte with its kind and length, then a big-endian value. Kind zero ends the list.
        let mut attributes = [0; 8];
        while let [tag @ 8..=u8::MAX, tail @ ..] = rest {
            let value;
            (value, rest) = tail.split_at_checked(usize::from(tag & 7) + 1)?;
            *attributes.get_mut(usize::from(tag >> 3))? =
                value.iter().fold(0, |sum, &byte| sum << 8 | usize::from(byte));
        }
        let [_, module, parent, base, extension, offset, compressed_size, size] = attributes;
        Some(Location {
            module: self.string(module)?,
            parent: self.string(parent)?,
            base: self.string(base)?,
            extension: self.string(extension)?,
            offset,
            is_compressed: compressed_size != 0,
            size,
        })
    }
}

fn word(bytes: &[u8], offset: usize) -> Option<u32> {
    Some(u32::from_ne_bytes(*bytes.get(offset..)?.first_chunk()?))
}
