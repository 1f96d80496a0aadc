//! The module path. Its modules become the first entries of the class path, and the JDK makes modules of those.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use jaot_classfile::{ClassFile, Constant, Reader};

use super::location::Location;
use super::{ClassPath, Entry};
use crate::Error;

const DESCRIPTOR: &str = "module-info.class";

fn is_module(path: &Path) -> bool {
    path.join(DESCRIPTOR).is_file() || path.is_file() && path.extension().is_some_and(|extension| extension == "jar")
}

/// An element is a module or a folder of modules. Like `java`, this passes over one that is missing.
fn modules_in(element: &Path) -> Result<Vec<PathBuf>, Error> {
    if !element.is_dir() || is_module(element) {
        return Ok(vec![element.into()]);
    }
    let children = fs::read_dir(element).and_then(|children| children.map(|child| Ok(child?.path())).collect());
    let mut modules: Vec<PathBuf> = children.map_err(Error::reading(element))?;
    modules.retain(|path| is_module(path));
    modules.sort();
    Ok(modules)
}

impl ClassPath {
    /// A class path with no entries, which is the default beside a main module.
    pub fn empty() -> Self {
        Self { entries: Vec::new(), property: Default::default() }
    }

    /// Puts the modules of the argument of `java --module-path` in front, and returns how many there are.
    pub fn add_modules(&mut self, spec: &OsStr) -> Result<usize, Error> {
        let mut modules = Vec::new();
        for element in std::env::split_paths(spec) {
            for location in modules_in(&element)?.iter().filter_map(|path| Location::of_element(path)) {
                modules.extend(Entry::open(&location).map_err(Error::reading(&location.name))?.map(|(entry, _)| entry));
            }
        }
        let count = modules.len();
        self.entries.splice(..0, modules);
        if self.entries.len() > super::MAX_ENTRIES { Err(Error::TooManyEntries) } else { Ok(count) }
    }

    /// The main class that the descriptor of the module `name` records, with slashes.
    pub fn main_class_of_module(&self, name: &str) -> Option<String> {
        self.entries.iter().find_map(|entry| {
            let bytes = entry.file(DESCRIPTOR.as_bytes()).ok()??;
            let file = ClassFile::parse(&bytes).ok()?;
            let pool = file.pool();
            let Constant::Module { name: own } =
                pool.get(Reader::new(file.attributes.find(pool, "Module")?).u16().ok()?)
            else {
                return None;
            };
            let main = pool.class_name(file.attributes.index(pool, "ModuleMainClass")?).ok()?;
            (pool.utf8(own).ok()? == name).then(|| main.to_string())
        })
    }
}
