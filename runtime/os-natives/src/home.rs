//! The `java.home` of an executable: a read-only folder whose files the executable carries.

use std::borrow::Cow;
use std::fs::File;
use std::io::{Read, Seek, Write};
use std::os::fd::{FromRawFd, IntoRawFd};
use std::sync::OnceLock;

use jaot_vm::vm;

use crate::sys::{Errno, SysResult};
use crate::trust_store;

static PREFIX: OnceLock<Vec<u8>> = OnceLock::new();

/// It is empty. javac takes its presence to mean that the `jrt:` file system has the platform's classes.
const RUN_TIME_IMAGE: &[u8] = b"lib/modules";

const SEALS: i32 = libc::F_SEAL_SEAL | libc::F_SEAL_SHRINK | libc::F_SEAL_GROW | libc::F_SEAL_WRITE;
/// Marks the contents of a descriptor that stands for a folder.
const LISTING: &[u8] = b"jaot folder\0";

/// Makes the files of `Sources::home_file` appear under the absolute path `prefix`.
pub fn mount_home(prefix: &[u8]) {
    PREFIX.get_or_init(|| prefix.to_vec());
}

/// A place in the mounted folder, which need not exist.
pub struct Entry {
    /// Without `.`, `..` and outer slashes.
    name: Vec<u8>,
}

pub enum Contents {
    File(Cow<'static, [u8]>),
    Folder(Vec<Vec<u8>>),
}

pub enum Place {
    Inside(Entry),
    /// A path that leaves the folder again through `..`, without the part that no system call could follow.
    Outside(Vec<u8>),
}

/// `None` for a path that does not go through the mounted folder.
pub fn locate(path: &[u8]) -> Option<Place> {
    let prefix = PREFIX.get()?;
    path.strip_prefix(prefix.as_slice()).filter(|rest| matches!(rest.first(), None | Some(b'/')))?;
    let (all, base) = (without_dots(path), without_dots(prefix));
    Some(match all.strip_prefix(base.as_slice()) {
        Some(inside) => Place::Inside(Entry { name: inside.join(&b'/') }),
        None => Place::Outside([b"/", all.join(&b'/').as_slice()].concat()),
    })
}

/// The names in a path, after `.` and `..` have been applied to them.
pub fn without_dots(path: &[u8]) -> Vec<&[u8]> {
    let mut names = Vec::new();
    for name in path.split(|&byte| byte == b'/') {
        match name {
            b"" | b"." => {}
            b".." => drop(names.pop()),
            _ => names.push(name),
        }
    }
    names
}

impl Entry {
    pub fn absolute(&self) -> Vec<u8> {
        let prefix = PREFIX.get().map_or(&[][..], Vec::as_slice);
        if self.name.is_empty() { prefix.to_vec() } else { [prefix, &self.name].join(&b'/') }
    }

    pub fn contents(&self) -> SysResult<Contents> {
        if self.name == RUN_TIME_IMAGE {
            return Ok(Contents::File(Cow::default()));
        }
        let mut names = vm().sources.home_file_names()?;
        if trust_store::NAME.starts_with(&self.name)
            && let Some(store) = trust_store::of_machine()
        {
            if self.name == trust_store::NAME {
                return Ok(Contents::File(store.into()));
            }
            names.push(trust_store::NAME.into());
            names.sort();
        }
        if names.contains(&self.name) {
            return vm().sources.home_file(&self.name)?.map(Contents::File).ok_or(Errno(libc::ENOENT));
        }
        let folder = without_dots(&self.name);
        let child = |name| Some(without_dots(name).strip_prefix(folder.as_slice())?.first()?.to_vec());
        let mut children: Vec<_> = names.iter().filter_map(|name| child(name)).collect();
        children.dedup();
        if children.is_empty() { Err(Errno(libc::ENOENT)) } else { Ok(Contents::Folder(children)) }
    }

    /// A descriptor for a sealed copy. That of a folder is only good for [`read_listing`].
    pub fn open(&self, flags: i32) -> SysResult<i32> {
        if flags & (libc::O_ACCMODE | libc::O_CREAT | libc::O_TRUNC) != libc::O_RDONLY {
            return Err(Errno(libc::EROFS));
        }
        let bytes = match self.contents()? {
            Contents::File(bytes) => bytes,
            Contents::Folder(names) => [LISTING, &names.join(&0)].concat().into(),
        };
        let fd = syscall!(memfd_create(c"java.home".as_ptr(), libc::MFD_ALLOW_SEALING))?;
        // SAFETY: the descriptor is new.
        let mut file = unsafe { File::from_raw_fd(fd) };
        file.write_all(&bytes)?;
        file.rewind()?;
        syscall!(fcntl(fd, libc::F_ADD_SEALS, SEALS))?;
        Ok(file.into_raw_fd())
    }

    /// The owner and the times are the executable's.
    pub fn status(&self, mut executable: libc::statx) -> SysResult<libc::statx> {
        let (mode, size) = match self.contents()? {
            Contents::File(bytes) => (libc::S_IFREG | 0o444, bytes.len()),
            Contents::Folder(_) => (libc::S_IFDIR | 0o555, 0),
        };
        // No real file system is on device 0:0, so any inode number will do that tells the entries apart.
        (executable.stx_dev_major, executable.stx_dev_minor) = (0, 0);
        executable.stx_ino = self.name.iter().fold(1, |hash: u64, &byte| hash.wrapping_mul(131) ^ u64::from(byte));
        (executable.stx_mode, executable.stx_size, executable.stx_nlink) = (mode as u16, size as u64, 1);
        Ok(executable)
    }
}

/// The names in the folder that [`Entry::open`] gave this descriptor for.
pub fn read_listing(fd: i32) -> Option<Vec<Vec<u8>>> {
    (PREFIX.get().is_some() && syscall!(fcntl(fd, libc::F_GET_SEALS)) == Ok(SEALS)).then_some(())?;
    // SAFETY: the descriptor is open, and the file is not dropped.
    let mut file = std::mem::ManuallyDrop::new(unsafe { File::from_raw_fd(fd) });
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).ok()?;
    Some(bytes.strip_prefix(LISTING)?.split(|&byte| byte == 0).map(<[u8]>::to_vec).collect())
}
