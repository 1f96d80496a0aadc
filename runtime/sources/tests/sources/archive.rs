use std::fs;
use std::path::PathBuf;
use std::process::Command;

use jaot_classfile::Mutf8;
use jaot_sources::{EmbeddedSources, InstalledSources, JdkPacks, Sources, append_archive};
use walkdir::WalkDir;

use crate::fixture::{Fixture, NAMES, installed, resources};

/// The second is too small for a dictionary.
const MODULES: [&str; 2] = ["java.logging", "java.se"];

fn build(fixture: &Fixture, sources: &InstalledSources, name: &str) -> PathBuf {
    let executable = fixture.file(name, b"\x7fELF and so on");
    let packs = JdkPacks::prepare(sources, &MODULES.map(String::from), &fixture.path("cache")).unwrap();
    let sizes = append_archive(&executable, &packs, &sources.class_path).unwrap();
    assert_eq!(executable.metadata().unwrap().len(), 14 + sizes.jdk + sizes.class_path);
    executable
}

#[test]
fn an_executable_carries_what_was_installed() {
    let fixture = Fixture::new();
    let installed = installed(&fixture.tangle());
    let embedded = EmbeddedSources::open(&build(&fixture, &installed, "app")).unwrap();

    assert_eq!(embedded.module_names().unwrap(), MODULES);
    assert!(embedded.has_module("java.se") && !embedded.has_module("java.sql") && !embedded.has_module("/home"));
    for module in MODULES {
        let names = installed.module_resource_names(module).unwrap();
        assert_eq!(embedded.module_resource_names(module).unwrap(), names);
        for name in names.iter().chain([&b"missing".to_vec(), &Vec::new()]) {
            assert_eq!(
                embedded.module_resource(module, name).unwrap(),
                installed.module_resource(module, name).unwrap()
            );
        }
    }

    let names = embedded.home_file_names().unwrap();
    for expected in ["release", "lib/tzdb.dat", "conf/security/java.security"] {
        assert!(names.contains(&expected.into()), "{expected}");
    }
    for name in names.iter().chain([&b"conf/../release".to_vec(), &b"conf".to_vec()]) {
        assert_eq!(embedded.home_file(name).unwrap(), installed.home_file(name).unwrap());
    }

    assert_eq!(embedded.class_path_entry_names().unwrap(), installed.class_path_entry_names().unwrap());
    assert_eq!(resources(&embedded, &NAMES), resources(&installed, &NAMES));
    assert_eq!(resources(&embedded, &["", "."]), resources(&installed, &["", "."]));
    for class in ["p/A", "p/Versioned", "p/OnlyVersioned", "p/Newer", "p"].map(str::as_bytes) {
        assert_eq!(embedded.class_path_class(class).unwrap(), installed.class_path_class(class).unwrap());
    }
}

#[test]
fn java_opens_the_executable_as_a_zip() {
    let fixture = Fixture::new();
    let executable = build(&fixture, &installed(&fixture.tangle()), "my app");
    let urls = ["cp/0/who", "cp/2/%C3%A9%20%E6%97%A5.txt", "cp/6/p/Versioned.class", "cp/1/p/"];
    let output = fixture.probe("missing", &[&["zip", executable.to_str().unwrap()][..], &urls].concat());
    assert_eq!(output.split_once('\n').unwrap().1, "folder's who\né\n25\n\n");
}

#[test]
fn members_of_a_jar_keep_their_times() {
    let fixture = Fixture::new();
    let time = rawzip::time::UtcDateTime::from_components(2022, 12, 21, 20, 54, 40, 0).unwrap();
    let mut jar = rawzip::ZipArchiveWriter::new(Vec::new());
    jar.new_dir("dated/").last_modified(time).create().unwrap();
    fixture.file("a.jar", jar.finish().unwrap());
    let executable = fs::read(build(&fixture, &installed(&fixture.spec(&["a.jar"])), "app")).unwrap();
    let zip = rawzip::ZipArchive::from_slice(&executable).unwrap();
    let times: Vec<_> = zip.entries().map(|member| member.unwrap().last_modified()).collect();
    assert_eq!(times, [rawzip::time::ZipDateTimeKind::Utc(time)]);
}

