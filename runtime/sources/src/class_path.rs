//! The class path.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::io;
use std::path::PathBuf;

use crate::error::invalid;
use crate::{Error, name};

pub struct ClassPath {
    entries: Vec<Entry>,
}

pub struct Entry {
    path: PathBuf,
}

impl Entry {
    pub fn path(&self) -> &std::path::Path {
        &self.path
    }
}

impl ClassPath {
    pub fn parse(spec: &OsStr) -> Result<Self, Error> {
        let entries: Vec<_> = std::env::split_paths(spec).map(|path| Entry { path }).collect();
        match entries.iter().find(|entry| entry.path.is_file()) {
            Some(jar) => Err(Error::reading(&jar.path)(invalid("jars are not implemented"))),
            None => Ok(Self { entries }),
        }
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn class(&self, name: &[u8]) -> io::Result<Option<(usize, Cow<'_, [u8]>)>> {
        let file = [&name::to_utf8(name), b".class".as_slice()].concat();
        for (index, entry) in self.entries.iter().enumerate() {
            if let Some(bytes) = name::read_below(&entry.path, &file)? {
                return Ok(Some((index, bytes.into())));
            }
        }
        Ok(None)
    }
}
