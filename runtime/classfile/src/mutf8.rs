//! Text in the JVM's modified UTF-8 (JVMS 4.4.7).

use std::fmt;
use std::ops::Deref;

/// A borrowed string in modified UTF-8. Malformed bytes decode as U+FFFD.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Mutf8([u8]);

impl Mutf8 {
    #[inline]
    pub const fn from_bytes(bytes: &[u8]) -> &Self {
        // SAFETY: `Mutf8` is a transparent wrapper of `[u8]`.
        unsafe { &*(std::ptr::from_ref(bytes) as *const Self) }
    }

    /// For text with no NUL and nothing beyond U+FFFF, where the two encodings agree; see [`Self::encode`] otherwise.
    #[inline]
    pub const fn new(text: &str) -> &Self {
        Self::from_bytes(text.as_bytes())
    }

    pub fn encode(units: impl IntoIterator<Item = u16>) -> Vec<u8> {
        let mut bytes = Vec::new();
        for unit in units {
            let tail = |shift: u32| 0x80 | (unit >> shift) as u8 & 0x3f;
            match unit {
                1..0x80 => bytes.push(unit as u8),
                0 | 0x80..0x800 => bytes.extend([0xc0 | (unit >> 6) as u8, tail(0)]),
                _ => bytes.extend([0xe0 | (unit >> 12) as u8, tail(6), tail(0)]),
            }
        }
        bytes
    }

    pub fn utf16(&self) -> impl Iterator<Item = u16> + Clone {
        let mut bytes = self.0.iter().map(|&byte| u16::from(byte));
        std::iter::from_fn(move || {
            let first = bytes.next()?;
            let (mut unit, continuations) = match first {
                0..0x80 => (first, 0),
                0xc0..0xe0 => (first & 0x1f, 1),
                0xe0..0xf0 => (first & 0x0f, 2),
                _ => (0xfffd, 0),
            };
            for _ in 0..continuations {
                unit = bytes.next().map_or(0xfffd, |byte| unit << 6 | byte & 0x3f);
            }
            Some(unit)
        })
    }

    /// A class name as Java source and messages write it: with dots for slashes.
    pub fn dotted(&self) -> String {
        self.to_string().replace('/', ".")
    }

    /// The part of a class name before its last slash.
    pub fn package(&self) -> &Self {
        Self::from_bytes(&self.0[..self.0.iter().rposition(|&byte| byte == b'/').unwrap_or(0)])
    }
}

impl Deref for Mutf8 {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl AsRef<Mutf8> for Mutf8 {
    fn as_ref(&self) -> &Mutf8 {
        self
    }
}

impl AsRef<Mutf8> for str {
    fn as_ref(&self) -> &Mutf8 {
        Mutf8::new(self)
    }
}

impl PartialEq<str> for Mutf8 {
    #[inline]
    fn eq(&self, other: &str) -> bool {
        &self.0 == other.as_bytes()
    }
}

impl fmt::Display for Mutf8 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match std::str::from_utf8(&self.0) {
            Ok(text) => f.pad(text),
            Err(_) => f.pad(&String::from_utf16_lossy(&self.utf16().collect::<Vec<_>>())),
        }
    }
}

impl fmt::Debug for Mutf8 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.to_string(), f)
    }
}
