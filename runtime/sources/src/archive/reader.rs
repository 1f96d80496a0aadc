//! Reads the archive of an executable.

use std::borrow::Cow;
use std::io;
use std::path::Path;
use std::sync::OnceLock;

use memmap2::Mmap;

use super::index::{Index, Record, damaged};
use super::{CLASS_PATH_INDEX, DICTIONARY, ENTRY_NAMES, HOME_PACK, directory_position};
use crate::error::invalid;
use crate::{Error, Sources, mapping, name};

/// The running executable, even after it is moved or deleted.
const OWN_EXECUTABLE: &str = "/proc/self/exe";

/// The JDK modules and class path that an executable carries.
#[derive(Default)]
pub struct EmbeddedSources {
    archive: OnceLock<Archive>,
}

struct Archive {
    file: Mmap,
    directory: usize,
}

impl EmbeddedSources {
    /// The running executable's archive. Nothing is opened until the first look-up.
    pub const fn new() -> Self {
        Self { archive: OnceLock::new() }
    }

    /// The archive of another executable.
    pub fn open(executable: &Path) -> Result<Self, Error> {
        Ok(Self { archive: Archive::open(executable).map_err(Error::reading(executable))?.into() })
    }

    /// The folder of the executable's zip that holds a class-path entry's files, as in `jar:file:/app!/cp/0/name`.
    pub fn zip_folder(entry: usize) -> String {
        format!("cp/{entry}/")
    }

    fn archive(&self) -> io::Result<&Archive> {
        if let Some(archive) = self.archive.get() {
            return Ok(archive);
        }
        let archive = Archive::open(Path::new(OWN_EXECUTABLE))
            .map_err(|error| io::Error::new(error.kind(), format!("cannot read {OWN_EXECUTABLE}: {error}")))?;
        Ok(self.archive.get_or_init(|| archive))
    }
}

impl Archive {
    fn open(path: &Path) -> io::Result<Self> {
        let file = mapping::map(path)?;
        let directory = directory_position(&file).filter(|&position| position < file.len()).ok_or_else(|| {
            invalid(
                "it does not end with an archive of classes from this version of jaot; was it stripped or cut short?",
            )
        })?;
        Ok(Self { file, directory })
    }

    fn directory(&self) -> io::Result<Index<'_>> {
        Index::new(&self.file[self.directory..])
    }

    fn part(&self, key: &str) -> io::Result<Option<&[u8]>> {
        self.directory()?.find(key.as_bytes()).next().map(|record| record.stored(&self.file)).transpose()
    }

    fn module(&self, module: &str) -> io::Result<Option<&[u8]>> {
        if module.starts_with('/') { Ok(None) } else { self.part(module) }
    }

    fn class_path_index(&self) -> io::Result<Index<'_>> {
        Index::new(self.part(CLASS_PATH_INDEX)?.ok_or_else(damaged)?)
    }

    fn entry_names(&self) -> io::Result<impl Iterator<Item = &str>> {
        let names = str::from_utf8(self.part(ENTRY_NAMES)?.ok_or_else(damaged)?).map_err(|_| damaged())?;
        Ok(names.split_terminator('\0'))
    }

    /// One record for each entry that has the resource. A jar matches names exactly, and a folder as a file system does.
    fn resources(&self, name: &[u8]) -> io::Result<Vec<Record<'_>>> {
        let index = self.class_path_index()?;
        let file_or_folder =
            |name: &[u8]| index.find(name).chain(index.find(&[name, b"/"].concat())).collect::<Vec<_>>();
        let name = name::to_utf8(name);
        let mut records = file_or_folder(&name);
        if let Some(normal) = name::normalize(&name).filter(|normal| *normal != *name) {
            let is_folder: Vec<_> = self.entry_names()?.map(|name| name.ends_with('/')).collect();
            let is_in_folder = |record: &Record<'_>| is_folder.get(record.entry as usize) == Some(&true);
            records.extend(file_or_folder(&normal).into_iter().filter(is_in_folder));
        }
        records.sort_by_key(|record| record.entry);
        records.dedup_by_key(|record| record.entry);
        Ok(records)
    }
}

