//! One folder or jar of the class path.

use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};

use super::Manifest;
use super::jar::Jar;
use super::location::Location;
use crate::folder::Folder;
use crate::{Error, mapping, name};

pub struct Entry {
    name: String,
    path: PathBuf,
    /// A folder has no index: it may be huge, and a program may write classes there and then load them.
    pub(crate) jar: Option<Jar>,
}

impl Entry {
    /// Like `java`, it passes over what is missing or is no jar, but it refuses what was meant to be one.
    pub(super) fn open(location: &Location) -> io::Result<Option<(Self, io::Result<Manifest>)>> {
        let path = location.path.clone();
        let name = location.name.to_string_lossy();
        if location.is_folder {
            let name = format!("{}/", name.trim_end_matches('/'));
            return Ok(path.is_dir().then(|| (Self { name, path, jar: None }, Ok(Manifest::default()))));
        }
        if !path.is_file() {
            return Ok(None);
        }
        let bytes = mapping::map(&path)?;
        let is_named_as_jar = location.name.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("jar"));
        let is_meant_as_jar = bytes.starts_with(b"PK") || is_named_as_jar && !bytes.is_empty();
        match Jar::open(bytes) {
            Ok((jar, manifest)) => Ok(Some((Self { name: name.into(), path, jar: Some(jar) }, manifest))),
            Err(error) if is_meant_as_jar => Err(error),
            Err(_) => Ok(None),
        }
    }

    /// As the user named it. A folder's name ends with a slash.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Absolute.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_folder(&self) -> bool {
        self.jar.is_none()
    }

    /// The names (`a/b/C`) under which it has class files, sorted, including those that earlier entries hide.
    pub fn class_names(&self) -> Result<Vec<Vec<u8>>, Error> {
        let class_in = |file: &str| {
            let class = file.strip_suffix(".class")?;
            (!class.starts_with("META-INF/") && class != "module-info").then(|| name::from_utf8(class))
        };
        self.names(class_in)
    }

    /// The sorted names of its files, other than class files.
    pub fn resource_names(&self) -> Result<Vec<Vec<u8>>, Error> {
        self.names(|file| (!file.ends_with(".class") && !file.ends_with('/')).then(|| name::from_utf8(file)))
    }

    /// The sorted names of all its files.
    pub fn file_names(&self) -> Result<Vec<Vec<u8>>, Error> {
        self.names(|file| (!file.ends_with('/')).then(|| name::from_utf8(file)))
    }

    pub(super) fn hide_files(&mut self, is_hidden: impl Fn(&str) -> bool) {
        self.jar.iter_mut().for_each(|jar| jar.retain(|name| !is_hidden(name)));
    }

    fn names(&self, name_for: impl Fn(&str) -> Option<Vec<u8>>) -> Result<Vec<Vec<u8>>, Error> {
        let mut names: Vec<_> = match &self.jar {
            Some(jar) => jar.members().filter_map(|(file, _)| name_for(file)).collect(),
            None => {
                let files = self.folder().names().map_err(Error::reading(&self.name))?;
                files.iter().filter_map(|file| name_for(file)).collect()
            }
        };
        names.sort_unstable();
        Ok(names)
    }

    /// The class file for the class `name` (`a/b/C`).
    pub fn class(&self, name: &[u8]) -> io::Result<Option<Cow<'_, [u8]>>> {
        self.file(&name::class_file(name))
    }

    /// Whether it has a file or folder of this name.
    pub fn has_resource(&self, name: &[u8]) -> bool {
        let name = name::to_utf8(name);
        match &self.jar {
            Some(jar) => jar.member(&name).or_else(|| jar.member(&[&*name, b"/"].concat())).is_some(),
            None => self.folder().find(&name).is_some(),
        }
    }

    /// A folder's contents are empty.
    pub fn resource(&self, name: &[u8]) -> io::Result<Option<Cow<'_, [u8]>>> {
        Ok(self.file(&name::to_utf8(name))?.or_else(|| self.has_resource(name).then(Cow::default)))
    }

    pub(super) fn file(&self, name: &[u8]) -> io::Result<Option<Cow<'_, [u8]>>> {
        let contents = match &self.jar {
            Some(jar) => jar.member(name).map(|member| jar.blob(member)?.decode(&[])).transpose(),
            None => self.folder().read_file(name).map(|contents| contents.map(Cow::Owned)),
        };
        contents.map_err(|error| {
            let file = String::from_utf8_lossy(name);
            io::Error::new(error.kind(), format!("cannot read {file} in {}: {error}", self.name))
        })
    }

    pub(crate) fn folder(&self) -> Folder<'_> {
        Folder::new(&self.path)
    }
}
