//! Read-only file mappings.

use std::fs::File;
use std::io;
use std::path::Path;

use memmap2::Mmap;

pub(crate) fn map(path: &Path) -> io::Result<Mmap> {
    let file = File::open(path)?;
    // SAFETY: the JDK, jars and the executable are not rewritten in place while they are in use, which `java` requires
    // as well, and cache files are only ever replaced by renaming.
    unsafe { Mmap::map(&file) }
}
