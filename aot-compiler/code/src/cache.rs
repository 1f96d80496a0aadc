//! Keeps compiled code between builds.
//!
//! The cache is a folder of a few [`Pack`] files. Builds only add and remove whole files, and keep open those that they
//! read, so any number may run at once or be killed. Trouble with the cache costs time and never fails a build.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, SystemTime};
use std::{env, fs, io, mem};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::pack::{self, Pack};

/// New entries are written when they reach this size, so an interrupted build keeps most of its work.
const FLUSH_SIZE: usize = 4 << 20;
/// Above this many packs, the smaller half of them are merged.
const MAX_PACKS: usize = 32;
/// A temporary file this old belongs to a build that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub struct Key(pub(crate) [u8; 16]);

impl Key {
    pub fn of(value: &impl Hash) -> Self {
        let mut hasher = KeyHasher(Vec::with_capacity(1024));
        value.hash(&mut hasher);
        Self(blake3::hash(&hasher.0).as_bytes().as_chunks().0[0])
    }
}

/// Gathers the bytes first, since BLAKE3 is slow on tiny pieces.
struct KeyHasher(Vec<u8>);

impl Hasher for KeyHasher {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        u64::from_le_bytes(blake3::hash(&self.0).as_bytes().as_chunks().0[0])
    }
}

struct OpenPack {
    pack: Pack,
    used: AtomicBool,
}

#[derive(Default)]
struct Pending {
    entries: BTreeMap<Key, Vec<u8>>,
    size: usize,
}

/// Entries that are put become visible to the next `Cache` that is opened.
pub struct Cache {
    folder: PathBuf,
    size_limit: u64,
    packs: Vec<OpenPack>,
    pending: Mutex<Pending>,
    trouble: OnceLock<String>,
}

impl Cache {
    pub const DEFAULT_SIZE_LIMIT: u64 = 1 << 30;

    /// `JAOT_CACHE_DIR`, or else jaot's folder in the user's cache.
    pub fn default_folder() -> Option<PathBuf> {
        let path = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let user_cache =
            || path("XDG_CACHE_HOME").filter(|path| path.is_absolute()).or(Some(path("HOME")?.join(".cache")));
        path("JAOT_CACHE_DIR").or_else(|| Some(user_cache()?.join("jaot")))
    }

    /// The cache owns the subfolder `code` of `folder`.
    pub fn open(folder: &Path, size_limit: u64) -> Self {
        let folder = folder.join("code");
        let mut cache =
            Self { folder, size_limit, packs: Vec::new(), pending: Mutex::default(), trouble: OnceLock::new() };
        for (path, _) in cache.pack_files() {
            match Pack::open(&path) {
                Ok(pack) => cache.packs.push(OpenPack { pack, used: AtomicBool::new(false) }),
                Err(error) => cache.note_unreadable(&path, &error),
            }
        }
        cache
    }

    pub fn get<T: DeserializeOwned>(&self, key: Key) -> Option<T> {
        self.packs.iter().find_map(|OpenPack { pack, used }| {
            let bytes = pack.get(key).inspect_err(|error| self.note_unreadable(&pack.path, error)).ok()??;
            used.store(true, Relaxed);
            postcard::from_bytes(&bytes).ok()
        })
    }

    pub fn put(&self, key: Key, value: &impl Serialize) {
        let bytes = postcard::to_allocvec(value).expect("cache entries are plain data");
        let mut pending = self.pending.lock().unwrap();
        pending.size += bytes.len();
        pending.entries.insert(key, bytes);
        if pending.size >= FLUSH_SIZE {
            let full = mem::take(&mut *pending);
            drop(pending);
            self.write(full);
        }
    }

    /// Writes the last entries and trims the cache. Returns a warning if anything went wrong since it was opened.
    pub fn close(self) -> Option<String> {
        self.write(mem::take(&mut *self.pending.lock().unwrap()));
        for open in self.packs.iter().filter(|open| open.used.load(Relaxed)) {
            // A cache that cannot be written is still good for reading.
            let _ = open.pack.file.set_modified(SystemTime::now());
        }
        self.evict();
        if let Err(error) = self.merge() {
            self.note_unwritable(&error);
        }
        self.trouble.into_inner()
    }

    fn write(&self, pending: Pending) {
        if pending.entries.is_empty() {
            return;
        }
        let written =
            fs::create_dir_all(&self.folder).and_then(|()| Pack::create(&self.folder, pending.entries.into_iter()));
        if let Err(error) = written {
            self.note_unwritable(&error);
        }
    }

    /// Removes abandoned files, and the packs that were used longest ago while the cache is too large.
    fn evict(&self) {
        let packs = self.pack_files().into_iter().scan(0, |total, (path, metadata)| {
            *total += metadata.len();
            Some((path, *total))
        });
        let surplus = packs.filter(|&(_, total)| total > self.size_limit).map(|(path, _)| path);
        let abandoned = self.files().filter(|(path, metadata)| {
            let age = metadata.modified().ok().and_then(|time| time.elapsed().ok());
            path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".tmp"))
                && age > Some(ABANDONED_AFTER)
        });
        for path in surplus.chain(abandoned.map(|(path, _)| path)) {
            // Another build may have removed it first.
            let _ = fs::remove_file(path);
        }
    }

    fn merge(&self) -> io::Result<()> {
        let mut files = self.pack_files();
        if files.len() <= MAX_PACKS {
            return Ok(());
        }
        files.sort_by_key(|(_, metadata)| metadata.len());
        files.truncate(files.len() - MAX_PACKS / 2);
        let packs: Vec<_> = files.iter().filter_map(|(path, _)| Pack::open(path).ok()).collect();
        let sources: BTreeMap<_, _> = packs.iter().flat_map(|pack| pack.keys().map(move |key| (key, pack))).collect();
        let entries = sources.into_iter().filter_map(|(key, pack)| Some((key, pack.get(key).ok()??)));
        let merged = Pack::create(&self.folder, entries)?;
        for pack in packs.iter().filter(|pack| pack.path != merged.path) {
            let _ = fs::remove_file(&pack.path);
        }
        Ok(())
    }

    fn files(&self) -> impl Iterator<Item = (PathBuf, fs::Metadata)> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        entries.filter_map(|entry| Some((entry.path(), entry.metadata().ok().filter(fs::Metadata::is_file)?)))
    }

    /// The most recently used come first.
    fn pack_files(&self) -> Vec<(PathBuf, fs::Metadata)> {
        let mut files: Vec<_> =
            self.files().filter(|(path, _)| path.extension() == Some(pack::EXTENSION.as_ref())).collect();
        files.sort_by_key(|(_, metadata)| std::cmp::Reverse(metadata.modified().ok()));
        files
    }

    fn note_unreadable(&self, path: &Path, error: &io::Error) {
        let message = match error.kind() {
            io::ErrorKind::NotFound => return,
            io::ErrorKind::InvalidData | io::ErrorKind::UnexpectedEof => {
                let _ = fs::remove_file(path);
                format!("the cache file {} was damaged; its code was compiled again", path.display())
            }
            _ => format!("cannot read the cache file {}: {error}", path.display()),
        };
        let _ = self.trouble.set(message);
    }

    fn note_unwritable(&self, error: &io::Error) {
        let _ = self.trouble.set(format!("cannot write to the cache in {}: {error}", self.folder.display()));
    }
}
