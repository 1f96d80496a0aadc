//! The part of the `jaot` command that needs LLVM.

mod build;
mod code_listing;
mod output;
mod progress;

use std::process::ExitCode;

use anyhow::{Result, bail};
use jaot::arguments::Command;

/// LLVM's passes recurse as deeply as a method is long.
const WORKER_STACK_SIZE: usize = 256 << 20;

fn main() -> ExitCode {
    jaot::exit_code(run().map(|()| ExitCode::SUCCESS))
}

fn run() -> Result<()> {
    rayon::ThreadPoolBuilder::new().stack_size(WORKER_STACK_SIZE).build_global()?;
    match Command::from_environment()? {
        Command::Build(options) => build::build(&options),
        Command::Inspect(options) => code_listing::inspect(&options),
        _ => bail!("jaot-build is a part of jaot; run that instead"),
    }
}
