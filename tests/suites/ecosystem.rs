//! Programs on libraries and compilers from Maven Central. `make test-ecosystem` runs these; they need `mvn`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use jaot_tests::{Program, jdk_tool, succeed};

const KOTLIN: &str = "2.2.20";
const SCALA: &str = "3.7.3";

/// The class path of the artifacts (`group:name:version`) and all that they depend on.
fn resolve(artifacts: &[&str]) -> String {
    let dependency = |artifact: &&str| {
        let [group, name, version] = artifact.split(':').collect::<Vec<_>>()[..] else { panic!("{artifact}") };
        format!(
            "<dependency><groupId>{group}</groupId><artifactId>{name}</artifactId><version>{version}</version></dependency>"
        )
    };
    let dependencies: String = artifacts.iter().map(dependency).collect();
    let header =
        "<modelVersion>4.0.0</modelVersion><groupId>test</groupId><artifactId>test</artifactId><version>1</version>";
    let folder = tempfile::tempdir().unwrap();
    fs::write(
        folder.path().join("pom.xml"),
        format!("<project>{header}<dependencies>{dependencies}</dependencies></project>"),
    )
    .unwrap();
    succeed(Command::new("mvn").current_dir(&folder).args([
        "--batch-mode",
        "dependency:build-classpath",
        "-Dmdep.outputFile=path",
    ]));
    fs::read_to_string(folder.path().join("path")).unwrap()
}

fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("ecosystem").join(name)
}

/// Runs a compiler that takes `-classpath` and `-d`.
fn compile(program: &Program, compiler: &str, main_and_options: &[&str], file: &str) {
    let mut java = Command::new(jdk_tool("java"));
    java.args(["-cp", &resolve(&[compiler])]).args(main_and_options).args(["-classpath", &program.libraries]);
    succeed(java.arg("-d").arg(program.classes()).arg(source(file)));
}

#[test]
fn kotlin_with_coroutines_and_reflection() {
    let mut program = Program::new("OrdersKt");
    let reflect = format!("org.jetbrains.kotlin:kotlin-reflect:{KOTLIN}");
    let library = format!("org.jetbrains.kotlin:kotlin-stdlib:{KOTLIN}");
    program.libraries = resolve(&[&library, &reflect, "org.jetbrains.kotlinx:kotlinx-coroutines-core-jvm:1.10.2"]);
    let compiler = format!("org.jetbrains.kotlin:kotlin-compiler-embeddable:{KOTLIN}");
    compile(
        &program,
        &compiler,
        &["org.jetbrains.kotlin.cli.jvm.K2JVMCompiler", "-no-stdlib", "-no-reflect"],
        "Orders.kt",
    );
    assert!(program.assert_behaves_as_on_java().ends_with("tags: kotlin.collections.List<kotlin.String> = []\n"));
}

#[test]
fn scala_3() {
    let mut program = Program::new("Shapes");
    program.libraries = resolve(&[&format!("org.scala-lang:scala3-library_3:{SCALA}")]);
    compile(&program, &format!("org.scala-lang:scala3-compiler_3:{SCALA}"), &["dotty.tools.dotc.Main"], "Shapes.scala");
    assert!(program.assert_behaves_as_on_java().ends_with("354224848179261915075 3.142 Box(1,2)\n"));
}

#[test]
fn picocli_command() {
    let mut program = Program::new("Greet");
    program.libraries = resolve(&["info.picocli:picocli:4.7.7"]);
    program.compile(&source("Greet.java"));
    assert!(program.assert_behaves_as_on_java().ends_with("LOUD THURSDAY [north, south]\n"));
}
