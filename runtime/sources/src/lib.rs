//! Where classes and resources come from.
//!
//! Names of classes and resources are bytes in modified UTF-8, with slashes.

mod class_path;
mod error;
mod installed;
mod jdk;
mod jimage;
mod mapping;
mod name;

use std::borrow::Cow;
use std::io;

pub use class_path::ClassPath;
pub use error::Error;
pub use installed::InstalledSources;
pub use jdk::Jdk;
pub use jimage::JImage;

/// Everything that a VM reads to run a program: the JDK's modules, its `java.home` and the class path.
pub trait Sources: Send + Sync {
    /// A class file (`java/lang/String.class`) or other resource of a JDK module.
    fn module_resource(&self, module: &str, name: &[u8]) -> io::Result<Option<Cow<'_, [u8]>>>;

    /// The sorted names of a module's resources, or none if there is no such module.
    fn module_resource_names(&self, module: &str) -> io::Result<Vec<Vec<u8>>>;

    fn has_module(&self, module: &str) -> bool;

    /// The class file for the class `name` (`a/b/C`) from the first class-path entry that has it, with that entry's
    /// index.
    fn class_path_class(&self, name: &[u8]) -> io::Result<Option<(usize, Cow<'_, [u8]>)>>;

    /// A file under `java.home` (`lib/tzdb.dat`, `conf/security/java.security`).
    fn home_file(&self, path: &[u8]) -> io::Result<Option<Cow<'_, [u8]>>>;
}
