//! Each native method of the JDK is implemented, or else `docs/compatibility.md` lists it.

use std::collections::BTreeSet;

use jaot_classfile::{ClassFile, access};
use jaot_sources::{ClassPath, InstalledSources, Jdk, Sources};
use jaot_vm::{Loader, native};

const DOCUMENT: &str = include_str!("../../../docs/compatibility.md");
const ANY_MAIN_CLASS: &str = "sun.security.tools.keytool.Main";
const HEADING: &str = "## Native methods that are left out";

/// The names in the first column of the section's tables: modules, classes and methods, with `*` for any ending.
fn listed() -> Vec<&'static str> {
    let section = DOCUMENT.split_once(HEADING).unwrap().1.split("\n## ").next().unwrap();
    let cells = section.lines().filter_map(|line| line.strip_prefix('|')?.split('|').next());
    cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect()
}

fn covers(entry: &str, method: &str) -> bool {
    match entry.strip_suffix('*') {
        Some(start) => method.starts_with(start),
        None => method == entry || method.rsplit_once('.').unwrap().0 == entry,
    }
}

/// The module's native methods that have no implementation whose types fit, as `package.Class.method`.
fn unimplemented(sources: &dyn Sources, module: &str) -> BTreeSet<String> {
    let mut missing = BTreeSet::new();
    for file in sources.module_resource_names(module).unwrap() {
        let Some(name) = file.strip_suffix(b".class") else { continue };
        let bytes = sources.module_resource(module, &file).unwrap().unwrap();
        if ClassFile::parse(&bytes).unwrap().methods.iter().any(|method| method.access & access::NATIVE != 0) {
            let class = Loader::application().load(str::from_utf8(name).unwrap()).unwrap();
            let methods = class.methods().iter().filter(|it| it.is_native() && !it.is_signature_polymorphic());
            let lacking = methods.filter(|method| native::find(method).is_none());
            missing.extend(lacking.map(|method| format!("{}.{}", class.java_name(), method.name())));
        }
    }
    missing
}

#[test]
fn the_document_lists_exactly_what_is_missing() {
    let class_path = ClassPath::parse(env!("CARGO_TARGET_TMPDIR").as_ref()).unwrap();
    let sources: &'static _ = Box::leak(Box::new(InstalledSources::new(Jdk::find().unwrap(), class_path).unwrap()));
    let (modules, mut entries) = (sources.module_names().unwrap(), listed());
    let wanted: Vec<_> = modules.iter().filter(|module| !entries.contains(&module.as_str())).collect();
    entries.retain(|&entry| !modules.iter().any(|module| module == entry));
    let missing: Vec<_> = jaot_launcher::image::boot(sources, ANY_MAIN_CLASS, &[], |_| {
        wanted.iter().flat_map(|module| unimplemented(sources, module)).collect()
    })
    .unwrap();

    let unlisted: Vec<_> = missing.iter().filter(|it| !entries.iter().any(|entry| covers(entry, it))).collect();
    let stale: Vec<_> = entries.iter().filter(|entry| !missing.iter().any(|it| covers(entry, it))).collect();
    assert!(unlisted.is_empty() && stale.is_empty(), "not listed: {unlisted:#?}\nlisted, but not missing: {stale:#?}");
}
