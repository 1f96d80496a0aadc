//! The `jaot` command.

mod bench;
mod class_listing;
mod executable_listing;

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{self, ExitCode};
use std::{env, fs};

use anyhow::{Context, Result};
use jaot::arguments::{ClassPathOption, Command, Form, Inspect, Run};
use jaot::count;
use jaot::main_class::{find_class, internal_name};
use jaot::program::{Program, Purpose, is_source_file};
use jaot_classfile::{ClassFile, Mutf8};

/// What `java` runs for a source file. It takes the file as its first argument.
const SOURCE_LAUNCHER: &str = "com.sun.tools.javac.launcher.SourceLauncher";

fn main() -> ExitCode {
    jaot::exit_code(Command::from_environment().and_then(|command| match command {
        Command::Bench(options) => bench::bench(&options),
        Command::Verify(options) => verify(&options),
        Command::Inspect(options) if options.show == Form::Bytecode => inspect(&options).map(|()| ExitCode::SUCCESS),
        Command::Run(options) => run(&options),
        Command::Build(_) | Command::Inspect(_) => {
            let compiler = jaot::installed_file("jaot-build")?;
            let error = process::Command::new(&compiler).args(env::args_os().skip(1)).exec();
            Err(error).with_context(|| format!("cannot run {}", compiler.display()))
        }
    }))
}

fn run(options: &Run) -> Result<ExitCode> {
    let (main, mut arguments) = options.words.split_at(usize::from(options.program.jar.is_none()));
    let mut main = main.first().map(OsString::as_os_str);
    if main.is_some_and(is_source_file) {
        (main, arguments) = (Some(SOURCE_LAUNCHER.as_ref()), &options.words);
    }
    let program = Program::open(&options.program, main, Purpose::Run)?;
    jaot_launcher::run(program.sources, &program.main_class, &program.vm_options, arguments)
}

fn inspect(options: &Inspect) -> Result<()> {
    let (path, subject) = (Path::new(&options.subject), options.subject.display());
    let bytes = if path.is_file() {
        fs::read(path).with_context(|| format!("cannot read {subject}"))?
    } else {
        let sources = options.class_path.open()?;
        let class = find_class(&sources, Mutf8::from_bytes(&internal_name(&options.subject.to_string_lossy())))?;
        class.with_context(|| format!("there is no file or class {subject}"))?.into_owned()
    };
    if bytes.starts_with(&jaot::ELF_MAGIC) {
        return executable_listing::print(path, &bytes, options.method.as_deref());
    }
    let class = ClassFile::parse(&bytes).with_context(|| format!("cannot read {subject} as a class file"))?;
    class_listing::print(&class, options.method.as_deref())
}

fn verify(options: &ClassPathOption) -> Result<ExitCode> {
    let report = jaot::verify::verify(&options.open()?)?;
    let mut out = io::stdout().lock();
    report.bad.iter().try_for_each(|class| writeln!(out, "{class}"))?;
    write!(out, "{}, {} bad", count(report.classes, "class"), report.bad.len())?;
    if report.undecided > 0 {
        write!(out, ", {} not checked for lack of another class", report.undecided)?;
    }
    writeln!(out)?;
    Ok(if report.bad.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
