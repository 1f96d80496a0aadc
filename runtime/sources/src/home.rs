//! The files under `java.home` that the class library reads at run time.

use std::io;

use crate::folder::Folder;
use crate::{Jdk, name};

const TRUST_STORE: &str = "lib/security/cacerts";

/// Sorted.
pub(crate) fn file_names(jdk: &Jdk) -> io::Result<Vec<Vec<u8>>> {
    let mut names = Vec::new();
    for folder in ["conf", "lib"] {
        let paths = Folder::new(&jdk.home().join(folder)).names()?.into_iter().map(|name| format!("{folder}/{name}"));
        names.extend(paths.filter(|path| is_read_at_run_time(path)).map(|path| name::from_utf8(&path)));
    }
    // A distribution's link to the machine's trust store must not travel with an executable.
    if !jdk.home().join(TRUST_STORE).symlink_metadata().is_ok_and(|it| it.is_file()) {
        names.retain(|name| name != TRUST_STORE.as_bytes());
    }
    names.push(b"release".into());
    Ok(names)
}

fn is_read_at_run_time(path: &str) -> bool {
    let in_wanted_folder = path.starts_with("conf/") || path.starts_with("lib/security/");
    in_wanted_folder && !path.ends_with('/') || path.ends_with(".properties") || path == "lib/tzdb.dat"
}
