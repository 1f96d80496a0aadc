//! Spring Boot's executable jars, which hold their classes in a folder and their libraries as nested jars.

use std::ffi::OsStr;
use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::location::Location;
use super::{ClassPath, Entry, Manifest};
use crate::error::invalid;
use crate::{Error, name};

/// The most bytes that are unpacked from one such jar.
pub const MAX_UNPACKED_SIZE: usize = 16 << 30;

impl Manifest {
    /// The program's own main class, if `Main-Class` is only Spring Boot's launcher for jars or wars.
    pub fn spring_boot_start_class(&self) -> Option<&str> {
        let launcher = self.main_class()?.strip_prefix("org.springframework.boot.loader.")?;
        self.get("Start-Class").filter(|_| launcher.ends_with("JarLauncher") || launcher.ends_with("WarLauncher"))
    }
}

impl ClassPath {
    /// Adds what Spring Boot's launcher would load from the first entry, after unpacking it into the empty `folder`.
    pub fn unpack_spring_boot(&mut self, manifest: &Manifest, folder: &Path) -> Result<(), Error> {
        let outer = &self.entries[0];
        let nested = unpack(outer, manifest, folder).and_then(|locations| {
            locations.iter().filter_map(|location| Entry::open(location).transpose()).collect::<io::Result<Vec<_>>>()
        });
        let nested = nested.map_err(Error::reading(outer.name()))?;
        // The nested files would otherwise travel twice.
        self.entries[0].hide_files(|name| {
            name.starts_with("BOOT-INF/") || name.starts_with("WEB-INF/classes/") || name.starts_with("WEB-INF/lib")
        });
        self.entries.extend(nested.into_iter().map(|(entry, _)| entry));
        if self.entries.len() > super::MAX_ENTRIES { Err(Error::TooManyEntries) } else { Ok(()) }
    }
}

fn unpack(outer: &Entry, manifest: &Manifest, folder: &Path) -> io::Result<Vec<Location>> {
    let classes = manifest.get("Spring-Boot-Classes").unwrap_or("BOOT-INF/classes/");
    let libraries = manifest.get("Spring-Boot-Lib").unwrap_or("BOOT-INF/lib/").trim_end_matches('/');
    let mut room = MAX_UNPACKED_SIZE;
    let mut write = |member: &str, path: PathBuf| {
        let bytes = outer.file(member.as_bytes())?.unwrap_or_default();
        room = room
            .checked_sub(bytes.len())
            .ok_or_else(|| invalid(format!("it unpacks to more than {MAX_UNPACKED_SIZE} bytes")))?;
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(&path, bytes).map(|()| path)
    };
    let location = |member: &str, path, is_folder| Location {
        name: format!("{}!/{member}", outer.name()).into(),
        path,
        is_folder,
    };

    let mut members: Vec<&str> = outer.jar.iter().flat_map(|jar| jar.members()).map(|(name, _)| name).collect();
    members.retain(|name| !name.ends_with('/'));
    members.sort_unstable();
    for (member, relative) in members.iter().filter_map(|member| Some((member, member.strip_prefix(classes)?))) {
        let relative = name::normalize(relative.as_bytes())
            .ok_or_else(|| invalid(format!("the name {member} leads out of its folder")))?;
        write(member, folder.join("classes").join(OsStr::from_bytes(&relative)))?;
    }

    // The index has a line `- "name"` for each library, in the order of the class path.
    let index =
        outer.file(manifest.get("Spring-Boot-Classpath-Index").unwrap_or("BOOT-INF/classpath.idx").as_bytes())?;
    let index = String::from_utf8_lossy(index.as_deref().unwrap_or_default());
    let order: Vec<&str> = index.lines().filter_map(|line| line.split('"').nth(1)).collect();
    members.retain(|member| member.starts_with(libraries));
    members.sort_by_cached_key(|member| order.iter().position(|listed| listed == member).unwrap_or(usize::MAX));

    let mut locations = vec![location(classes, folder.join("classes"), true)];
    for (number, member) in members.into_iter().enumerate() {
        locations.push(location(member, write(member, folder.join(format!("{number}.jar")))?, false));
    }
    Ok(locations)
}
