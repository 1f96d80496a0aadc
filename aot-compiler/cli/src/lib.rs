//! What the two programs of the command share.
//!
//! `jaot` is the one that people run. It hands whatever needs LLVM to `jaot-build`, which lies beside it, so that the
//! other commands neither need that library nor wait for it to load.

pub mod argfile;
pub mod arguments;
pub mod javac;
pub mod main_class;
pub mod program;
pub mod verify;

use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, io};

use anyhow::{Context, Result, ensure};

pub const ELF_MAGIC: [u8; 4] = *b"\x7fELF";

/// Prints the error, if there is one.
pub fn exit_code(outcome: Result<ExitCode>) -> ExitCode {
    outcome.unwrap_or_else(|error| {
        // A reader such as `head` has seen all that it wants.
        if error.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe) {
            eprintln!("jaot: error: {error:#}");
        }
        ExitCode::FAILURE
    })
}

/// A file that is installed in the command's folder.
pub fn installed_file(name: &str) -> Result<PathBuf> {
    let path = env::current_exe().context("cannot find the jaot command's own folder")?.with_file_name(name);
    ensure!(path.is_file(), "{} is missing; `make` builds it, and it must stay beside jaot", path.display());
    Ok(path)
}

/// `12,345`.
pub fn number(number: usize) -> String {
    let digits = number.to_string();
    digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect::<Vec<_>>().join(",")
}

/// `1 class`, `2 classes`.
pub fn count(amount: usize, noun: &str) -> String {
    let plural = match noun {
        _ if amount == 1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{} {noun}{plural}", number(amount))
}

pub fn megabytes(bytes: u64) -> String {
    format!("{:.1} MB", bytes as f64 / 1e6)
}
