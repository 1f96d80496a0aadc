//! Starts the VM and runs a program's main method, for `jaot run` and in built executables.
//!
//! As a static library, this crate is the runtime that every executable is linked with.

mod boot;
mod executable;
pub mod image;
mod main_method;
mod options;

use std::ffi::OsString;
use std::sync::LazyLock;

// Compiled code calls it, so it has to be part of the static library.
use jaot_intrinsics as _;
use jaot_sources::InstalledSources;
use jaot_vm::native::Library;
use jaot_vm::{Options, Vm, threads};

pub use options::parse as parse_options;

/// Every native method that jaot implements.
pub static LIBRARIES: LazyLock<Vec<Library>> =
    LazyLock::new(|| [jaot_natives::LIBRARIES, jaot_os_natives::LIBRARIES, jaot_foreign::LIBRARIES].concat());

/// Runs a program in the interpreter, on the process's main thread, and exits as `java` would.
///
/// `main_class` has dots. `options` are VM options, which those in the environment override.
pub fn run(sources: InstalledSources, main_class: &str, options: &[String], arguments: &[OsString]) -> ! {
    let home = sources.jdk.home().to_string_lossy().into_owned();
    let class_path = sources.class_path.property().to_string_lossy().into_owned();
    let options = options_for_run(&home, &class_path, main_class, options, arguments);
    let started = Vm::start_empty(options, Box::leak(Box::new(sources)), &LIBRARIES, false);
    launch(started, boot::boot, main_class, arguments)
}

/// The options of a run, on top of the system properties that a VM and a launcher provide.
fn options_for_run(
    home: &str,
    class_path: &str,
    main_class: &str,
    given: &[impl AsRef<str>],
    arguments: &[OsString],
) -> Options {
    let mut options = options::parse(given.iter().map(|it| it.as_ref().to_owned()).chain(options::from_environment()))
        .unwrap_or_else(|problem| {
            eprintln!("{problem}\nError: Could not create the Java Virtual Machine.");
            std::process::exit(1)
        });
    let command = [main_class.into()]
        .into_iter()
        .chain(arguments.iter().map(|it| it.to_string_lossy()))
        .collect::<Vec<_>>()
        .join(" ");
    let library_path = std::env::var("LD_LIBRARY_PATH").ok();
    options.properties.splice(..0, boot::properties(home, class_path, &command, library_path.as_deref()));
    options
}

fn launch(
    started: std::io::Result<()>,
    prepare_jdk: fn() -> jaot_vm::Result<()>,
    main_class: &str,
    arguments: &[OsString],
) -> ! {
    let run = || {
        jaot_os_natives::install_default_signals();
        if let Err(error) = prepare_jdk() {
            eprintln!("Error occurred during initialization of VM\n{error:?}");
            std::process::exit(1);
        }
        main_method::run(main_class, arguments)
    };
    let error = started.and_then(|()| threads::run_first_thread(true, run)).err();
    eprintln!(
        "Error occurred during initialization of VM\nCould not reserve memory: {}",
        error.expect("`run` does not return")
    );
    std::process::exit(1)
}
