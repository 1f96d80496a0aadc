//! Hashes the sources that decide what code a lowered function becomes, for cache keys.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

const SOURCES: [&str; 5] =
    ["src", "../code/src/record.rs", "../ir/src/op.rs", "../../runtime/frames/src", "../../runtime/abi/src"];

fn main() {
    let mut hasher = DefaultHasher::new();
    for source in SOURCES {
        println!("cargo::rerun-if-changed={source}");
        hash_tree(Path::new(source), &mut hasher);
    }
    println!("cargo::rustc-env=JAOT_BACK_END_SOURCES={:016x}", hasher.finish());
}

fn hash_tree(path: &Path, hasher: &mut impl Hasher) {
    if path.is_dir() {
        let mut children: Vec<_> = path.read_dir().unwrap().map(|child| child.unwrap().path()).collect();
        children.sort();
        children.iter().for_each(|child| hash_tree(child, hasher));
    } else {
        fs::read(path).unwrap().hash(hasher);
    }
}
