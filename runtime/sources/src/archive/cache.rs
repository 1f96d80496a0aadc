//! Keeps the JDK's packs between builds.
//!
//! A cached file is a pack and its CRC-32. One that fails the check is made again.

use std::borrow::Cow;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Seek, Write};
use std::path::Path;

use rayon::prelude::*;
use tempfile::NamedTempFile;

use super::pack::{self, PackedFile};
use super::{FORMAT, HOME_PACK};
use crate::{Error, InstalledSources, Sources, mapping, name};

/// The compressed JDK modules and `java.home` files for one executable.
pub struct JdkPacks {
    pub(super) packs: Vec<CachedPack>,
}

/// It stays open, so that emptying the cache cannot break a build.
pub(super) struct CachedPack {
    pub key: String,
    file: File,
    size: u64,
}

impl JdkPacks {
    /// Finds the packs under `cache`, and makes those that are missing, on all cores.
    pub fn prepare(sources: &InstalledSources, modules: &[String], cache: &Path) -> Result<Self, Error> {
        if let Some(unknown) = modules.iter().find(|module| !sources.has_module(module)) {
            return Err(Error::NoModule(unknown.clone()));
        }
        let folder = cache.join(FORMAT).join(sources.jdk.identity());
        fs::create_dir_all(&folder).map_err(Error::writing(&folder))?;
        let mut keys: Vec<_> = modules.iter().map(String::as_str).chain([HOME_PACK]).collect();
        keys.sort_unstable();
        keys.dedup();
        let prepare =
            |key| if key == HOME_PACK { home_pack(sources, &folder) } else { module_pack(sources, key, &folder) };
        Ok(Self { packs: keys.into_par_iter().map(prepare).collect::<Result<_, _>>()? })
    }
}

fn module_pack(sources: &InstalledSources, module: &str, folder: &Path) -> Result<CachedPack, Error> {
    let path = folder.join(format!("{module}.pack"));
    CachedPack::open(module, &path).map(Ok).unwrap_or_else(|| {
        let files = read_all(sources.image.resource_names(module), |name| sources.module_resource(module, name));
        CachedPack::create(module, &path, &files.map_err(Error::reading(sources.jdk.home()))?)
    })
}

/// Configuration and trusted certificates change without a new JDK, so this pack is named by its contents.
fn home_pack(sources: &InstalledSources, folder: &Path) -> Result<CachedPack, Error> {
    // Some distributions keep the JMX passwords and the like unreadable, and their `java` does without them.
    let read = |name: &[u8]| match sources.home_file(name) {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Ok(None),
        outcome => outcome,
    };
    let files = sources.home_file_names().and_then(|names| read_all(names, read));
    let files = files.map_err(Error::reading(sources.jdk.home()))?;
    let mut hasher = DefaultHasher::new();
    files.hash(&mut hasher);
    let path = folder.join(format!("home-{:016x}.pack", hasher.finish()));
    CachedPack::open(HOME_PACK, &path).map_or_else(|| CachedPack::create(HOME_PACK, &path, &files), Ok)
}

fn read_all<'a>(
    names: Vec<Vec<u8>>,
    read: impl Fn(&[u8]) -> io::Result<Option<Cow<'a, [u8]>>>,
) -> io::Result<Vec<PackedFile<'a>>> {
    let file = |name: &[u8]| Ok(read(name)?.map(|contents| PackedFile { name: name::to_utf8(name).into(), contents }));
    names.iter().filter_map(|name| file(name).transpose()).collect()
}

impl CachedPack {
    fn open(key: &str, path: &Path) -> Option<Self> {
        let file = File::open(path).ok()?;
        let bytes = mapping::map_file(&file).ok()?;
        let (pack, checksum) = bytes.split_last_chunk()?;
        let is_whole = !pack.is_empty() && super::crc(pack) == u32::from_le_bytes(*checksum);
        is_whole.then(|| Self { key: key.into(), file, size: pack.len() as u64 })
    }

    fn create(key: &str, path: &Path, files: &[PackedFile<'_>]) -> Result<Self, Error> {
        let write = || {
            let pack = pack::encode(files)?;
            let mut file = NamedTempFile::new_in(path.with_file_name(""))?;
            file.write_all(&pack)?;
            file.write_all(&super::crc(&pack).to_le_bytes())?;
            Ok(Self { key: key.into(), file: file.persist(path)?, size: pack.len() as u64 })
        };
        write().map_err(Error::writing(path))
    }

    /// Between files, `io::copy` uses `copy_file_range`.
    pub fn copy_to(&self, mut output: &File) -> io::Result<u64> {
        (&self.file).rewind()?;
        io::copy(&mut (&self.file).take(self.size), &mut output)
    }
}
