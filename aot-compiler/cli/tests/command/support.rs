//! A folder in which to run the real command and the JDK's tools.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use jaot_sources::Jdk;
use tempfile::TempDir;

pub struct Project(TempDir);

pub struct Outcome {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into());
        Self { status: output.status.code(), stdout, stderr }
    }
}

impl Outcome {
    #[track_caller]
    pub fn succeeds(self) -> Self {
        assert_eq!(self.status, Some(0), "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn fails_with(self, message: &str) {
        assert!(self.stderr.contains(message), "expected `{message}` in: {}", self.stderr);
        assert_eq!(self.status, Some(1), "{}", self.stderr);
    }
}

impl Project {
    /// Writes the files, and compiles those in Java into `out`.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| project.write(name, text));
        let sources = files.iter().map(|(name, _)| *name).filter(|name| name.ends_with(".java"));
        project.tool("javac", &["-d", "out"].into_iter().chain(sources).collect::<Vec<_>>()).succeeds();
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    /// Replaces the one occurrence of some bytes in a file.
    pub fn patch(&self, name: &str, old: &[u8], new: &[u8]) {
        let mut bytes = fs::read(self.path(name)).unwrap();
        let places: Vec<_> = (0..bytes.len()).filter(|&index| bytes[index..].starts_with(old)).collect();
        let [place] = places[..] else { panic!("{} occurrences", places.len()) };
        bytes.splice(place..place + old.len(), new.iter().copied());
        self.write(name, bytes);
    }

    pub fn command(&self, program: impl AsRef<OsStr>, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.0).env_remove("CLASSPATH").env("LC_ALL", "C.UTF-8");
        command.env("JAOT_CACHE_DIR", Path::new(env!("CARGO_BIN_EXE_jaot")).with_file_name("test-cache"));
        command
    }

    pub fn jaot_command(&self, arguments: &[&str]) -> Command {
        self.command(env!("CARGO_BIN_EXE_jaot"), arguments)
    }

    pub fn jaot(&self, arguments: &[&str]) -> Outcome {
        self.jaot_command(arguments).output().unwrap().into()
    }

    /// Runs an executable in the project's folder.
    pub fn execute(&self, name: &str, arguments: &[&str]) -> Outcome {
        self.command(self.path(name), arguments).output().unwrap().into()
    }

    pub fn tool(&self, name: &str, arguments: &[&str]) -> Outcome {
        self.command(Jdk::find().unwrap().home().join("bin").join(name), arguments).output().unwrap().into()
    }
}