#[test]
fn names_are_in_modified_utf8() {
    let fixture = Fixture::new();
    fixture.file("out/𝒳.class", "in a folder");
    fixture.jar("a.jar", &[("𝒴.class", "in a jar")]);
    let installed = installed(&fixture.spec(&["out", "a.jar"]));
    let embedded = EmbeddedSources::open(&build(&fixture, &installed, "app")).unwrap();
    let classes = [(0, Mutf8::encode("𝒳".encode_utf16())), (1, Mutf8::encode("𝒴".encode_utf16()))];
    assert_eq!(installed.class_path.class_names().unwrap(), classes);
    for (entry, class) in classes {
        assert_eq!(installed.class_path_class(&class).unwrap().unwrap().0, entry);
        assert_eq!(embedded.class_path_class(&class).unwrap().unwrap().0, entry);
    }
}

#[test]
fn more_members_than_a_plain_zip_can_count() {
    let fixture = Fixture::new();
    let names: Vec<_> = (0..66_000).map(|number| format!("C{number}.class")).collect();
    fixture.jar("many.jar", &names.iter().map(|name| (&**name, &**name)).collect::<Vec<_>>());
    let executable = build(&fixture, &installed(&fixture.spec(&["many.jar"])), "app");
    let embedded = EmbeddedSources::open(&executable).unwrap();
    for name in &names {
        let class = name.strip_suffix(".class").unwrap().as_bytes();
        assert_eq!(embedded.class_path_class(class).unwrap(), Some((0, name.as_bytes().into())));
    }
    let output = fixture.probe("missing", &["zip", executable.to_str().unwrap(), "cp/0/C65999.class"]);
    assert_eq!(output, "66000\nC65999.class\n");
}

#[test]
fn builds_are_identical_whatever_the_cache_and_earlier_outputs() {
    let fixture = Fixture::new();
    fixture.file("out/A.class", "class");
    let build = |name| fs::read(build(&fixture, &installed(&fixture.spec(&["out"])), name)).unwrap();
    let first = build("out/first");
    assert!(build("out/from-cache") == first);
    for cached in WalkDir::new(fixture.path("cache")).into_iter().flatten().filter(|found| found.file_type().is_file())
    {
        let mut bytes = fs::read(cached.path()).unwrap();
        bytes[20] ^= 1;
        fs::write(cached.path(), bytes).unwrap();
    }
    assert!(build("out/from-damaged-cache") == first);
}

#[test]
fn an_unknown_module_is_refused() {
    let outcome = JdkPacks::prepare(&installed("missing"), &["../x".into()], &Fixture::new().path("cache"));
    assert_eq!(outcome.err().unwrap().to_string(), "the JDK has no module ../x");
}

/// Runs a copy of this test program with an archive appended, which takes the first branch.
#[test]
fn a_running_executable_reads_its_own_archive() {
    const CARRIER: &str = "JAOT_TEST_HAS_ARCHIVE";
    let own = EmbeddedSources::new();
    if std::env::var_os(CARRIER).is_some() {
        assert_eq!(own.class_path_class(b"A").unwrap(), Some((0, b"class".into())));
        return;
    }
    let error = own.class_path_class(b"A").unwrap_err().to_string();
    assert!(error.contains("does not end with an archive"), "{error}");

    let fixture = Fixture::new();
    fixture.file("out/A.class", "class");
    let sources = installed(&fixture.spec(&["out"]));
    let executable = fixture.path("built");
    fs::copy(std::env::current_exe().unwrap(), &executable).unwrap();
    let packs = JdkPacks::prepare(&sources, &[], &fixture.path("cache")).unwrap();
    append_archive(&executable, &packs, &sources.class_path).unwrap();
    // Linux refuses to run a file that is open for writing, as it may be in a child that another test is starting.
    let copy = fixture.path("copy");
    assert!(Command::new("cp").args([&executable, &copy]).status().unwrap().success());
    let output = Command::new(copy).arg("reads_its_own_archive").env(CARRIER, "1").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("ok. 1 passed"), "{output:?}");
}
