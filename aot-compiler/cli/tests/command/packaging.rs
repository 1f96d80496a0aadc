//! Programs that come as modules or as Spring Boot jars.

use std::fs;

use crate::support::Project;

const MAIN: &str = r#"package app;
public class Main {
    public static void main(String[] args) throws Exception {
        Module module = Main.class.getModule();
        System.out.println(module.getName() + " " + (module.getLayer() == ModuleLayer.boot()));
        System.out.println(text.Greeter.class.getModule().getDescriptor() + " " + text.Greeter.greet());
        System.out.println(java.util.ServiceLoader.load(Runnable.class).findFirst().get().getClass());
        System.out.println(new String(Main.class.getResource("note.txt").openStream().readAllBytes()));
        System.out.println(ModuleLayer.boot().findModule("java.sql").isPresent());
    }
}"#;

const GREETER: &str = r#"package text;
public class Greeter implements Runnable {
    public static String greet() { return "hello"; }
    public void run() {}
}"#;

/// The library is `libs/text-utils-1.2.jar`.
fn project_with_library() -> Project {
    let project = Project::new(&[("Greeter.java", GREETER)]);
    project.write("out/META-INF/services/java.lang.Runnable", "# one\r\ntext.Greeter\r\n");
    fs::create_dir(project.path("libs")).unwrap();
    project.tool("jar", &["cf", "libs/text-utils-1.2.jar", "-C", "out", "."]).succeeds();
    project.write("src/app/Main.java", MAIN);
    project
}

#[test]
fn modules_behave_as_on_java() {
    let project = project_with_library();
    project.write("src/module-info.java", "module demo { requires text.utils; uses Runnable; }");
    project.tool("javac", &["-p", "libs", "-d", "demo", "src/module-info.java", "src/app/Main.java"]).succeeds();
    project.write("demo/app/note.txt", "noted");
    project.tool("jar", &["cfe", "demo.jar", "app.Main", "-C", "demo", "."]).succeeds();
    let expected = project.tool("java", &["-p", "libs:demo", "-m", "demo/app.Main"]).succeeds().stdout;
    assert!(expected.starts_with("demo true\nmodule { name: text.utils@1.2"), "{expected}");

    assert_eq!(project.jaot(&["run", "-p", "libs:demo", "-m", "demo/app.Main"]).succeeds().stdout, expected);
    assert_eq!(project.jaot(&["run", "--module-path=libs:demo.jar", "--module=demo"]).succeeds().stdout, expected);
    project.jaot(&["run", "-p", "libs:demo", "-m", "demo"]).fails_with("-m demo/CLASS");
    project.jaot(&["run", "-p", "demo", "-m", "demo/app.Main"]).fails_with("Module text.utils not found");
    project.jaot(&["build", "-p", "libs:demo.jar", "-m", "demo"]).succeeds();
    ["libs", "demo"].into_iter().for_each(|folder| fs::remove_dir_all(project.path(folder)).unwrap());
    assert_eq!(project.execute("main", &[]).succeeds().stdout, expected);
}

#[test]
fn a_spring_boot_jar_has_its_nested_code_compiled() {
    let project = project_with_library();
    project.write("src/app/Main.java", MAIN.replace("module.getLayer() == ModuleLayer.boot()", "args.length"));
    project.tool("javac", &["-cp", "libs/*", "-d", "fat/BOOT-INF/classes", "src/app/Main.java"]).succeeds();
    project.write("fat/BOOT-INF/classes/app/note.txt", "noted");
    let expected = project.tool("java", &["-cp", "libs/*:fat/BOOT-INF/classes", "app.Main"]).succeeds().stdout;

    fs::rename(project.path("libs"), project.path("fat/BOOT-INF/lib")).unwrap();
    project.write("old/Greeter.java", GREETER.replace("hello", "shadowed"));
    project.tool("javac", &["-d", "old", "old/Greeter.java"]).succeeds();
    project.tool("jar", &["cf", "fat/BOOT-INF/lib/a-old.jar", "-C", "old", "text"]).succeeds();
    project.write(
        "fat/BOOT-INF/classpath.idx",
        "- \"BOOT-INF/lib/text-utils-1.2.jar\"\r\n- \"BOOT-INF/lib/a-old.jar\"\r\n",
    );
    project.write(
        "manifest",
        "Main-Class: org.springframework.boot.loader.launch.JarLauncher\r\nStart-Class: app.Main\r\n",
    );
    project.tool("jar", &["cfm", "shop.jar", "manifest", "-C", "fat", "."]).succeeds();

    project.jaot(&["build", "--jar", "shop.jar"]).succeeds();
    assert_eq!(project.execute("shop", &[]).succeeds().stdout, expected);
    let compiled = project.jaot(&["inspect", "shop", "--method", "app.Main.main"]).succeeds().stdout;
    assert!(compiled.contains("app/Main .main:"), "{compiled}");
}
