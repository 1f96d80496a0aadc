//! The classes and resources that travel in an executable, after its ELF contents.
//!
//! | part | contents |
//! |---|---|
//! | packs | one for each JDK module and one for `java.home`, as they are in the cache |
//! | entry names | the class path's entries, each followed by a zero byte |
//! | class-path index | where each file's data is in the zip |
//! | directory | an index of the parts above |
//! | zip | each class-path entry's files under `cp/<entry index>/` |
//!
//! The zip's comment, which ends the file, gives the directory's position. A pack is an index, a zstd dictionary and
//! files compressed one by one. Names in indices are in standard UTF-8.

#[cfg(feature = "build")]
mod cache;
mod index;
#[cfg(feature = "build")]
mod pack;
mod reader;
#[cfg(feature = "build")]
mod writer;

#[cfg(feature = "build")]
pub use self::{
    cache::JdkPacks,
    writer::{ArchiveSizes, append_archive},
};
pub use reader::EmbeddedSources;

// Keys of the directory besides module names, which never have a slash.
const HOME_PACK: &str = "/home";
const ENTRY_NAMES: &str = "/entries";
const CLASS_PATH_INDEX: &str = "/class-path";

/// The key in a pack's index of its dictionary. No file has an empty name.
const DICTIONARY: &[u8] = b"";

/// Changes with the format of any part.
const FORMAT: &str = "jaot-archive-1";

/// The format, a space and 16 hexadecimal digits.
const TRAILER_SIZE: usize = FORMAT.len() + 17;

#[cfg(feature = "build")]
fn trailer(directory: u64) -> String {
    format!("{FORMAT} {directory:016x}")
}

/// The position of the directory, if these are the bytes of an executable with an archive.
fn directory_position(file: &[u8]) -> Option<usize> {
    let trailer = str::from_utf8(file.last_chunk::<TRAILER_SIZE>()?).ok()?;
    usize::from_str_radix(trailer.strip_prefix(FORMAT)?.strip_prefix(' ')?, 16).ok()
}

#[cfg(feature = "build")]
fn crc(bytes: &[u8]) -> u32 {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    crc.sum()
}
