//! Read-only file mappings.

use std::fs::File;
use std::io;
use std::path::Path;

use memmap2::Mmap;

pub(crate) fn map(path: &Path) -> io::Result<Mmap> {
    map_file(&File::open(path)?)
}

pub(crate) fn map_file(file: &File) -> io::Result<Mmap> {
    // SAFETY: the JDK, jars and the executable are not rewritten in place while they are in use, which `java` requires
    // as well, and cache files are only ever replaced by renaming.
    unsafe { Mmap::map(file) }
}
