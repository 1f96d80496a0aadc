//! Finds the program that the options name.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::Path;

use anyhow::{Context, Result};
use jaot_sources::{ClassPath, InstalledSources, Jdk, Manifest};
use tempfile::TempDir;

use crate::arguments::{ClassPathOption, ProgramOptions};
use crate::{javac, main_class};

pub struct Program {
    pub sources: InstalledSources,
    /// With dots.
    pub main_class: String,
    /// Those of a jar's manifest, and then those of the command line.
    pub vm_options: Vec<String>,
    /// Holds the classes of a program that was given as source.
    pub compiled_source: Option<TempDir>,
}

impl ClassPathOption {
    pub fn text(&self) -> OsString {
        self.class_path.clone().or_else(|| env::var_os("CLASSPATH")).unwrap_or(".".into())
    }

    pub fn open(&self) -> Result<InstalledSources> {
        Ok(InstalledSources::new(Jdk::find()?, ClassPath::parse(&self.text())?)?)
    }
}

pub fn is_source_file(main: &OsStr) -> bool {
    Path::new(main).extension().is_some_and(|extension| extension == "java") && Path::new(main).is_file()
}

impl Program {
    /// As with `java`, a jar's class path takes the place of any other.
    pub fn open(options: &ProgramOptions, main: Option<&OsStr>) -> Result<Self> {
        let jdk = Jdk::find()?;
        let (mut manifest, mut compiled_source) = (Manifest::default(), None);
        let (class_path, main_class) = match (&options.jar, main.unwrap_or_default()) {
            (Some(jar), _) => {
                let class_path;
                (class_path, manifest) = ClassPath::from_jar(jar)?;
                (class_path, manifest.main_class().unwrap_or_default().to_owned())
            }
            (None, main) if is_source_file(main) => {
                let compiled = javac::compile(&jdk, Path::new(main), &options.class_path)?;
                compiled_source = Some(compiled.folder);
                (ClassPath::parse(&compiled.class_path)?, compiled.main_class)
            }
            (None, main) => {
                let name = main.to_str().with_context(|| format!("the class name {} is not UTF-8", main.display()))?;
                (ClassPath::parse(&options.class_path.text())?, name.to_owned())
            }
        };
        let sources = InstalledSources::new(jdk, class_path)?;
        main_class::check(&sources, &main_class)?;
        let vm_options = manifest_options(&manifest).chain(options.vm_options.iter().cloned()).collect();
        Ok(Self { sources, main_class: main_class.replace('/', "."), vm_options, compiled_source })
    }
}

fn manifest_options(manifest: &Manifest) -> impl Iterator<Item = String> {
    let opens = manifest.add_opens().map(|(module, package)| format!("--add-opens={module}/{package}=ALL-UNNAMED"));
    let exports =
        manifest.add_exports().map(|(module, package)| format!("--add-exports={module}/{package}=ALL-UNNAMED"));
    opens
        .chain(exports)
        .chain(manifest.enable_native_access().map(|modules| format!("--enable-native-access={modules}")))
}
