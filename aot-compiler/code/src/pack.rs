//! A file of cache entries, which never changes once it has its name.
//!
//! ```text
//! values    one after another
//! index     sorted by key: key, offset (u32), length (u32), checksum of key and value (u32)
//! footer    number of entries (u32), checksum of the index (u32), magic
//! ```

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use crate::Key;

pub const EXTENSION: &str = "pack";
const MAGIC: [u8; 8] = *b"jaotpak1";
const KEY_SIZE: usize = size_of::<Key>();
const ENTRY_SIZE: usize = KEY_SIZE + 12;
const FOOTER_SIZE: usize = 8 + MAGIC.len();

pub struct Pack {
    pub path: PathBuf,
    pub file: File,
    index: Vec<u8>,
}

fn word(bytes: &[u8], index: usize) -> u32 {
    u32::from_le_bytes(bytes.as_chunks().0[index])
}

fn checksum(key: Key, value: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&key.0);
    hasher.update(value);
    hasher.finalize()
}

fn damaged() -> io::Error {
    io::ErrorKind::InvalidData.into()
}

impl Pack {
    /// Damage is reported as [`io::ErrorKind::InvalidData`].
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let footer_offset = file.metadata()?.len().checked_sub(FOOTER_SIZE as u64).ok_or_else(damaged)?;
        let mut footer = [0; FOOTER_SIZE];
        file.read_exact_at(&mut footer, footer_offset)?;
        let index_size = word(&footer, 0) as usize * ENTRY_SIZE;
        let index_offset = footer_offset.checked_sub(index_size as u64).filter(|_| footer.ends_with(&MAGIC));
        let index_offset = index_offset.ok_or_else(damaged)?;
        let mut index = vec![0; index_size];
        file.read_exact_at(&mut index, index_offset)?;
        if crc32fast::hash(&index) != word(&footer, 1) {
            return Err(damaged());
        }
        Ok(Self { path: path.into(), file, index })
    }

    /// Writes a pack under a temporary name and then renames it, so that no reader sees part of one.
    pub fn create(folder: &Path, entries: impl Iterator<Item = (Key, Vec<u8>)>) -> io::Result<Self> {
        let mut out = BufWriter::new(tempfile::NamedTempFile::new_in(folder)?);
        let (mut index, mut offset) = (Vec::new(), 0);
        for (key, value) in entries {
            let end = u32::try_from(offset as usize + value.len()).map_err(|_| io::ErrorKind::FileTooLarge)?;
            let words = [offset, value.len() as u32, checksum(key, &value)].map(u32::to_le_bytes);
            index.push([&key.0, words.as_flattened()].concat());
            out.write_all(&value)?;
            offset = end;
        }
        index.sort_unstable();
        let count = index.len() as u32;
        let index = index.concat();
        out.write_all(&index)?;
        out.write_all([count, crc32fast::hash(&index)].map(u32::to_le_bytes).as_flattened())?;
        out.write_all(&MAGIC)?;
        let path = folder.join(&blake3::hash(&index).to_hex()[..32]).with_extension(EXTENSION);
        let file = out.into_inner()?.persist(&path)?;
        Ok(Self { path, file, index })
    }

    fn entries(&self) -> &[[u8; ENTRY_SIZE]] {
        self.index.as_chunks().0
    }

    pub fn keys(&self) -> impl Iterator<Item = Key> {
        self.entries().iter().map(|entry| Key(entry.as_chunks().0[0]))
    }

    pub fn get(&self, key: Key) -> io::Result<Option<Vec<u8>>> {
        let Ok(index) = self.entries().binary_search_by(|entry| entry[..KEY_SIZE].cmp(&key.0)) else { return Ok(None) };
        let words = &self.entries()[index][KEY_SIZE..];
        let mut value = vec![0; word(words, 1) as usize];
        self.file.read_exact_at(&mut value, word(words, 0).into())?;
        if checksum(key, &value) == word(words, 2) { Ok(Some(value)) } else { Err(damaged()) }
    }
}
