//! The part of the `jaot` command that needs LLVM.

mod build;
mod output;
mod progress;

use std::process::ExitCode;

use anyhow::bail;
use jaot::arguments::Command;

fn main() -> ExitCode {
    jaot::exit_code(Command::from_environment().and_then(|command| match command {
        Command::Build(options) => build::build(&options).map(|()| ExitCode::SUCCESS),
        _ => bail!("jaot-build is a part of jaot; run that instead"),
    }))
}
