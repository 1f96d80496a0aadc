//! Programs in `native/` that call a C library of their own, through JNI and through the foreign function API.

use std::path::Path;
use std::process::Command;

use jaot_sources::Jdk;
use jaot_tests::{Program, succeed};

/// Compiles `Name.java`, and `name.c` into a library that is both on the library path and a resource.
fn program(name: &str) -> Program {
    let (sources, library) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("native"), name.to_lowercase());
    let mut program = Program::new(name);
    program.compile(&sources.join(name).with_extension("java"));
    let (headers, file) = (Jdk::find().unwrap().home().join("include"), format!("lib{library}.so"));
    let mut cc = Command::new("cc");
    cc.args(["-Wall", "-Werror", "-O1", "-shared", "-fPIC", "-pthread"]);
    cc.arg("-I").arg(&headers).arg("-I").arg(headers.join("linux"));
    cc.arg("-o").arg(program.path(&file)).arg(sources.join(library).with_extension("c"));
    succeed(cc.arg("-L").arg(headers.with_file_name("lib/server")).args(["-Wl,--as-needed", "-ljvm"]));
    std::fs::copy(program.path(&file), program.classes().join(&file)).unwrap();
    program.options.push(format!("-Djava.library.path={}", program.path("").display()));
    program.options.extend(["--enable-native-access=ALL-UNNAMED", "-Xmx200m"].map(str::to_owned));
    program
}

fn assert_finishes_as_on_java(name: &str) {
    let output = program(name).assert_behaves_as_on_java();
    assert!(output.ends_with("done\n"), "{output}");
}

#[test]
fn the_function_table() {
    assert_finishes_as_on_java("Table");
}

#[test]
fn binding_and_attached_threads() {
    assert_finishes_as_on_java("Binding");
}

#[test]
fn a_library_goes_with_its_loader() {
    assert_finishes_as_on_java("Unloading");
}

#[test]
fn downcalls_and_upcalls() {
    assert_finishes_as_on_java("Shapes");
}
