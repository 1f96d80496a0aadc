use std::fs;
use std::path::Path;

use crate::support::{Outcome, Project};

const ECHO: &str = r#"package app;
public class Echo {
    public static void main(String[] args) {
        System.out.println(System.getProperty("greeting") + " " + String.join("|", args));
        System.exit(count(args.length));
    }
    static int count(int n) { return n < 2 ? n : count(n / 2) + count(n - n / 2); }
}"#;

#[test]
fn an_executable_has_its_options_and_all_of_its_arguments() {
    let project = Project::new(&[("Echo.java", ECHO)]);
    let built = project.jaot(&["build", "-cp", "out", "-Dgreeting=hi", "-Xmx64m", "app.Echo"]).succeeds();
    assert!(built.stderr.lines().last().unwrap().starts_with("Built echo: "), "{}", built.stderr);
    let again = project.jaot(&["build", "-cp", "out", "-Dgreeting=hi", "-o", "echo", "app/Echo"]).succeeds();
    assert!(again.stderr.contains(" methods, 0 new"), "{}", again.stderr);
    fs::remove_dir_all(project.path("out")).unwrap();
    let outcome = project.execute("echo", &["-Dgreeting=no", "@file"]);
    assert_eq!((&*outcome.stdout, outcome.status), ("hi -Dgreeting=no|@file\n", Some(2)));

    let summary = project.jaot(&["inspect", "echo"]).succeeds().stdout;
    assert!(summary.starts_with("Main class   app.Echo\nClass path   out/\nVM options   -Dgreeting=hi\n"), "{summary}");
    let why = project.jaot(&["inspect", "echo", "--method", "app.Echo.count"]).succeeds().stdout;
    assert!(why.contains("called by app/Echo .main:([Ljava/lang/String;)V\n  which is called by the VM\n"), "{why}");
    project.jaot(&["inspect", env!("CARGO_BIN_EXE_jaot")]).fails_with("was not built by this jaot");
}

#[test]
fn jars_and_source_files_build() {
    let project = Project::new(&[("src/app/Echo.java", ECHO)]);
    project.write("manifest", "Main-Class: app.Echo\r\nClass-Path: out/\r\n");
    project.tool("jar", &["cfm", "my tool.jar", "manifest"]).succeeds();
    project.jaot(&["build", "--jar", "my tool.jar"]).succeeds();
    assert_eq!(project.execute("my tool", &[]).succeeds().stdout, "null \n");

    project.write(
        "src/app/Main.java",
        "/* package a; */ package app; class Main { void main() { Echo.main(new String[0]); } }",
    );
    project.jaot(&["build", "-Dgreeting=source", "src/app/Main.java"]).succeeds();
    assert_eq!(project.execute("main", &[]).succeeds().stdout, "source \n");
}

#[test]
fn run_leaves_everything_after_the_main_class_to_the_program() {
    let project = Project::new(&[("Echo.java", ECHO)]);
    project.tool("jar", &["cfe", "echo.jar", "app.Echo", "-C", "out", "."]).succeeds();
    project.write("options", "-Dgreeting=\"good day\" -cp out app.Echo first");
    let output = |arguments: &[&str]| project.jaot(arguments).stdout;
    assert_eq!(output(&["run", "@options", "--", "-cp", "@options"]), "good day first|--|-cp|@options\n");
    assert_eq!(output(&["run", "-jar", "echo.jar", "--help", "-Dgreeting=no"]), "null --help|-Dgreeting=no\n");
}

#[test]
fn mistakes_get_answers() {
    let project = Project::new(&[("Echo.java", ECHO), ("Library.java", "class Library {}")]);
    project.tool("jar", &["cf", "plain.jar", "-C", "out", "."]).succeeds();
    project.write("cut.jar", &fs::read(project.path("plain.jar")).unwrap()[..300]);
    project.write("Broken.java", "class Broken {");
    project.write("new/Library.class", fs::read(project.path("out/Library.class")).unwrap());
    project.patch("new/Library.class", b"\xba\xbe\0\0\0\x45", b"\xba\xbe\0\0\0\x46");
    let mistakes: &[(&[&str], &str)] = &[
        (&["-cp", "out", "Echo"], "did you mean app.Echo?"),
        (&["-cp", "out", "app.Ecoh"], "did you mean app.Echo?"),
        (&["-cp", "out", "Something"], "these classes have a main method: app.Echo"),
        (&["out/app/Echo.class"], "name the class, not its file: app.Echo"),
        (&["-cp", "out/app", "Echo"], "holds the class app.Echo"),
        (&["-cp", "out", "Library"], "has no method `void main(String[])`"),
        (&["-cp", "new", "Library"], "70"),
        (&["plain.jar"], "write --jar plain.jar"),
        (&["--jar", "plain.jar"], "has no Main-Class"),
        (&["--jar", "cut.jar"], "cannot read cut.jar"),
        (&["Broken.java"], "javac could not compile Broken.java"),
        (&["-cp", "out", "-Xmxlots", "app.Echo"], "Invalid maximum heap size"),
        (&["-cp", "out", "--add-modules", "no.such", "app.Echo"], "no module no.such"),
        (&["-cp", "out", "-o", "absent/echo", "app.Echo"], "cannot write absent/echo"),
        (&["-cp", "out", "-o", "out", "app.Echo"], "out is a folder"),
        (&["-cp", "plain.jar", "-o", "./plain.jar", "app.Echo"], "is one of the build's inputs"),
        (&["-cp", "out", "-o", "out/Library.class", "app.Echo"], "is one of the build's inputs"),
    ];
    for (arguments, message) in mistakes {
        project.jaot(&[&["build"], *arguments].concat()).fails_with(message);
    }
    let with = |name: &str, value: &Path| {
        Outcome::from(project.jaot_command(&["build", "-cp", "out", "app.Echo"]).env(name, value).output().unwrap())
    };
    with("JAOT_JDK", &project.path("out")).fails_with("set it to the folder of a JDK 25");
    with("PATH", &project.path("out")).fails_with("is installed");
}

