use jaot_sources::required_modules;

use crate::fixture::{Fixture, installed};

const ALWAYS: [&str; 6] = ["java.base", "java.logging", "jdk.charsets", "jdk.localedata", "jdk.net", "jdk.zipfs"];

fn extra_modules(spec: &str, seeds: &[&str]) -> String {
    let modules = required_modules(&installed(spec), seeds);
    assert!(ALWAYS.iter().all(|always| modules.iter().any(|module| module == always)), "{modules:?}");
    modules.into_iter().filter(|module| !ALWAYS.contains(&module.as_str())).collect::<Vec<_>>().join(" ")
}

#[test]
fn seeds_bring_what_they_require_and_the_providers_that_they_use() {
    assert_eq!(extra_modules("missing", &["no.such.Thing"]), "");
    assert_eq!(extra_modules("missing", &["java.sql"]), "java.sql java.transaction.xa java.xml");
    let management = extra_modules("missing", &["java.lang.management.ManagementFactory"]);
    assert!(management.contains("jdk.management") && !management.contains("jfr"), "{management}");
    assert_eq!(
        extra_modules("missing", &["javax/tools/ToolProvider"]),
        "java.compiler jdk.compiler jdk.internal.md jdk.internal.opt jdk.javadoc"
    );
    assert!(extra_modules("missing", &["java.security.Security"]).contains("java.security.sasl"));
}

#[test]
fn classes_bring_the_modules_that_they_mention() {
    let fixture = Fixture::new();
    let source = r#"
        abstract class A {
            Object constant = javax.script.ScriptEngine.class;
            String reflected = "sun.misc.Unsafe", property = "java.awt.headless";
            java.util.List<org.w3c.dom.Node> signature;
            abstract void descriptor(long first, java.net.http.HttpClient[] second);
        }"#;
    let classes = fixture.compile(&[fixture.file("A.java", source).to_str().unwrap()]);
    fixture.file("compiled/Broken.class", "not a class");
    assert_eq!(extra_modules(&classes, &[]), "java.net.http java.scripting java.xml jdk.unsupported");
}

#[test]
fn a_program_that_loads_classes_gets_all_but_the_tools() {
    let fixture = Fixture::new();
    let source = "class A { Object load(String name) throws Exception { return Class.forName(name); } }";
    let modules = extra_modules(&fixture.compile(&[fixture.file("A.java", source).to_str().unwrap()]), &[]);
    let has = ["java.sql", "java.desktop", "jdk.httpserver", "jdk.compiler", "jdk.jfr"].map(|it| modules.contains(it));
    assert_eq!(has, [true, true, true, false, false], "{modules}");
}
