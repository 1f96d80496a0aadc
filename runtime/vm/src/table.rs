//! A hash table in the arena, from names to metadata. Reading takes no lock.

use std::sync::Mutex;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use crate::arena::{Arena, Slot, Span};

/// A hash that is the same in every process, since images hold it.
pub fn stable_hash(bytes: &[u8]) -> u32 {
    use std::hash::Hasher;
    let mut hasher = rustc_hash::FxHasher::default();
    hasher.write(bytes);
    hasher.finish() as u32
}

pub trait Named {
    fn key(&self) -> &[u8];
}

struct Bucket<T: 'static> {
    hash: AtomicU32,
    item: Slot<T>,
}

pub struct Table<T: 'static> {
    buckets: Slot<Span<Bucket<T>>>,
    count: AtomicU32,
}

static WRITING: Mutex<()> = Mutex::new(());

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { buckets: Slot::default(), count: AtomicU32::new(0) }
    }
}

impl<T: Named> Table<T> {
    fn buckets(&self) -> &'static [Bucket<T>] {
        self.buckets.get().map_or(&[], Span::get)
    }

    fn probe(buckets: &[Bucket<T>], hash: u32) -> impl Iterator<Item = &Bucket<T>> {
        (0..buckets.len()).map(move |step| &buckets[(hash as usize + step) & (buckets.len() - 1)])
    }

    pub fn get(&self, key: &[u8]) -> Option<&'static T> {
        let hash = stable_hash(key);
        let occupied = Self::probe(self.buckets(), hash).map_while(|bucket| Some((bucket.item.get()?, &bucket.hash)));
        occupied.filter(|(_, found)| found.load(Relaxed) == hash).map(|(item, _)| item).find(|item| item.key() == key)
    }

    /// Adds `item` unless its name is taken, and returns what the table then has for that name.
    pub fn insert(&self, item: &'static T) -> &'static T {
        let _writing = crate::lock(&WRITING);
        if let Some(existing) = self.get(item.key()) {
            return existing;
        }
        let old = self.buckets();
        if self.count.fetch_add(1, Relaxed) as usize * 2 >= old.len() {
            let empty = |_| Bucket { hash: AtomicU32::new(0), item: Slot::default() };
            let grown = Arena::of(self).list((0..(old.len() * 4).max(4)).map(empty));
            self.iter().for_each(|item| Self::place(grown, item));
            self.buckets.set(Arena::of(self).put(Span::new(grown)));
        }
        Self::place(self.buckets(), item);
        item
    }

    fn place(buckets: &[Bucket<T>], item: &'static T) {
        let hash = stable_hash(item.key());
        let free = Self::probe(buckets, hash).find(|bucket| bucket.item.get().is_none()).expect("a free bucket");
        free.hash.store(hash, Relaxed);
        free.item.set(item);
    }

    pub fn iter(&self) -> impl Iterator<Item = &'static T> + use<T> {
        self.buckets().iter().filter_map(|bucket| bucket.item.get())
    }
}
