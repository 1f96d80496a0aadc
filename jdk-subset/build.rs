//! Compiles the Java sources as part of java.base and writes the table that `src/lib.rs` includes.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use jaot_classfile::{ClassFile, Constant};
use jaot_sources::Jdk;

const SUFFIX: &str = "$Patch";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=java");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let classes = out.join("classes");
    if classes.exists() {
        fs::remove_dir_all(&classes)?;
    }
    let status = Command::new(Jdk::find().map_err(|error| error.to_string())?.home().join("bin/javac"))
        .args(["--patch-module", "java.base=java", "-Xlint:all", "-Werror", "-XDstringConcat=inline", "-d"])
        .arg(&classes)
        .args(files(Path::new("java")))
        .status()?;
    if !status.success() {
        return Err("javac failed".into());
    }
    let mut table = String::from("&[");
    for file in files(&classes) {
        let bytes = fs::read(&file)?;
        let class = ClassFile::parse(&bytes)?;
        let name = class.name.to_string();
        let is_patch = name.ends_with(SUFFIX);
        fs::write(&file, without_suffix(&class))?;
        let name = name.replace(SUFFIX, "");
        writeln!(table, "Addition {{ name: {name:?}, is_patch: {is_patch}, bytes: include_bytes!({file:?}) }},")?;
    }
    Ok(fs::write(out.join("additions.rs"), table + "]")?)
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).collect()
}

/// The class file with every mention of a patch turned into one of the class that it patches.
fn without_suffix(class: &ClassFile) -> Vec<u8> {
    let (mut bytes, mut copied) = (Vec::new(), 0);
    for (index, &offset) in class.constant_offsets.iter().enumerate() {
        if let Constant::Utf8(text) = class.pool().get(index as u16)
            && text.to_string().contains(SUFFIX)
        {
            let (renamed, length_at) = (text.to_string().replace(SUFFIX, ""), offset as usize + 1);
            bytes.extend(&class.bytes[copied..length_at]);
            bytes.extend((renamed.len() as u16).to_be_bytes());
            bytes.extend(renamed.as_bytes());
            copied = length_at + 2 + text.len();
        }
    }
    bytes.extend(&class.bytes[copied..]);
    bytes
}
