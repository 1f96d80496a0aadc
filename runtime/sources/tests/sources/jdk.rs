//! Reads the installed JDK.

use jaot_classfile::ClassFile;
use jaot_sources::{JImage, Jdk};

#[test]
fn finds_every_listed_resource_and_no_other() {
    let image = JImage::open(&Jdk::find().unwrap()).unwrap();
    assert!(image.module_names().iter().any(|name| name == "java.sql"));
    let names = image.resource_names("java.base");
    assert!(names.len() > 7000);
    for name in names {
        let bytes = image.resource("java.base", &name).unwrap().unwrap();
        if let Some(class) = name.strip_suffix(b".class") {
            assert_eq!(&**ClassFile::parse(bytes).unwrap().name, class);
        }
        assert_eq!(image.resource("java.base", &name[1..]).unwrap(), None);
    }
    assert_eq!(image.resource("java.sql", b"java/lang/String.class").unwrap(), None);
    assert!(!image.has_module("packages") && image.resource_names("packages").is_empty());
}

#[test]
fn finds_the_module_of_a_package() {
    let image = JImage::open(&Jdk::find().unwrap()).unwrap();
    for (package, module) in [
        ("java/util", Some("java.base")),
        ("java/util/logging", Some("java.logging")),
        ("java/awt", Some("java.desktop")),
        ("java", None),
        ("org/example", None),
        ("", None),
    ] {
        assert_eq!(image.module_of_package(package.as_bytes()).unwrap(), module, "{package}");
    }
}
