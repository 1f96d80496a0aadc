//! The forms that class paths and jars take, and builds that go wrong half way.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::{Outcome, Project};

const MAIN: &str = r#"public class Main {
    public static void main(String[] args) {
        Module own = Main.class.getModule();
        System.out.println(Which.name() + " " + Object.class.getModule().isOpen("java.lang", own) + " " + own.isNativeAccessEnabled());
    }
}"#;

/// The folder `name` gets a class `Which` that answers with that name.
fn add_variant(project: &Project, name: &str) {
    project.write("variant/Which.java", format!("class Which {{ static String name() {{ return \"{name}\"; }} }}"));
    project.tool("javac", &["-d", name, "variant/Which.java"]).succeeds();
}

fn project() -> Project {
    Project::new(&[("Main.java", MAIN), ("Which.java", "class Which { static String name() { return \"base\"; } }")])
}

/// `java`, `jaot run` and the executable must all print this.
#[track_caller]
fn assert_prints(project: &Project, program: &[&str], expected: &str) {
    assert_eq!(project.tool("java", program).succeeds().stdout, expected);
    assert_eq!(project.jaot(&[&["run"], program].concat()).succeeds().stdout, expected);
    project.jaot(&[&["build", "-o", "program"], program].concat()).succeeds();
    assert_eq!(project.execute("program", &[]).succeeds().stdout, expected);
}

#[test]
fn the_first_entry_wins_through_wildcards_and_links() {
    let project = project();
    add_variant(&project, "zipped");
    fs::create_dir(project.path("my libs")).unwrap();
    project.tool("jar", &["cf", "which.zip", "-C", "zipped", "."]).succeeds();
    symlink("../which.zip", project.path("my libs/wh\u{ed}ch.jar")).unwrap();
    assert_prints(&project, &["-cp", "missing:my libs/*:out::out", "Main"], "zipped false false\n");
    assert_prints(&project, &["-cp", "out:which.zip", "Main"], "base false false\n");
}

#[test]
fn a_jar_may_be_multi_release_signed_and_behind_a_script() {
    let project = project();
    add_variant(&project, "newer");
    let manifest = "Main-Class: Main\r\nAdd-Opens: java.base/java.lang\r\nEnable-Native-Access: ALL-UNNAMED\r\n";
    project.write("manifest", manifest);
    project
        .tool("jar", &["cfm", "app.jar", "manifest", "-C", "out", ".", "--release", "25", "-C", "newer", "."])
        .succeeds();
    let store = ["-keystore", "keys", "-storepass", "unimportant"];
    project
        .tool(
            "keytool",
            &[&["-genkeypair", "-keyalg", "EC", "-alias", "test", "-dname", "CN=test"], &store[..]].concat(),
        )
        .succeeds();
    project.tool("jarsigner", &[&store[..], &["app.jar", "test"]].concat()).succeeds();
    project.write(
        "app.run",
        [b"#!/bin/sh\nexec java -jar \"$0\"\n", &*fs::read(project.path("app.jar")).unwrap()].concat(),
    );
    assert_prints(&project, &["-jar", "app.run"], "newer true true\n");
}

#[test]
fn a_jar_may_need_zip64() {
    let project = project();
    let packer = r#"void main() throws IOException {
        try (var zip = new ZipOutputStream(new BufferedOutputStream(new FileOutputStream("many.jar")))) {
            for (int i = 0; i < 66_000; i++) zip.putNextEntry(new ZipEntry("data/" + i));
            for (Path file : Files.list(Path.of("out")).toList()) {
                zip.putNextEntry(new ZipEntry(file.getFileName().toString()));
                Files.copy(file, zip);
            }
        }
    }"#;
    project.write("Packer.java", packer);
    project.jaot(&["run", "Packer.java"]).succeeds();
    assert_prints(&project, &["-cp", "many.jar", "Main"], "base false false\n");
}

#[test]
fn a_full_disk_leaves_the_previous_executable() {
    let project = project();
    let build = ["build", "-cp", "out", "-o", "program", "Main"];
    project.jaot(&build).succeeds();
    let before = fs::read(project.path("program")).unwrap();
    // There is room for what the linker writes, but not for the whole executable.
    let limited = format!("trap '' XFSZ; ulimit -f {}; exec \"$@\"", (before.len() - 10_000_000) / 512);
    let arguments = [&["-c", &limited, "sh", env!("CARGO_BIN_EXE_jaot")], &build[..]].concat();
    Outcome::from(project.command("sh", &arguments).output().unwrap()).fails_with("cannot write");
    assert!(fs::read(project.path("program")).unwrap() == before);
    let names = fs::read_dir(project.path("")).unwrap().map(|entry| entry.unwrap().file_name());
    assert_eq!(names.filter(|name| name.as_encoded_bytes().starts_with(b".jaot")).count(), 0);
}

#[test]
fn a_damaged_cache_is_mended() {
    fn cut_files(folder: &std::path::Path) -> usize {
        let cut = |path: std::path::PathBuf| match fs::read(&path) {
            Ok(bytes) => fs::write(&path, &bytes[..bytes.len() / 2]).map(|()| 1).unwrap(),
            Err(_) => cut_files(&path),
        };
        fs::read_dir(folder).unwrap().map(|entry| cut(entry.unwrap().path())).sum()
    }
    let project = project();
    let build = || {
        let mut command = project.jaot_command(&["build", "-cp", "out", "-o", "program", "Main"]);
        command.env("JAOT_CACHE_DIR", project.path("cache")).env("JAOT_COMPILE", "Which");
        Outcome::from(command.output().unwrap()).succeeds();
    };
    build();
    assert!(cut_files(&project.path("cache")) > 1);
    build();
    assert_eq!(project.execute("program", &[]).succeeds().stdout, "base false false\n");
}

#[test]
fn hidden_files_of_the_working_folder_stay_behind() {
    let source = r#"class Peek { void main() {
        for (var name : new String[] {".env", ".git/config", "notes.txt"}) IO.println(Peek.class.getResource(name) != null);
    } }"#;
    let project = Project::new(&[("Peek.java", source)]);
    [".env", ".git/config", "notes.txt"].into_iter().for_each(|name| project.write(&format!("out/{name}"), "text"));
    let mut inside = project.jaot_command(&["build", "-o", "../inside", "Peek"]);
    Outcome::from(inside.current_dir(project.path("out")).output().unwrap()).succeeds();
    assert_eq!(project.execute("inside", &[]).succeeds().stdout, "false\nfalse\ntrue\n");
    project.jaot(&["build", "-cp", "out", "-o", "named", "Peek"]).succeeds();
    assert_eq!(project.execute("named", &[]).succeeds().stdout, "true\ntrue\ntrue\n");
}
