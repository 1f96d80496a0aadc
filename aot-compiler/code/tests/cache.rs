use std::fs;
use std::path::{Path, PathBuf};
use std::thread;

use jaot_code::{Cache, Key};

fn open(folder: &Path) -> Cache {
    Cache::open(folder, Cache::DEFAULT_SIZE_LIMIT)
}

fn value(number: u32) -> String {
    format!("value {number} ").repeat(10)
}

fn store(cache: Cache, numbers: impl IntoIterator<Item = u32>) -> Option<String> {
    numbers.into_iter().for_each(|number| cache.put(Key::of(&number), &value(number)));
    cache.close()
}

fn packs(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder.join("code")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn concurrent_builds_lose_nothing_and_leave_few_files() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    thread::scope(|scope| {
        for thread in 0..4 {
            scope.spawn(move || (0..30).for_each(|n| assert_eq!(store(open(folder), [thread * 30 + n]), None)));
        }
    });
    assert_eq!(open(folder).close(), None);
    assert!(packs(folder).len() <= 32);
    let cache = open(folder);
    for number in 0..120u32 {
        assert_eq!(cache.get(Key::of(&number)), Some(value(number)));
    }
    assert_eq!(cache.get::<String>(Key::of(&120u32)), None);
}

#[test]
fn damage_anywhere_is_reported_and_removed() {
    let folder = tempfile::tempdir().unwrap();
    store(open(folder.path()), 0..2);
    let [path] = &packs(folder.path())[..] else { panic!("one build writes one pack") };
    let good = fs::read(path).unwrap();
    for index in 0..good.len() {
        let mut flipped = good.clone();
        flipped[index] ^= 0x10;
        for damaged in [&flipped[..], &good[..index]] {
            fs::write(path, damaged).unwrap();
            let cache = open(folder.path());
            for number in 0..2u32 {
                assert!(cache.get::<String>(Key::of(&number)).is_none_or(|found| found == value(number)));
            }
            assert!(cache.close().unwrap().contains("damaged"), "byte {index}");
            assert!(!path.exists());
        }
    }
}

#[test]
fn the_size_is_bounded() {
    let folder = tempfile::tempdir().unwrap();
    for round in 0..10 {
        store(Cache::open(folder.path(), 5000), round * 10..round * 10 + 10);
    }
    let size: u64 = packs(folder.path()).iter().map(|path| path.metadata().unwrap().len()).sum();
    assert!((3000..=5000).contains(&size), "{size}");
}

#[test]
fn an_unwritable_cache_is_only_a_warning() {
    let file = tempfile::NamedTempFile::new().unwrap();
    assert!(store(open(file.path()), 0..1).unwrap().starts_with("cannot write to the cache"));
}
