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
    /// Holds the classes of a program that was given as source, or what was unpacked from its jar.
    pub scratch: Option<TempDir>,
}

/// A run leaves a Spring Boot jar to its own launcher; a build has to see the classes inside.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Run,
    Build,
}

impl ClassPathOption {
    fn given(&self) -> Option<OsString> {
        self.class_path.clone().or_else(|| env::var_os("CLASSPATH"))
    }

    pub fn text(&self) -> OsString {
        self.given().unwrap_or(".".into())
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
    pub fn open(options: &ProgramOptions, main: Option<&OsStr>, purpose: Purpose) -> Result<Self> {
        let jdk = Jdk::find()?;
        let (mut manifest, mut scratch) = (Manifest::default(), None);
        let (mut class_path, mut main_class) = match (&options.jar, main.unwrap_or_default()) {
            (Some(jar), _) => {
                let mut class_path;
                (class_path, manifest) = ClassPath::from_jar(jar)?;
                let nested_main = manifest.spring_boot_start_class().filter(|_| purpose == Purpose::Build);
                if nested_main.is_some() {
                    let folder = scratch.insert(TempDir::new().context("cannot make a temporary folder")?);
                    class_path.unpack_spring_boot(&manifest, folder.path())?;
                }
                (class_path, nested_main.or(manifest.main_class()).unwrap_or_default().to_owned())
            }
            (None, main) if is_source_file(main) => {
                let compiled = javac::compile(&jdk, Path::new(main), &options.class_path)?;
                scratch = Some(compiled.folder);
                (ClassPath::parse(&compiled.class_path)?, compiled.main_class)
            }
            (None, main) => {
                let name = main.to_str().with_context(|| format!("the class name {} is not UTF-8", main.display()))?;
                let has_none = options.module && options.class_path.given().is_none();
                (
                    if has_none { ClassPath::empty() } else { ClassPath::parse(&options.class_path.text())? },
                    name.to_owned(),
                )
            }
        };
        let mut vm_options: Vec<_> = manifest_options(&manifest).collect();
        if let Some(module_path) = &options.module_path {
            vm_options.push(format!("-XX:ModulePathLength={}", class_path.add_modules(module_path)?));
        }
        if options.module {
            let (module, class) = main_of_module(&class_path, &main_class)?;
            vm_options.push(format!("-Djdk.module.main={module}"));
            main_class = class;
        }
        if !options.add_modules.is_empty() {
            vm_options.push(format!("--add-modules={}", options.add_modules.join(",")));
        }
        vm_options.extend(options.vm_options.iter().cloned());
        let sources = InstalledSources::new(jdk, class_path)?;
        main_class::check(&sources, &main_class)?;
        Ok(Self { sources, main_class: main_class.replace('/', "."), vm_options, scratch })
    }
}

/// The module and the class that the argument of `-m` stands for.
fn main_of_module(class_path: &ClassPath, argument: &str) -> Result<(String, String)> {
    if let Some((module, class)) = argument.split_once('/') {
        return Ok((module.to_owned(), class.to_owned()));
    }
    let class = class_path.main_class_of_module(argument).with_context(|| {
        format!("no module {argument} on the module path records a main class; name one with -m {argument}/CLASS")
    })?;
    Ok((argument.to_owned(), class))
}

fn manifest_options(manifest: &Manifest) -> impl Iterator<Item = String> {
    let opens = manifest.add_opens().map(|(module, package)| format!("--add-opens={module}/{package}=ALL-UNNAMED"));
    let exports =
        manifest.add_exports().map(|(module, package)| format!("--add-exports={module}/{package}=ALL-UNNAMED"));
    opens
        .chain(exports)
        .chain(manifest.enable_native_access().map(|modules| format!("--enable-native-access={modules}")))
}
