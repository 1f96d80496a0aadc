//! Sources read from where they are installed.

use std::borrow::Cow;
use std::io;

use crate::{ClassPath, Error, JImage, Jdk, Sources, name};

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

    fn class_path_class(&self, name: &[u8]) -> io::Result<Option<(usize, Cow<'_, [u8]>)>> {
        self.class_path.class(name)
    }

    fn home_file(&self, path: &[u8]) -> io::Result<Option<Cow<'_, [u8]>>> {
        Ok(name::read_below(self.jdk.home(), &name::to_utf8(path))?.map(Cow::Owned))
    }
}
