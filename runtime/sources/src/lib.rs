//! Where classes and resources come from.
//!
//! Names of classes and resources are bytes in modified UTF-8, with slashes.

mod archive;
mod blob;
mod class_path;
mod error;
mod folder;
mod home;
mod installed;
mod jdk;
mod jimage;
mod mapping;
#[cfg(feature = "build")]
mod modules;
mod name;

use std::borrow::Cow;
use std::io;

pub use archive::EmbeddedSources;
#[cfg(feature = "build")]
pub use archive::{ArchiveSizes, JdkPacks, append_archive};
pub use class_path::{ClassPath, Entry, MAX_ENTRIES, MAX_FILE_SIZE, MAX_FILES, Manifest};
pub use error::Error;
pub use installed::InstalledSources;
pub use jdk::Jdk;
pub use jimage::JImage;
#[cfg(feature = "build")]
pub use modules::required_modules;

/// Everything that a VM reads to run a program: the JDK's modules, its `java.home` and the class path.
pub trait Sources: Send + Sync {
    /// A class file (`java/lang/String.class`) or other resource of a JDK module.
    fn module_resource(&self, module: &str, name: &[u8]) -> io::Result<Option<Cow<'_, [u8]>>>;

    /// The sorted names of a module's resources, or none if there is no such module.
    fn module_resource_names(&self, module: &str) -> io::Result<Vec<Vec<u8>>>;

    fn has_module(&self, module: &str) -> bool;

    /// Sorted.
    fn module_names(&self) -> io::Result<Vec<String>>;

    /// The class path's entries as the user named them, by index. A folder's name ends with a slash.
    fn class_path_entry_names(&self) -> io::Result<Vec<String>>;

    /// The sorted names of the files of one class-path entry.
    fn class_path_files(&self, entry: usize) -> io::Result<Vec<Vec<u8>>>;

    /// The indices, in order, of the class-path entries that have a file or folder called `name`.
    fn class_path_resource(&self, name: &[u8]) -> io::Result<Vec<usize>>;

    /// The contents of a resource of one class-path entry. A folder's contents are empty.
    fn read_class_path_resource(&self, entry: usize, name: &[u8]) -> io::Result<Option<Cow<'_, [u8]>>>;

    /// The class file for the class `name` (`a/b/C`) from the first class-path entry that has it, with that entry's
    /// index.
    fn class_path_class(&self, name: &[u8]) -> io::Result<Option<(usize, Cow<'_, [u8]>)>>;

    /// A file under `java.home` (`lib/tzdb.dat`, `conf/security/java.security`).
    fn home_file(&self, path: &[u8]) -> io::Result<Option<Cow<'_, [u8]>>>;

    /// The sorted paths of the files under `java.home` that programs read, and that executables therefore carry.
    fn home_file_names(&self) -> io::Result<Vec<Vec<u8>>>;
}
