//! Runs a program on `java`, in jaot's interpreter and as an executable, and compares what they do.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use jaot_sources::Jdk;
use tempfile::TempDir;

/// Seconds after which a program counts as hung.
const TIME_LIMIT: &str = "120";
const BUILD_TIME_LIMIT: &str = "600";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    Java,
    Interpreted,
    Built,
}

pub struct Program {
    folder: TempDir,
    pub main_class: String,
    /// More of the class path, separated by colons.
    pub libraries: String,
    pub options: Vec<String>,
    pub arguments: Vec<String>,
    pub environment: Vec<(String, String)>,
    pub input: String,
}

pub fn jdk_tool(name: &str) -> PathBuf {
    Jdk::find().unwrap().home().join("bin").join(name)
}

/// The command that `make` built, beside the folder of this test.
pub fn jaot() -> PathBuf {
    let jaot = std::env::current_exe().unwrap().ancestors().nth(2).unwrap().join("jaot");
    assert!(jaot.is_file(), "{} is missing: run the tests with `make test`", jaot.display());
    jaot
}

pub fn succeed(command: &mut Command) -> Output {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    output
}

impl Program {
    /// A program whose classes are yet to be put in [`Self::classes`].
    pub fn new(main_class: &str) -> Self {
        let program = Self {
            folder: TempDir::new().unwrap(),
            main_class: main_class.to_owned(),
            libraries: String::new(),
            options: Vec::new(),
            arguments: Vec::new(),
            environment: Vec::new(),
            input: String::new(),
        };
        fs::create_dir(program.classes()).unwrap();
        program
    }

    /// A path in the program's own temporary folder.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn classes(&self) -> PathBuf {
        self.path("classes")
    }

    fn class_path(&self) -> OsString {
        let parts = [self.classes().into_os_string(), self.libraries.clone().into()];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(":".as_ref())
    }

    pub fn compile(&self, source: &Path) {
        let mut javac = Command::new(jdk_tool("javac"));
        javac.args(["-J-XX:TieredStopAtLevel=1", "-nowarn", "-proc:none", "-cp"]).arg(self.class_path());
        succeed(javac.arg("-d").arg(self.classes()).arg(source));
    }

    /// Builds the executable, with a cache that all tests share.
    pub fn build(&self) -> PathBuf {
        let mut command = Command::new("timeout");
        command
            .args([BUILD_TIME_LIMIT.as_ref(), jaot().as_os_str()])
            .env("JAOT_CACHE_DIR", jaot().with_file_name("test-cache"));
        succeed(
            command
                .arg("build")
                .arg("--cp")
                .arg(self.class_path())
                .arg("-o")
                .arg(self.path("app"))
                .arg(&self.main_class),
        );
        self.path("app")
    }

    fn command(&self, way: Way) -> Command {
        let mut command = Command::new("timeout");
        command.args(["--signal=KILL", TIME_LIMIT]).env_clear().env("PATH", "/usr/bin:/bin").env("LANG", "C.UTF-8");
        let class_path = self.class_path();
        let program: [&OsStr; 3] = ["-cp".as_ref(), class_path.as_ref(), self.main_class.as_ref()];
        match way {
            Way::Java => command.arg(jdk_tool("java")).args(&self.options).args(program),
            Way::Interpreted => {
                command.env("JAOT_JDK", Jdk::find().unwrap().home()).arg(jaot()).arg("run").args(program)
            }
            Way::Built => command.arg(self.build()),
        };
        command.env("JAOT_OPTIONS", self.options.join(" ")).envs(self.environment.clone()).args(&self.arguments);
        command
    }

    /// Runs the program in an empty folder. An executable runs with its class path gone.
    pub fn run(&self, way: Way) -> Output {
        let (mut command, folder) = (self.command(way), TempDir::new().unwrap());
        fs::write(self.path("input"), &self.input).unwrap();
        command.current_dir(&folder).stdin(fs::File::open(self.path("input")).unwrap());
        let hidden = if way == Way::Built { self.path("hidden") } else { self.classes() };
        fs::rename(self.classes(), &hidden).unwrap();
        let output = command.output().unwrap();
        fs::rename(&hidden, self.classes()).unwrap();
        output
    }

    /// Requires the standard output and exit status of `java` in each of jaot's ways, and returns that output.
    pub fn assert_behaves_as_on_java(&self) -> String {
        let expected = self.run(Way::Java);
        assert!(!expected.stdout.is_empty(), "java printed nothing:\n{}", String::from_utf8_lossy(&expected.stderr));
        let text = String::from_utf8_lossy(&expected.stdout).into_owned();
        for way in [Way::Interpreted, Way::Built] {
            let actual = self.run(way);
            let (printed, errors) = (String::from_utf8_lossy(&actual.stdout), String::from_utf8_lossy(&actual.stderr));
            for (index, (wanted, got)) in text.split('\n').zip(printed.split('\n')).enumerate() {
                assert_eq!(got, wanted, "{way:?}, line {}\n{errors}", index + 1);
            }
            assert_eq!(
                (actual.stdout.len(), actual.status),
                (expected.stdout.len(), expected.status),
                "{way:?}\n{errors}"
            );
        }
        text
    }
}
