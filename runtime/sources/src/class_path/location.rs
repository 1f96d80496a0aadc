//! Turns the text of a class path, and of a manifest's `Class-Path`, into the places to search.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Component, Path, PathBuf};

use percent_encoding::percent_decode_str;

pub(super) struct Location {
    /// As the user would name it, so that executables hold no more of the build machine's paths than they were given.
    pub name: PathBuf,
    pub path: PathBuf,
    pub is_folder: bool,
}

impl Location {
    /// An element of the class path, unless it is missing.
    pub fn of_element(element: &Path) -> Option<Self> {
        let name = if element.as_os_str().is_empty() { Path::new(".") } else { element };
        let path = name.canonicalize().ok()?;
        Some(Self { name: name.into(), is_folder: path.is_dir(), path })
    }

    /// A URL in this jar's `Class-Path`, unless it names something other than a local file.
    pub fn resolve(&self, url: &str) -> Option<Self> {
        let url = url.split('#').next()?;
        let url = match url.split_once(':') {
            Some((scheme, rest)) if scheme.eq_ignore_ascii_case("file") => rest,
            Some((scheme, _)) if !scheme.contains('/') => return None,
            _ => url,
        };
        let url = match url.strip_prefix("//") {
            Some(rest) => Some(rest.strip_prefix("localhost").unwrap_or(rest)).filter(|path| path.starts_with('/'))?,
            None => url,
        };
        let relative = OsString::from_vec(percent_decode_str(url).collect());
        let beside = |jar: &Path| without_dots(&jar.with_file_name(&relative));
        // The URL's form decides, whatever is there.
        let is_folder = matches!(url.rsplit('/').next(), Some("" | "." | ".."));
        Some(Self { name: beside(&self.name), path: beside(&self.path), is_folder })
    }
}

/// Resolves `..` as URLs do, without following links.
fn without_dots(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir && result.file_name().is_some() {
            result.pop();
        } else {
            result.push(component);
        }
    }
    if result.as_os_str().is_empty() { ".".into() } else { result }
}

/// The class path's elements, with each `folder/*` replaced by the jars there. `java` leaves their order to the file
/// system; sorting keeps builds reproducible.
pub(super) fn expand(spec: &OsStr) -> Vec<PathBuf> {
    std::env::split_paths(spec).flat_map(|element| jars_matching(&element).unwrap_or_else(|| vec![element])).collect()
}

fn jars_matching(element: &Path) -> Option<Vec<PathBuf>> {
    let folder = element.as_os_str().as_bytes().strip_suffix(b"*")?;
    if !(folder.is_empty() || folder.ends_with(b"/")) || element.exists() {
        return None;
    }
    let folder = Path::new(OsStr::from_bytes(folder));
    let names = fs::read_dir(Path::new(".").join(folder)).ok()?.flatten().map(|child| child.file_name());
    let is_jar = |name: &[u8]| (name.ends_with(b".jar") || name.ends_with(b".JAR")) && !name.contains(&b':');
    let mut jars: Vec<_> = names.filter(|name| is_jar(name.as_bytes())).map(|name| folder.join(name)).collect();
    jars.sort();
    (!jars.is_empty()).then_some(jars)
}
