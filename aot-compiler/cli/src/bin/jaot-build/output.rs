//! Chooses the executable's path, and puts the file there in one step.

use std::ffi::OsString;
use std::fs::{self, File, Permissions};
use std::io::Read;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use jaot::ELF_MAGIC;
use jaot::arguments::Build;
use jaot::program::Program;
use tempfile::NamedTempFile;

pub struct Output {
    pub path: PathBuf,
}

impl Output {
    /// Fails now, not after compiling, if the file cannot or must not be written.
    pub fn choose(options: &Build, program: &Program) -> Result<Self> {
        let output = Self { path: options.output.clone().unwrap_or_else(|| default_name(options, program).into()) };
        let path = output.path.display();
        ensure!(
            output.path.file_name().is_some() && !output.path.is_dir(),
            "{path} is a folder; name the executable with -o"
        );
        if let Ok(existing) = fs::metadata(&output.path) {
            ensure!(existing.is_file(), "{path} is not a regular file");
            let is_same = |other: &Path| {
                fs::metadata(other).is_ok_and(|it| (it.dev(), it.ino()) == (existing.dev(), existing.ino()))
            };
            let is_source =
                program.scratch.is_some() && options.main.as_ref().is_some_and(|main| is_same(main.as_ref()));
            // A class-path folder is often the current one, where the last build's executable may be replaced.
            let is_resource = |folder: &Path| {
                output.path.canonicalize().is_ok_and(|it| it.ancestors().any(|it| it == folder))
                    && !is_elf(&output.path)
            };
            let entries =
                program.sources.class_path.entries().iter().filter_map(|entry| entry.path().canonicalize().ok());
            if is_source
                || entries
                    .chain([program.sources.jdk.home().into()])
                    .any(|input| is_same(&input) || is_resource(&input))
            {
                bail!("{path} is one of the build's inputs; choose another name with -o");
            }
        }
        output.begin()?;
        Ok(output)
    }

    /// A temporary file beside the executable.
    pub fn begin(&self) -> Result<NamedTempFile> {
        let folder = self.path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref());
        let file =
            tempfile::Builder::new().prefix(".jaot-").permissions(Permissions::from_mode(0o777)).tempfile_in(folder);
        // The error's own text names the temporary file.
        file.map_err(|error| std::io::Error::from(error.kind())).with_context(|| self.cannot_write())
    }

    /// Returns the executable's size.
    pub fn commit(&self, file: NamedTempFile) -> Result<u64> {
        let file = file.persist(&self.path).map_err(|error| error.error).with_context(|| self.cannot_write())?;
        Ok(file.metadata()?.len())
    }

    pub fn cannot_write(&self) -> String {
        format!("cannot write {}", self.path.display())
    }
}

/// The jar's name without its extension, or the main class's simple name in lower case.
fn default_name(options: &Build, program: &Program) -> OsString {
    match options.program.jar.as_deref().and_then(Path::file_stem) {
        Some(stem) => stem.into(),
        None => program.main_class.rsplit('.').next().unwrap_or_default().to_lowercase().into(),
    }
}

/// An empty file, as `mktemp` makes, counts too.
fn is_elf(path: &Path) -> bool {
    let mut start = Vec::new();
    File::open(path).and_then(|file| file.take(ELF_MAGIC.len() as u64).read_to_end(&mut start)).is_ok()
        && (start == ELF_MAGIC || start.is_empty())
}
