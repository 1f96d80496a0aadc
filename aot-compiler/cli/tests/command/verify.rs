use std::fs;

use crate::support::Project;

const SOURCES: [(&str, &str); 3] = [
    ("Good.java", "class Good {}"),
    ("Bad.java", "class Bad { static int five() { return 5; } }"),
    ("Orphan.java", "class Orphan extends Parent {} class Parent {}"),
];

#[test]
fn reports_bad_classes_and_tolerates_missing_ones() {
    let project = Project::new(&SOURCES);
    assert_eq!(project.jaot(&["verify", "--cp", "out"]).succeeds().stdout, "4 classes, 0 bad\n");

    fs::remove_file(project.path("out/Parent.class")).unwrap();
    let summary = project.jaot(&["verify", "--cp", "out"]).succeeds().stdout;
    assert_eq!(summary, "3 classes, 0 bad, 1 not checked for lack of another class\n");

    // `iconst_5; ireturn` becomes `aconst_null; ireturn`.
    project.patch("out/Bad.class", &[0x08, 0xac], &[0x01, 0xac]);
    project.tool("jar", &["cf", "lib.jar", "-C", "out", "."]).succeeds();
    let outcome = project.jaot(&["verify", "--cp", "lib.jar"]);
    assert_eq!(outcome.status, Some(1));
    assert!(outcome.stdout.starts_with("lib.jar: Bad: VerifyError: "), "{}", outcome.stdout);
    assert!(outcome.stdout.contains("method five()I, offset 1"), "{}", outcome.stdout);
}

#[test]
fn takes_the_class_path_in_every_spelling() {
    let project = Project::new(&SOURCES[..1]);
    fs::rename(project.path("out"), project.path("a földer")).unwrap();
    project.write("unix", "# classes\n-cp 'a földer'\n");
    project.write("windows", "\u{feff}--class-path\r\n\"a földer\"\r\n");
    let found = "1 class, 0 bad\n";
    for option in ["--cp", "-cp", "-classpath", "--class-path"] {
        assert_eq!(project.jaot(&["verify", option, "missing:a földer"]).succeeds().stdout, found);
    }
    for argument in ["--class-path=a földer", "@unix", "@windows"] {
        assert_eq!(project.jaot(&["verify", argument]).succeeds().stdout, found);
    }
    let from_variable = project.jaot_command(&["verify"]).env("CLASSPATH", "a földer").output().unwrap();
    let from_folder = project.jaot_command(&["verify"]).current_dir(project.path("a földer")).output().unwrap();
    assert_eq!([from_variable.stdout, from_folder.stdout], [found.as_bytes(); 2]);
    project.jaot(&["verify", "@absent"]).fails_with("cannot read the argfile absent");
}