#[test]
fn a_bad_class_fails_the_build_only_if_it_is_needed() {
    let project = Project::new(&[
        ("Bad.java", "class Bad { static int five() { return 5; } }"),
        ("Needs.java", "class Needs { void main() { Bad.five(); } }"),
        (
            "Tries.java",
            r#"class Gone {} class Tries { void main() throws Exception {
                try { Class.forName("Bad"); } catch (VerifyError e) { IO.println("bad"); }
                try { new Gone(); } catch (NoClassDefFoundError e) { IO.println(e.getMessage()); }
            } }"#,
        ),
    ]);
    project.patch("out/Bad.class", &[0x08, 0xac], &[0x01, 0xac]);
    fs::remove_file(project.path("out/Gone.class")).unwrap();

    let warnings = project.jaot(&["build", "-cp", "out", "-o", "program", "Tries"]).succeeds().stderr;
    assert!(warnings.contains("warning: out/: Bad: VerifyError") && warnings.contains("if used: Gone"), "{warnings}");
    project
        .jaot(&["build", "-cp", "out", "-o", "program", "Needs"])
        .fails_with("would reject:\n  out/: Bad: VerifyError");
    assert_eq!(project.execute("program", &[]).succeeds().stdout, "bad\nGone\n");
}

#[test]
fn code_that_only_reflection_reaches_is_compiled() {
    let filler: String = (0..120).map(|number| format!("class Unused{number} {{ void idle() {{}} }}")).collect();
    let main = r#"class Main { static Object kept; void main() throws Exception { kept = new Task(); Class.forName("Named"); } }
        class Named { public void work() {} } class Provider { Provider() {} } class Task implements Runnable { public void run() {} }"#;
    let project = Project::new(&[("Main.java", main), ("Filler.java", &filler)]);
    project.write("out/META-INF/services/Service", "Provider # the only one\n");
    project.jaot(&["build", "-cp", "out", "Main"]).succeeds();
    let is_compiled =
        |method| project.jaot(&["inspect", "main", "--method", method]).succeeds().stdout.contains(" at 0x");
    assert_eq!(["Named.work", "Provider.<init>", "Task.run", ".idle"].map(is_compiled), [true, true, true, false]);
}

#[test]
fn bench_compares_four_ways() {
    let project = Project::new(&[("Echo.java", ECHO)]);
    let report = project.jaot(&["bench", "-cp", "out", "--runs", "1", "--json", "app.Echo", "--", "-x"]).succeeds();
    let report: serde_json::Value = serde_json::from_str(&report.stdout).unwrap();
    assert_eq!((&report["outputs_agree"], &report["results"][3]["name"]), (&true.into(), &"java -Xint".into()));
    assert!(report["results"][0]["memory_mb"]["median"].as_f64() > Some(0.0));
}

#[test]
fn a_processor_that_is_too_old_gets_a_message() {
    let project = Project::new(&[("Echo.java", ECHO)]);
    project.jaot(&["build", "-cp", "out", "app.Echo"]).succeeds();
    let mut command = project.command(project.path("echo"), &[]);
    Outcome::from(command.env("GLIBC_TUNABLES", "glibc.cpu.hwcaps=-AVX2").output().unwrap()).fails_with("x86-64-v3");
}

#[test]
fn the_log_counts_what_was_interpreted() {
    let source = "class Sum { void main() { for (int i = 0; i < 3; i++) sum(); }
        static int sum() { int sum = 0; for (int i = 0; i < 10; i++) sum += i; return sum; } }";
    let project = Project::new(&[("Sum.java", source)]);
    let log = project.jaot(&["run", "-cp", "out", "-Xlog:interpreted", "Sum"]).succeeds().stderr;
    assert!(log.contains(&format!("{:>12} {:>12}  Sum.sum()I\n", 3, 30)), "{log}");
    project.jaot(&["build", "-cp", "out", "-Xlog:interpreted", "Sum"]).succeeds();
    let log = project.execute("sum", &[]).succeeds().stderr;
    assert!(log.contains("interpreted method") && !log.contains("Sum."), "{log}");
}
