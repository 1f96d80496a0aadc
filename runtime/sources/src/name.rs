//! Conversions between the VM's names and those of files and zip members.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use jaot_classfile::Mutf8;

/// A name in modified UTF-8 as standard UTF-8.
pub(crate) fn to_utf8(name: &[u8]) -> Cow<'_, [u8]> {
    match str::from_utf8(name) {
        Ok(_) => Cow::Borrowed(name),
        Err(_) => String::from_utf16(&Mutf8::from_bytes(name).utf16().collect::<Vec<_>>())
            .map_or(Cow::Borrowed(name), |text| Cow::Owned(text.into_bytes())),
    }
}

/// Reads the file `name` under `folder`. A name that could lead out of the folder names nothing.
pub(crate) fn read_below(folder: &Path, name: &[u8]) -> io::Result<Option<Vec<u8>>> {
    use io::ErrorKind::{InvalidFilename, IsADirectory, NotADirectory, NotFound};
    if name.contains(&0) || name.split(|&byte| byte == b'/').any(|part| matches!(part, b"" | b"." | b"..")) {
        return Ok(None);
    }
    match std::fs::read(folder.join(OsStr::from_bytes(name))) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if matches!(error.kind(), NotFound | NotADirectory | IsADirectory | InvalidFilename) => Ok(None),
        Err(error) => Err(error),
    }
}
