//! The main section of a jar's manifest.

use std::io;

use crate::error::invalid;

/// The attributes of a manifest's main section.
#[derive(Debug, Default)]
pub struct Manifest {
    attributes: Vec<(String, String)>,
}

impl Manifest {
    /// Like `java.util.jar.Manifest`, it ignores a last line that has no line end. It also takes a byte-order mark.
    pub(crate) fn parse(bytes: &[u8]) -> io::Result<Self> {
        let mut rest = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        // Lines are joined before they are decoded, because they may break inside a character.
        let mut lines: Vec<Vec<u8>> = Vec::new();
        while let Some(end @ 1..) = rest.iter().position(|byte| b"\r\n".contains(byte)) {
            let (line, tail) = rest.split_at(end);
            rest = tail.strip_prefix(b"\r\n").unwrap_or(&tail[1..]);
            match (line.strip_prefix(b" "), lines.last_mut()) {
                (Some(continuation), Some(last)) => last.extend(continuation),
                _ => lines.push(line.into()),
            }
        }
        let attributes = lines.iter().map(|line| {
            let line = String::from_utf8_lossy(line);
            let attribute = line.split_once(": ").map(|(name, value)| (name.to_owned(), value.to_owned()));
            attribute
                .ok_or_else(|| invalid(format!("its manifest has the line {line:.80?}, which is not `Name: value`")))
        });
        Ok(Self { attributes: attributes.collect::<io::Result<_>>()? })
    }

    /// Names ignore case, and the last of several attributes counts.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.attributes.iter().rfind(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    /// As it is written, with dots or slashes.
    pub fn main_class(&self) -> Option<&str> {
        self.get("Main-Class").map(str::trim).filter(|name| !name.is_empty())
    }

    /// The modules and packages (`java.base`, `java.lang`) to open to the class path.
    pub fn add_opens(&self) -> impl Iterator<Item = (&str, &str)> {
        self.packages("Add-Opens")
    }

    /// The modules and packages to export to the class path.
    pub fn add_exports(&self) -> impl Iterator<Item = (&str, &str)> {
        self.packages("Add-Exports")
    }

    /// The only value that `java` allows is `ALL-UNNAMED`.
    pub fn enable_native_access(&self) -> Option<&str> {
        self.get("Enable-Native-Access")
    }

    pub(super) fn class_path(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.words("Class-Path")
    }

    pub(super) fn is_multi_release(&self) -> bool {
        self.get("Multi-Release").is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    fn words(&self, name: &str) -> std::str::SplitAsciiWhitespace<'_> {
        self.get(name).unwrap_or_default().split_ascii_whitespace()
    }

    fn packages(&self, name: &str) -> impl Iterator<Item = (&str, &str)> + use<'_> {
        self.words(name).filter_map(|word| word.split_once('/')).filter(|(_, package)| !package.contains('/'))
    }
}