fn read_from_pack<'a>(pack: Option<&'a [u8]>, name: &[u8]) -> io::Result<Option<Cow<'a, [u8]>>> {
    let Some(pack) = pack.filter(|_| name != DICTIONARY) else { return Ok(None) };
    let index = Index::new(pack)?;
    let Some(record) = index.find(name).next() else { return Ok(None) };
    let dictionary = index.find(DICTIONARY).next().ok_or_else(damaged)?.stored(pack)?;
    record.blob(pack)?.decode(dictionary).map(Some).map_err(|_| damaged())
}

fn names_in_pack(pack: Option<&[u8]>) -> io::Result<Vec<Vec<u8>>> {
    let records = pack.map(Index::new).transpose()?.into_iter().flat_map(Index::records);
    let names = records.filter(|record| record.name != DICTIONARY);
    Ok(names.map(|record| name::from_utf8(&String::from_utf8_lossy(record.name))).collect())
}

impl Sources for EmbeddedSources {
    fn module_resource(&self, module: &str, name: &[u8]) -> io::Result<Option<Cow<'_, [u8]>>> {
        read_from_pack(self.archive()?.module(module)?, &name::to_utf8(name))
    }

    fn module_resource_names(&self, module: &str) -> io::Result<Vec<Vec<u8>>> {
        names_in_pack(self.archive()?.module(module)?)
    }

    fn has_module(&self, module: &str) -> bool {
        matches!(self.archive().and_then(|archive| archive.module(module)), Ok(Some(_)))
    }

    fn module_names(&self) -> io::Result<Vec<String>> {
        let modules = self.archive()?.directory()?.records().filter(|record| !record.name.starts_with(b"/"));
        Ok(modules.map(|record| String::from_utf8_lossy(record.name).into()).collect())
    }

    fn class_path_entry_names(&self) -> io::Result<Vec<String>> {
        Ok(self.archive()?.entry_names()?.map(String::from).collect())
    }

    fn class_path_files(&self, entry: usize) -> io::Result<Vec<Vec<u8>>> {
        let records = self.archive()?.class_path_index()?.records();
        let files = records.filter(|record| record.entry as usize == entry && !record.name.ends_with(b"/"));
        let mut names: Vec<_> = files.map(|record| record.name.to_vec()).collect();
        names.sort_unstable();
        Ok(names)
    }

    fn class_path_resource(&self, name: &[u8]) -> io::Result<Vec<usize>> {
        Ok(self.archive()?.resources(name)?.iter().map(|record| record.entry as usize).collect())
    }

    fn read_class_path_resource(&self, entry: usize, name: &[u8]) -> io::Result<Option<Cow<'_, [u8]>>> {
        let archive = self.archive()?;
        let record = archive.resources(name)?.into_iter().find(|record| record.entry as usize == entry);
        record.map(|record| record.blob(&archive.file)?.decode(&[])).transpose()
    }

    fn class_path_class(&self, name: &[u8]) -> io::Result<Option<(usize, Cow<'_, [u8]>)>> {
        let archive = self.archive()?;
        let record = archive.class_path_index()?.find(&name::class_file(name)).next();
        record.map(|record| Ok((record.entry as usize, record.blob(&archive.file)?.decode(&[])?))).transpose()
    }

    fn home_file(&self, path: &[u8]) -> io::Result<Option<Cow<'_, [u8]>>> {
        let Some(path) = name::normalize(&name::to_utf8(path)) else { return Ok(None) };
        read_from_pack(self.archive()?.part(HOME_PACK)?, &path)
    }

    fn home_file_names(&self) -> io::Result<Vec<Vec<u8>>> {
        names_in_pack(self.archive()?.part(HOME_PACK)?)
    }
}
