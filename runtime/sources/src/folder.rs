//! Files under a folder, by names that cannot lead out of it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use walkdir::{DirEntry, WalkDir};

use crate::class_path::{check_count, check_size};
use crate::name;

/// Names are in standard UTF-8.
#[derive(Clone, Copy)]
pub(crate) struct Folder<'a>(&'a Path);

impl<'a> Folder<'a> {
    pub fn new(path: &'a Path) -> Self {
        Self(path)
    }

    /// The file or folder called `name`, if there is one.
    pub fn find(self, name: &[u8]) -> Option<(PathBuf, fs::Metadata)> {
        let path = self.0.join(OsStr::from_bytes(&name::normalize(name)?));
        let metadata = fs::metadata(&path).ok().filter(|found| found.is_file() || found.is_dir())?;
        Some((path, metadata))
    }

    pub fn read_file(self, name: &[u8]) -> io::Result<Option<Vec<u8>>> {
        let Some((path, metadata)) = self.find(name).filter(|(_, metadata)| metadata.is_file()) else {
            return Ok(None);
        };
        check_size(name, metadata.len())?;
        fs::read(path).map(Some)
    }

    /// Everything below, sorted; a folder's name ends with a slash. It leaves out what Java could not load either:
    /// broken or looping links, unreadable folders, special files and names that are not UTF-8.
    ///
    /// The working folder is the default class path, and its hidden files (`.git`, `.env`) must not end up in an
    /// executable, so those are left out too.
    pub fn names(self) -> io::Result<Vec<String>> {
        let mut names = Vec::new();
        let holds_working_folder = std::env::current_dir().is_ok_and(|folder| folder.starts_with(self.0));
        let is_wanted = |found: &DirEntry| !(holds_working_folder && found.file_name().as_bytes().starts_with(b"."));
        for found in WalkDir::new(self.0).follow_links(true).min_depth(1).into_iter().filter_entry(is_wanted).flatten()
        {
            let Some(name) = found.path().strip_prefix(self.0).ok().and_then(Path::to_str) else { continue };
            if found.file_type().is_dir() {
                names.push(format!("{name}/"));
            } else if found.file_type().is_file() {
                names.push(name.to_owned());
            }
            check_count(names.len())?;
        }
        names.sort_unstable();
        Ok(names)
    }
}
