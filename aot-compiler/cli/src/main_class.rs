//! Checks that the main class exists, and explains the usual mistakes.

use std::borrow::Cow;
use std::io;
use std::path::Path;

use anyhow::{Context, Result, bail};
use jaot_classfile::{ClassFile, Mutf8, access};
use jaot_sources::InstalledSources;

const MOST_SUGGESTIONS: usize = 5;
/// More superclasses and interfaces than this mean a circular hierarchy, which loading reports.
const MOST_SUPERTYPES: usize = 1000;

/// `a.b.C` as a class file has it.
pub fn internal_name(name: &str) -> Vec<u8> {
    Mutf8::encode(name.replace('.', "/").encode_utf16())
}

/// The class file that the application's loader finds for `name`.
pub fn find_class<'s>(sources: &'s InstalledSources, name: &Mutf8) -> io::Result<Option<Cow<'s, [u8]>>> {
    if let Some(module) = sources.image.module_of_package(name.package())?
        && let Some(bytes) = sources.image.resource(module, &[name.to_string().as_bytes(), b".class"].concat())?
    {
        return Ok(Some(bytes.into()));
    }
    Ok(sources.class_path.class(name)?.map(|(_, bytes)| bytes))
}

pub fn declares_main(class: &ClassFile<'_>) -> bool {
    class.methods.iter().any(|method| {
        let descriptor = method.descriptor;
        method.name == "main"
            && method.access & access::PRIVATE == 0
            && (descriptor == "([Ljava/lang/String;)V" || descriptor == "()V")
    })
}

pub fn check(sources: &InstalledSources, name: &str) -> Result<()> {
    let internal = internal_name(name);
    let found =
        find_class(sources, Mutf8::from_bytes(&internal)).with_context(|| format!("cannot read the class {name}"))?;
    let Some(bytes) = found else {
        let class_path = sources.class_path.property().display();
        bail!("there is no class {name} on the class path \"{class_path}\"{}", advice(sources, name));
    };
    let class = ClassFile::parse(&bytes).with_context(|| format!("cannot load the class {name}"))?;
    if **class.name != *internal {
        let (actual, file) = (class.name.dotted(), class.name);
        bail!(
            "the file for {name} holds the class {actual}; name that class, and put the folder in which its file is \
             {file}.class on the class path"
        );
    }
    if !may_have_main(sources, internal) {
        bail!("the class {name} has no method `void main(String[])` or `void main()`{}", alternatives(sources));
    }
    Ok(())
}

/// A supertype that cannot be read counts as having one, so that loading gets to report it.
fn may_have_main(sources: &InstalledSources, name: Vec<u8>) -> bool {
    let mut pending = vec![name];
    for _ in 0..MOST_SUPERTYPES {
        let Some(name) = pending.pop() else { return false };
        let Ok(Some(bytes)) = find_class(sources, Mutf8::from_bytes(&name)) else { break };
        match ClassFile::parse(&bytes) {
            Ok(class) if !declares_main(&class) => {
                pending.extend(class.super_name.iter().chain(&class.interfaces).map(|name| name.to_vec()));
            }
            _ => break,
        }
    }
    true
}

fn advice(sources: &InstalledSources, name: &str) -> String {
    if name.ends_with(".jar") {
        return format!("; to use a jar's main class, write --jar {name}");
    }
    if name.ends_with(".java") {
        return "; nor is there such a file".into();
    }
    if let Some(stem) = name.strip_suffix(".class") {
        let class_in_file =
            std::fs::read(name).ok().and_then(|bytes| Some(ClassFile::parse(&bytes).ok()?.name.dotted()));
        return format!("; name the class, not its file: {}", class_in_file.unwrap_or(stem.replace('/', ".")));
    }
    let wanted = name.replace('/', ".").to_lowercase();
    let simple = |name: &str| name.rsplit('.').next().unwrap_or_default().to_owned();
    let distances = class_names(sources).into_iter().map(|candidate| {
        let lower = candidate.to_lowercase();
        let whole = strsim::damerau_levenshtein(&wanted, &lower);
        (whole.min(1 + strsim::damerau_levenshtein(&simple(&wanted), &simple(&lower))), candidate)
    });
    if let Some((_, nearest)) = distances.min().filter(|&(distance, _)| distance <= 2) {
        return format!("; did you mean {nearest}?");
    }
    let source = format!("{}.java", name.replace('.', "/"));
    if Path::new(&source).is_file() {
        return format!("; compile {source} first, or build from it: jaot build {source}");
    }
    alternatives(sources)
}

fn class_names(sources: &InstalledSources) -> Vec<String> {
    let names = sources.class_path.class_names().unwrap_or_default();
    names.iter().map(|(_, name)| Mutf8::from_bytes(name).dotted()).collect()
}

fn alternatives(sources: &InstalledSources) -> String {
    let has_main = |name: &String| {
        let found = sources.class_path.class(&internal_name(name)).ok().flatten();
        found.is_some_and(|(_, bytes)| ClassFile::parse(&bytes).is_ok_and(|class| declares_main(&class)))
    };
    let mut names: Vec<_> = class_names(sources).into_iter().filter(has_main).take(MOST_SUGGESTIONS + 1).collect();
    if let Some(surplus) = names.get_mut(MOST_SUGGESTIONS) {
        *surplus = "...".into();
    }
    if names.is_empty() { String::new() } else { format!("; these classes have a main method: {}", names.join(", ")) }
}
