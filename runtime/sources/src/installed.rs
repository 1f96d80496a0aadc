//! Sources read from where they are installed.

use std::borrow::Cow;
use std::io;

use crate::folder::Folder;
use crate::{ClassPath, Error, JImage, Jdk, Sources, home, name};

/// The JDK and class path of this machine, for `jaot run` and `jaot build`.
pub struct InstalledSources {
    pub jdk: Jdk,
    pub image: JImage,
    pub class_path: ClassPath,
}

impl InstalledSources {
    pub fn new(jdk: Jdk, class_path: ClassPath) -> Result<Self, Error> {
        Ok(Self { image: JImage::open(&jdk)?, jdk, class_path })
    }
}

impl Sources for InstalledSources {
    fn module_resource(&self, module: &str, name: &[u8]) -> io::Result<Option<Cow<'_, [u8]>>> {
        Ok(self.image.resource(module, name)?.map(Cow::Borrowed))
    }

    fn module_resource_names(&self, module: &str) -> io::Result<Vec<Vec<u8>>> {
        Ok(self.image.resource_names(module))
    }

    fn has_module(&self, module: &str) -> bool {
        self.image.has_module(module)
    }

    fn module_names(&self) -> io::Result<Vec<String>> {
        Ok(self.image.module_names().to_vec())
    }

    fn class_path_entry_names(&self) -> io::Result<Vec<String>> {
        Ok(self.class_path.entries().iter().map(|entry| entry.name().to_owned()).collect())
    }

    fn class_path_files(&self, entry: usize) -> io::Result<Vec<Vec<u8>>> {
        self.class_path
            .entries()
            .get(entry)
            .map_or(Ok(Vec::new()), |entry| entry.file_names().map_err(io::Error::other))
    }

    fn class_path_resource(&self, name: &[u8]) -> io::Result<Vec<usize>> {
        let entries = self.class_path.entries().iter().enumerate();
        Ok(entries.filter(|(_, entry)| entry.has_resource(name)).map(|(index, _)| index).collect())
    }

    fn read_class_path_resource(&self, entry: usize, name: &[u8]) -> io::Result<Option<Cow<'_, [u8]>>> {
        self.class_path.entries().get(entry).map_or(Ok(None), |entry| entry.resource(name))
    }

    fn class_path_class(&self, name: &[u8]) -> io::Result<Option<(usize, Cow<'_, [u8]>)>> {
        self.class_path.class(name)
    }

    fn home_file(&self, path: &[u8]) -> io::Result<Option<Cow<'_, [u8]>>> {
        Ok(Folder::new(self.jdk.home()).read_file(&name::to_utf8(path))?.map(Cow::Owned))
    }

    fn home_file_names(&self) -> io::Result<Vec<Vec<u8>>> {
        home::file_names(&self.jdk)
    }
}
