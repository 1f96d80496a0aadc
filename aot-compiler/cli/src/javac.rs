//! Compiles a program that is given as a source file.

use std::ffi::OsString;
use std::fs;
use std::path::{self, Path};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use jaot_classfile::ClassFile;
use jaot_sources::{ClassPath, Jdk};
use tempfile::TempDir;

use crate::arguments::ClassPathOption;
use crate::main_class;

pub struct Compiled {
    pub folder: TempDir,
    pub class_path: OsString,
    pub main_class: String,
}

/// Like `java Main.java`, it also compiles the files of the same source tree that the program uses.
pub fn compile(jdk: &Jdk, source: &Path, libraries: &ClassPathOption) -> Result<Compiled> {
    let cannot_read = || format!("cannot read {}", source.display());
    let text = fs::read(source).with_context(cannot_read)?;
    let file = path::absolute(source).with_context(cannot_read)?;
    let root = file.ancestors().nth(1 + package_depth(&String::from_utf8_lossy(&text))).or(file.parent());
    let folder = tempfile::tempdir().context("cannot make a temporary folder")?;

    // The current folder is left out unless it was asked for, since an executable carries its whole class path.
    let mut class_path = OsString::from(folder.path());
    if let Some(libraries) = libraries.class_path.clone().or_else(|| std::env::var_os("CLASSPATH")) {
        class_path.extend([":".into(), libraries]);
    }
    let javac = jdk.home().join("bin/javac");
    let status = Command::new(&javac)
        .args(["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-proc:none", "-Xprefer:source", "-d"])
        .arg(folder.path())
        .args(root.into_iter().flat_map(|root| ["--source-path".as_ref(), root.as_os_str()]))
        .args(["--class-path".as_ref(), &*class_path, file.as_os_str()])
        .status()
        .with_context(|| format!("cannot run {}", javac.display()))?;
    ensure!(status.success(), "javac could not compile {}", source.display());

    let main_class = find_main_class(folder.path(), source)?;
    Ok(Compiled { folder, class_path, main_class })
}

/// How many names the package declaration has.
fn package_depth(mut text: &str) -> usize {
    loop {
        text = text.trim_start();
        let Some((_, end)) = [("//", "\n"), ("/*", "*/")].into_iter().find(|(start, _)| text.starts_with(start)) else {
            break;
        };
        text = text[2..].split_once(end).map_or("", |(_, rest)| rest);
    }
    let name = text.strip_prefix("package").filter(|rest| rest.starts_with(char::is_whitespace));
    name.and_then(|rest| rest.split_once(';')).map_or(0, |(name, _)| name.split('.').count())
}

/// Of the file's classes, one with a main method is preferred, and then the one that is named after the file.
fn find_main_class(folder: &Path, source: &Path) -> Result<String> {
    let classes = ClassPath::parse(folder.as_os_str())?;
    let (file_name, stem) = (source.file_name().unwrap_or_default(), source.file_stem().unwrap_or_default());
    let candidates = classes.class_names()?.into_iter().filter_map(|(_, name)| {
        let (_, bytes) = classes.class(&name).ok()??;
        let class = ClassFile::parse(&bytes).ok()?;
        let origin = class.pool().utf8(class.attributes.index(class.pool(), "SourceFile")?).ok()?;
        let name = class.name.dotted();
        let is_namesake = name.rsplit('.').next() == stem.to_str();
        (*origin.to_string() == *file_name).then(|| (!main_class::declares_main(&class), !is_namesake, name))
    });
    candidates.min().map(|(.., name)| name).with_context(|| format!("{} declares no class", source.display()))
}
