//! Conversions between the VM's names and those of files and zip members.

use std::borrow::Cow;

use jaot_classfile::Mutf8;

/// A name in modified UTF-8 as standard UTF-8.
pub(crate) fn to_utf8(name: &[u8]) -> Cow<'_, [u8]> {
    match str::from_utf8(name) {
        Ok(_) => Cow::Borrowed(name),
        Err(_) => String::from_utf16(&Mutf8::from_bytes(name).utf16().collect::<Vec<_>>())
            .map_or(Cow::Borrowed(name), |text| Cow::Owned(text.into_bytes())),
    }
}

pub(crate) fn from_utf8(name: &str) -> Vec<u8> {
    if name.is_ascii() { name.into() } else { Mutf8::encode(name.encode_utf16()) }
}

/// The name, in standard UTF-8, of the file that holds a class.
pub(crate) fn class_file(class: &[u8]) -> Vec<u8> {
    [&to_utf8(class), b".class".as_slice()].concat()
}

/// A path below some folder, without `.`, `..` and spare slashes; none if it leads elsewhere.
pub(crate) fn normalize(path: &[u8]) -> Option<Vec<u8>> {
    if path.starts_with(b"/") || path.contains(&0) {
        return None;
    }
    let mut parts = Vec::new();
    for part in path.split(|&byte| byte == b'/') {
        match part {
            b"" | b"." => {}
            b".." => _ = parts.pop()?,
            _ => parts.push(part),
        }
    }
    Some(parts.join(&b'/'))
}
