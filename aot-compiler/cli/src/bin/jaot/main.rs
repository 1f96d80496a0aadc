//! The `jaot` command.

mod bench;
mod class_listing;

use std::env;
use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{self, ExitCode};

use anyhow::{Context, Result, bail};
use jaot::arguments::{ClassPathOption, Command, Form, Run};
use jaot::count;
use jaot::program::{Program, is_source_file};

fn main() -> ExitCode {
    jaot::exit_code(Command::from_environment().and_then(|command| match command {
        Command::Bench(options) => bench::bench(&options),
        Command::Verify(options) => verify(&options),
        Command::Inspect(options) if options.show == Form::Bytecode => class_listing::inspect(&options),
        Command::Run(options) => run(&options),
        Command::Build(_) | Command::Inspect(_) => {
            let compiler = jaot::installed_file("jaot-build")?;
            let error = process::Command::new(&compiler).args(env::args_os().skip(1)).exec();
            Err(error).with_context(|| format!("cannot run {}", compiler.display()))
        }
    }))
}

fn run(options: &Run) -> Result<ExitCode> {
    let (main, arguments) = options.words.split_at(usize::from(options.program.jar.is_none()));
    let main = main.first().map(OsString::as_os_str);
    if let Some(source) = main.filter(|main| is_source_file(main)) {
        bail!("`jaot run` takes a class; compile {} with javac, or give it to `jaot build`", source.display());
    }
    let program = Program::open(&options.program, main)?;
    jaot_launcher::run(program.sources, &program.main_class, &program.vm_options, arguments)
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
