//! Runs lld, through the C compiler, which knows where the C library and its start files are.

use std::env;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::symlink;
use std::path::{self, Path, PathBuf};
use std::process::Command;

use crate::Contents;
use crate::elf::{self, SECTIONS};

const LLD_NAMES: [&str; 2] = ["ld.lld-22", "ld.lld"];
const LLD_FOLDER: &str = "/usr/lib/llvm-22/bin";
const DRIVER_NAMES: [&str; 3] = ["cc", "gcc", "clang"];

const FLAGS: [&str; 10] = [
    "-fuse-ld=lld",
    "-no-pie",
    // Each shared library costs start-up time, so only libc and libm are left.
    "-nodefaultlibs",
    "-Wl,--as-needed",
    "-Wl,--gc-sections",
    "-Wl,--strip-debug",
    "-Wl,-z,noexecstack",
    "-Wl,--build-id=none",
    "-Wl,-O0",
    // To a JNI library that was linked against the JVM, the executable is that.
    "-Wl,-soname=libjvm.so,--undefined=JNI_GetCreatedJavaVMs,--export-dynamic-symbol=JNI_GetCreatedJavaVMs",
];
const LIBRARIES: [&str; 6] = ["-lgcc_eh", "-lgcc", "-lm", "-lpthread", "-ldl", "-lc"];

#[derive(Debug, thiserror::Error)]
pub enum LinkError {
    #[error("the linker lld is not installed (on Debian and Ubuntu: apt install lld-22)")]
    NoLld,
    #[error("no C compiler is installed to run the linker (on Debian and Ubuntu: apt install gcc)")]
    NoDriver,
    #[error("cannot write the linker's input in {folder}: {reason}")]
    Scratch { folder: PathBuf, reason: String },
    #[error("cannot run {0}: {1}")]
    Start(PathBuf, io::Error),
    #[error("the linker failed:\n{0}")]
    Failed(String),
}

pub struct Linker {
    driver: PathBuf,
    lld: PathBuf,
}

impl Linker {
    pub fn find() -> Result<Self, LinkError> {
        let mut folders: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
        folders.push(LLD_FOLDER.into());
        let find = |names: &[&str]| {
            let mut candidates = names.iter().flat_map(|name| folders.iter().map(move |folder| folder.join(name)));
            path::absolute(candidates.find(|path| path.is_file())?).ok()
        };
        Ok(Self {
            lld: find(&LLD_NAMES).ok_or(LinkError::NoLld)?,
            driver: find(&DRIVER_NAMES).ok_or(LinkError::NoDriver)?,
        })
    }

    /// Links an executable from `contents` and `runtime`, a library or object that defines `main`. It is
    /// returned as an open file that has no name.
    pub fn link(&self, contents: &Contents<'_>, runtime: &Path) -> Result<File, LinkError> {
        let scratch_error = |reason: String| LinkError::Scratch { folder: env::temp_dir(), reason };
        let scratch = tempfile::tempdir().map_err(|error| scratch_error(error.to_string()))?;
        let folder = scratch.path();
        self.prepare(folder, contents, runtime).map_err(|error| scratch_error(error.to_string()))?;

        // The linker sees only these fixed names, so no path can be taken for an option.
        let output = Command::new(&self.driver)
            .current_dir(folder)
            .args(FLAGS)
            .args(["-B.", "-Wl,-T,layout.ld", "-o", "executable", "program.o", "runtime.a"])
            .args(LIBRARIES)
            .output()
            .map_err(|error| LinkError::Start(self.driver.clone(), error))?;
        if !output.status.success() {
            return Err(LinkError::Failed(String::from_utf8_lossy(&output.stderr).trim_end().into()));
        }
        File::open(folder.join("executable")).map_err(|error| LinkError::Failed(error.to_string()))
    }

    fn prepare(
        &self,
        folder: &Path,
        contents: &Contents<'_>,
        runtime: &Path,
    ) -> Result<(), Box<dyn std::error::Error>> {
        symlink(&self.lld, folder.join("ld.lld"))?;
        symlink(path::absolute(runtime)?, folder.join("runtime.a"))?;
        fs::write(folder.join("layout.ld"), script())?;
        let mut object = BufWriter::new(File::create(folder.join("program.o"))?);
        elf::write_object(contents, &mut object)?;
        Ok(object.flush()?)
    }
}

/// Adds our sections to the default layout. `AT` gives each a segment of its own, so the gaps take no room in the file.
fn script() -> String {
    let sections =
        SECTIONS.map(|(name, address)| format!("  {name} {address:#x} : AT({address:#x}) {{ KEEP(*({name})) }}\n"));
    format!("SECTIONS {{\n{}}} INSERT AFTER .bss;\n", sections.concat())
}
