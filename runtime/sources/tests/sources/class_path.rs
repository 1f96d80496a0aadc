use std::path::Path;

use jaot_sources::{ClassPath, Error, Sources};

use crate::fixture::{Fixture, MANIFEST, NAMES, installed, resources, zip};

fn parse(path: &Path) -> Result<ClassPath, Error> {
    ClassPath::parse(path.as_os_str())
}

#[track_caller]
fn assert_refused<T>(outcome: Result<T, Error>, expected: &str) {
    let message = outcome.err().expect("it was accepted").to_string();
    assert!(message.contains(expected), "{message}");
}

#[test]
fn finds_what_java_finds() {
    let fixture = Fixture::new();
    let spec = fixture.tangle();
    let found = resources(&installed(&spec), &NAMES);
    assert_eq!(found, fixture.java_resources(&spec, &NAMES));
    assert!(
        found
            .starts_with("who [folder's who] [app] [spaced] [late] [open] [absolute] [versions] [versions] [script]\n")
    );
}

#[test]
fn the_first_entry_with_a_class_wins() {
    let fixture = Fixture::new();
    let sources = installed(&fixture.tangle());
    assert_eq!(sources.class_path_class(b"p/Newer").unwrap(), None);
    assert_eq!(sources.class_path_class(b"p/A").unwrap(), Some((0, b"folder's p/A.class".into())));
    assert_eq!(sources.class_path_class(b"p/Versioned").unwrap(), Some((6, b"25".into())));
    let listed = [(0, b"p/A".to_vec()), (6, b"p/OnlyVersioned".to_vec()), (6, b"p/Versioned".to_vec())];
    assert_eq!(sources.class_path.class_names().unwrap(), listed);
}

#[test]
fn an_empty_element_is_the_current_folder() {
    let class_path = ClassPath::parse("missing::.:".as_ref()).unwrap();
    let [entry] = class_path.entries() else { panic!("expected one entry") };
    assert_eq!((entry.name(), entry.path()), ("./", &*std::env::current_dir().unwrap()));
    assert_eq!(class_path.property(), "missing::.:");
}

#[test]
fn wildcards_expand_in_sorted_order() {
    let fixture = Fixture::new();
    for name in ["lib/b.jar", "lib/c.jar", "lib/a.jar", "lib/deeper/d.jar"] {
        fixture.jar(name, &[]);
    }
    let class_path = ClassPath::parse(fixture.spec(&["lib/*", "none/*"]).as_ref()).unwrap();
    assert_eq!(class_path.property(), &*fixture.spec(&["lib/a.jar", "lib/b.jar", "lib/c.jar", "none/*"]));
}

#[test]
fn reads_the_manifest_of_an_executable_jar() {
    let fixture = Fixture::new();
    fixture.jar("dep.jar", &[]);
    let text = "Main-Class: app.Ma\n in \nClass-Path: dep.jar\nAdd-Opens: java.base/java.lang  java.base/java.util\n\
                Add-Exports: java.base/sun.nio.ch malformed\nEnable-Native-Access: ALL-UNNAMED\n";
    for text in [text.into(), text.replace('\n', "\r"), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
        let (class_path, manifest) = ClassPath::from_jar(&fixture.jar("a:b.jar", &[(MANIFEST, &text)])).unwrap();
        assert_eq!(class_path.entries().len(), 2);
        assert_eq!(manifest.main_class(), Some("app.Main"));
        assert!(manifest.add_opens().eq([("java.base", "java.lang"), ("java.base", "java.util")]));
        assert!(manifest.add_exports().eq([("java.base", "sun.nio.ch")]));
        assert_eq!(manifest.enable_native_access(), Some("ALL-UNNAMED"));
    }
}

#[test]
fn explains_why_a_jar_cannot_be_run() {
    let fixture = Fixture::new();
    assert_refused(ClassPath::from_jar(&fixture.jar("a.jar", &[("x", "")])), "a.jar has no Main-Class");
    assert_refused(ClassPath::from_jar(&fixture.jar("b.jar", &[(MANIFEST, "Main-Class=A\n")])), "Main-Class=A");
    assert_refused(ClassPath::from_jar(&fixture.file("c.txt", "text")), "c.txt: it is not a jar");
    assert_refused(ClassPath::from_jar(&fixture.path("d.jar")), "d.jar: No such file");
    assert_refused(ClassPath::from_jar(&fixture.path("")), "it is a folder");
}

#[test]
fn refuses_a_truncated_jar() {
    let fixture = Fixture::new();
    let whole = zip(&[("A.class", "contents")]);
    for length in 1..whole.len() {
        assert_refused(parse(&fixture.file("cut.jar", &whole[..length])), "cut.jar: it is truncated");
    }
}

#[test]
fn refuses_a_member_beyond_the_size_limit() {
    let mut bytes = zip(&[("A.class", "contents")]);
    let directory = bytes.windows(4).position(|window| window == b"PK\x01\x02").unwrap();
    bytes[directory + 24..][..4].copy_from_slice(&(1_u32 << 31).to_le_bytes());
    assert_refused(parse(&Fixture::new().file("big.jar", bytes)), "A.class has 2147483648 bytes, more than the limit");
}

#[test]
fn a_damaged_jar_gives_errors_and_no_panic() {
    let fixture = Fixture::new();
    let whole = zip(&[("A.class", &"contents".repeat(9)), (MANIFEST, "Multi-Release: true\nClass-Path: a%20b\n")]);
    let mut unreadable_classes = 0;
    for position in 0..whole.len() {
        for flipped in [0x01, 0x80, 0xff] {
            let mut bytes = whole.clone();
            bytes[position] ^= flipped;
            if let Ok(Err(error)) = parse(&fixture.file("bad.jar", bytes)).map(|path| path.class(b"A").map(drop)) {
                assert!(error.to_string().starts_with("cannot read A.class in "), "{error}");
                unreadable_classes += 1;
            }
        }
    }
    assert!(unreadable_classes > 0);
}
