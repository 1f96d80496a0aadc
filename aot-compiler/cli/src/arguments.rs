//! The command line.

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use clap::{Args, CommandFactory, Parser, ValueEnum};

use crate::argfile;

/// How the options begin that go to the VM as they are.
const VM_OPTIONS: [&str; 7] = ["-D", "-X", "-ea", "-da", "-verbose", "--enable-preview", "--enable-native-access="];

/// Turns Java programs into native executables.
#[derive(Parser)]
#[command(name = "jaot", bin_name = "jaot", version, args_override_self = true)]
pub enum Command {
    /// Compile a program into one executable
    Build(Build),
    /// Run a program in the interpreter
    Run(Run),
    /// Time a program as an executable, in the interpreter and on java
    Bench(Bench),
    /// Check every class on a class path
    Verify(ClassPathOption),
    /// Show a class, the code of a method, or what is in an executable
    Inspect(Inspect),
}

#[derive(Args)]
pub struct ClassPathOption {
    /// Folders and jars, separated by colons [default: $CLASSPATH, else .]
    #[arg(long = "cp", visible_alias = "class-path", value_name = "PATH")]
    pub class_path: Option<OsString>,
}

#[derive(Args)]
pub struct ProgramOptions {
    #[command(flatten)]
    pub class_path: ClassPathOption,
    /// Take the main class and the class path from a jar's manifest
    #[arg(long, value_name = "FILE")]
    pub jar: Option<PathBuf>,
    /// Modules and folders of modules, separated by colons
    #[arg(short = 'p', long, value_name = "PATH")]
    pub module_path: Option<OsString>,
    /// The main class is given as MODULE/CLASS, or as a MODULE that records one
    #[arg(short, long, conflicts_with = "jar")]
    pub module: bool,
    /// Resolve these modules, and carry those of the JDK although no class names them
    #[arg(long, value_name = "MODULE,...", value_delimiter = ',')]
    pub add_modules: Vec<String>,
    /// An option for the VM. -Dname=value, -X..., -ea, -da and --enable-preview need no -J
    #[arg(short = 'J', value_name = "OPTION", allow_hyphen_values = true)]
    pub vm_options: Vec<String>,
}

#[derive(Args)]
pub struct Build {
    #[command(flatten)]
    pub program: ProgramOptions,
    /// The executable to write [default: named after the main class or the jar]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// The main class, or a source file
    #[arg(required_unless_present = "jar", conflicts_with = "jar")]
    pub main: Option<OsString>,
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    pub program: ProgramOptions,
    /// The main class (unless there is a --jar), and then the program's arguments
    #[arg(value_name = "MAIN-AND-ARGUMENTS", required_unless_present = "jar")]
    pub words: Vec<OsString>,
}

#[derive(Args)]
pub struct Bench {
    #[command(flatten)]
    pub program: ProgramOptions,
    /// How often to run the program in each way
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    pub runs: u32,
    /// Print the figures as JSON
    #[arg(long)]
    pub json: bool,
    /// The main class, or a source file
    #[arg(required_unless_present = "jar", conflicts_with = "jar")]
    pub main: Option<OsString>,
    /// The program's arguments
    #[arg(last = true)]
    pub arguments: Vec<OsString>,
}

#[derive(Args)]
pub struct Inspect {
    #[command(flatten)]
    pub class_path: ClassPathOption,
    /// Only the methods whose names contain this text
    #[arg(long, value_name = "TEXT")]
    pub method: Option<String>,
    /// What to show of a class's methods
    #[arg(long, value_enum, default_value_t = Form::Bytecode)]
    pub show: Form,
    /// A class's name, a class file, or an executable that jaot built
    pub subject: OsString,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Form {
    Bytecode,
    Ir,
    Llvm,
    Assembly,
}

impl Command {
    /// Exits after printing help or a mistake.
    pub fn from_environment() -> Result<Self> {
        Ok(Self::parse_from(normalize(env::args_os())?))
    }
}

/// Expands argfiles, turns the `java` launcher's spellings into ours, and marks where a program's arguments begin.
fn normalize(mut arguments: impl Iterator<Item = OsString>) -> Result<Vec<OsString>> {
    let mut words: Vec<_> = arguments.next().into_iter().collect();
    let mut from_file = VecDeque::new();
    let mut option_awaiting_value: Option<OsString> = None;
    loop {
        let word = match from_file.pop_front().ok_or_else(|| arguments.next()) {
            Ok(word) => word,
            Err(None) => break,
            Err(Some(word)) => match word.as_bytes() {
                [b'@', literal @ ..] if literal.starts_with(b"@") => OsStr::from_bytes(literal).into(),
                [b'@', name @ ..] if !name.is_empty() => {
                    let path = Path::new(OsStr::from_bytes(name));
                    let text = fs::read(path).with_context(|| format!("cannot read the argfile {}", path.display()))?;
                    from_file = argfile::split(&text).into();
                    continue;
                }
                _ => word,
            },
        };
        let is_run = words.get(1).is_some_and(|command| command == "run");
        if let Some(option) = option_awaiting_value.take() {
            words.push(word);
            if is_run && option == "--jar" {
                words.push("--".into());
                break;
            }
        } else if let Some(module) = word.as_bytes().strip_prefix(b"--module=") {
            words.push("--module".into());
            from_file.push_front(OsStr::from_bytes(module).into());
        } else if word == "--" {
            words.push(word);
            break;
        } else if is_run && word.as_bytes().starts_with(b"--jar=") {
            words.extend([word, "--".into()]);
            break;
        } else if is_run && !word.as_bytes().starts_with(b"-") {
            words.extend(["--".into(), word]);
            break;
        } else {
            let word = match word.as_bytes() {
                b"-cp" | b"-classpath" | b"--classpath" | b"--class-path" => "--cp".into(),
                b"-jar" => "--jar".into(),
                bytes if VM_OPTIONS.iter().any(|prefix| bytes.starts_with(prefix.as_bytes())) => {
                    OsString::from_iter(["-J".as_ref(), &*word])
                }
                _ => word,
            };
            option_awaiting_value = takes_value(&word).then(|| word.clone());
            words.push(word);
        }
    }
    words.extend(from_file.into_iter().chain(arguments));
    Ok(words)
}

fn takes_value(word: &OsStr) -> bool {
    let command = Command::command();
    let mut options = command.get_subcommands().flat_map(|command| command.get_arguments());
    options.any(|option| {
        let spellings =
            [option.get_long().map(|name| format!("--{name}")), option.get_short().map(|name| format!("-{name}"))];
        option.get_action().takes_values() && spellings.iter().flatten().any(|spelling| word == spelling.as_str())
    })
}
