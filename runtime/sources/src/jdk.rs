//! Finds the JDK whose class library programs run on.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::Error;

/// The Java release that jaot implements.
pub(crate) const RELEASE: u32 = 25;

/// Folders in which package managers put JDKs; the relative ones are under the home folder.
const USUAL_PLACES: [&str; 8] = [
    "/usr/lib/jvm",
    "/usr/lib64/jvm",
    "/usr/java",
    "/opt/java",
    "/opt",
    ".sdkman/candidates/java",
    ".jdks",
    ".local/share/jaot/jdk/lib",
];

/// An installed JDK 25.
#[derive(Clone, Debug)]
pub struct Jdk {
    home: PathBuf,
    version: String,
    fingerprint: u64,
}

impl Jdk {
    /// The JDK that `JAOT_JDK` names, or else the first JDK 25 among `JAVA_HOME`, `PATH` and the usual places.
    pub fn find() -> Result<Self, Error> {
        Self::find_with(|name| env::var_os(name).filter(|value| !value.is_empty()))
    }

    fn find_with(variable: impl Fn(&str) -> Option<OsString>) -> Result<Self, Error> {
        if let Some(home) = variable("JAOT_JDK").map(PathBuf::from) {
            return Self::at(&home).map_err(|problem| Error::WrongJdk { home, problem });
        }
        let path = variable("PATH").unwrap_or_default();
        let on_path = env::split_paths(&path)
            .filter_map(|folder| Some(folder.join("java").canonicalize().ok()?.parent()?.parent()?.to_owned()));
        let user_home = PathBuf::from(variable("HOME").unwrap_or("/".into()));
        let installed = USUAL_PLACES.iter().flat_map(|place| sorted_children(&user_home.join(place)));
        let java_home = variable("JAVA_HOME").map(PathBuf::from);
        java_home.into_iter().chain(on_path).chain(installed).find_map(|home| Self::at(&home).ok()).ok_or(Error::NoJdk)
    }

    /// The error completes the sentence "the folder ...".
    fn at(home: &Path) -> Result<Self, String> {
        let home = home.canonicalize().map_err(|_| "does not exist")?;
        let release = fs::read_to_string(home.join("release")).map_err(|_| "has no `release` file")?;
        let version = release.lines().find_map(|line| line.strip_prefix("JAVA_VERSION="));
        let version = version.ok_or("has no JAVA_VERSION in its `release` file")?.trim_matches('"').to_owned();
        if version.split(['.', '-', '+']).next().and_then(|feature| feature.parse().ok()) != Some(RELEASE) {
            return Err(format!("is a JDK {version}"));
        }
        let modules = fs::metadata(home.join("lib/modules")).map_err(|_| "has no lib/modules")?;
        let mut hasher = DefaultHasher::new();
        (&home, &release, modules.len(), modules.mtime(), modules.mtime_nsec()).hash(&mut hasher);
        Ok(Self { home, version, fingerprint: hasher.finish() })
    }

    pub fn home(&self) -> &Path {
        &self.home
    }

    /// Such as `25.0.3`.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// A cache key, usable as a file name, that changes when the JDK does.
    pub fn identity(&self) -> String {
        format!("jdk{RELEASE}-{:016x}", self.fingerprint)
    }
}

fn sorted_children(folder: &Path) -> Vec<PathBuf> {
    let mut children: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|child| child.path()).collect();
    children.sort();
    children
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fake_jdk(home: PathBuf, version: &str) -> PathBuf {
        for (file, contents) in [
            ("release", format!("JAVA_VERSION=\"{version}\"\n")),
            ("lib/modules", String::new()),
            ("bin/java", String::new()),
        ] {
            fs::create_dir_all(home.join(file).with_file_name("")).unwrap();
            fs::write(home.join(file), contents).unwrap();
        }
        home.canonicalize().unwrap()
    }

    fn find(variables: &[(&str, &Path)]) -> Result<Jdk, Error> {
        Jdk::find_with(|name| variables.iter().find(|(key, _)| *key == name).map(|(_, value)| value.into()))
    }

    #[test]
    fn prefers_jaot_jdk_then_java_home_then_path() {
        let root = tempfile::tempdir().unwrap();
        let [old, first, second] =
            ["17.0.2", "25", "25.0.1"].map(|version| fake_jdk(root.path().join(version), version));
        let bin = second.join("bin");
        assert_eq!(find(&[("JAOT_JDK", &first), ("JAVA_HOME", &second)]).unwrap().home(), first);
        assert_eq!(find(&[("JAVA_HOME", &first), ("PATH", &bin)]).unwrap().home(), first);
        assert_eq!(find(&[("JAVA_HOME", &old), ("PATH", &bin)]).unwrap().home(), second);
        let error = find(&[("JAOT_JDK", &old), ("JAVA_HOME", &first)]).unwrap_err().to_string();
        assert!(error.contains("is a JDK 17.0.2"), "{error}");
    }

    #[test]
    fn identity_follows_the_modules() {
        let root = tempfile::tempdir().unwrap();
        let home = fake_jdk(root.path().into(), "25");
        let identity = || Jdk::at(&home).unwrap().identity();
        let before = identity();
        assert_eq!(identity(), before);
        fs::write(home.join("lib/modules"), "newer").unwrap();
        assert_ne!(identity(), before);
    }
}
