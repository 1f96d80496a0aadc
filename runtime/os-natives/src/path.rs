//! Paths on their way to a system call. Whatever reads by path goes through here, and so sees the mounted
//! `java.home`. Whatever writes fails there by itself, since that folder lies under a regular file.

use std::ffi::{CString, c_char};

use jaot_vm::{FromValue, Object, Result, Thread, Value};

use crate::home::{self, Entry, Place};
use crate::sys::{Address, Errno, Plain, SysResult, checked, copy_c_string, require_machine, until_nul};
use crate::{descriptor, encoding};

pub struct Path {
    text: CString,
    mounted: Option<Entry>,
}

/// As an argument, a path is the address of a C string.
impl FromValue for Path {
    const LETTERS: &'static [u8] = b"J";

    fn from_value(value: Value) -> Result<Self> {
        Self::new(copy_c_string(Address::from_value(value)?.pointer()))
    }
}

impl Path {
    pub fn new(bytes: Vec<u8>) -> Result<Self> {
        require_machine(format_args!("the file {}", bytes.escape_ascii()))?;
        let (text, mounted) = match home::locate(&bytes) {
            None => (bytes, None),
            Some(Place::Outside(path)) => (path, None),
            Some(Place::Inside(entry)) => (entry.absolute(), Some(entry)),
        };
        Ok(Self { text: encoding::c_string(text), mounted })
    }

    pub fn of_string(text: Object) -> Result<Self> {
        Self::new(encoding::encode(text)?)
    }

    pub fn as_ptr(&self) -> *const c_char {
        self.text.as_ptr()
    }

    pub fn open_at(&self, folder: i32, flags: i32, mode: i32) -> SysResult<i32> {
        match &self.mounted {
            Some(entry) => entry.open(flags),
            None => restarting!(openat(folder, self.as_ptr(), flags, mode)),
        }
    }

    pub fn open(&self, flags: i32, mode: i32) -> SysResult<i32> {
        self.open_at(libc::AT_FDCWD, flags, mode)
    }

    /// Opens anything but a folder.
    pub fn open_file(&self, flags: i32) -> SysResult<i32> {
        let fd = self.open(flags, 0o666)?;
        let kind = match self.mounted {
            Some(_) => self.status().map(|status| u32::from(status.stx_mode) & libc::S_IFMT),
            None => descriptor::status(fd).map(|status| descriptor::kind(&status)),
        };
        let opened = kind.and_then(|kind| if kind == libc::S_IFDIR { Err(Errno(libc::EISDIR)) } else { Ok(fd) });
        opened.inspect_err(|_| _ = descriptor::close(fd))
    }

    pub fn status_at(&self, folder: i32, flags: i32) -> SysResult<libc::statx> {
        let Some(entry) = &self.mounted else { return status_at(folder, self.as_ptr(), flags) };
        entry.status(status_at(libc::AT_FDCWD, c"/proc/self/exe".as_ptr(), 0).unwrap_or(libc::statx::zeroed()))
    }

    pub fn status(&self) -> SysResult<libc::statx> {
        self.status_at(libc::AT_FDCWD, 0)
    }

    pub fn access(&self, mode: i32) -> SysResult<()> {
        match self.mounted {
            Some(_) if i32::from(self.status()?.stx_mode) & mode == mode => Ok(()),
            Some(_) => Err(Errno(if mode & libc::W_OK == 0 { libc::EACCES } else { libc::EROFS })),
            None => restarting!(access(self.as_ptr(), mode)).map(drop),
        }
    }

    pub fn real(&self) -> SysResult<Vec<u8>> {
        if let Some(entry) = &self.mounted {
            return entry.contents().map(|_| entry.absolute());
        }
        let mut resolved = [0; libc::PATH_MAX as usize];
        restarting!(realpath(self.as_ptr(), resolved.as_mut_ptr())).map(|_| until_nul(&resolved).into())
    }

    pub fn link_target(&self) -> SysResult<Vec<u8>> {
        if let Some(entry) = &self.mounted {
            return entry.contents().and(Err(Errno(libc::EINVAL)));
        }
        let mut target = [0; libc::PATH_MAX as usize + 1];
        restarting!(readlink(self.as_ptr(), target.as_mut_ptr(), target.len() - 1)).map(|_| until_nul(&target).into())
    }

    pub fn file_system(&self) -> SysResult<libc::statvfs> {
        let mut status = libc::statvfs::zeroed();
        restarting!(statvfs(self.as_ptr(), &mut status)).map(|_| status)
    }

    pub fn list(&self) -> SysResult<Listing> {
        let fd = self.open(libc::O_RDONLY | libc::O_DIRECTORY | libc::O_CLOEXEC, 0)?;
        Listing::adopt(fd).inspect_err(|_| _ = descriptor::close(fd))
    }
}

pub fn status_at(folder: i32, name: *const c_char, flags: i32) -> SysResult<libc::statx> {
    let mut status = libc::statx::zeroed();
    restarting!(statx(folder, name, flags, libc::STATX_BASIC_STATS | libc::STATX_BTIME, &mut status)).map(|_| status)
}

/// An open folder, which gives the names in it. `.` and `..` may be among them.
pub enum Listing {
    Real(*mut libc::DIR),
    Mounted(std::vec::IntoIter<Vec<u8>>),
}

impl Listing {
    /// Takes over the descriptor, unless it fails.
    pub fn adopt(fd: i32) -> SysResult<Self> {
        restarting!(fdopendir(fd)).map(Self::Real).or_else(|error| {
            let names = home::read_listing(fd).ok_or(error)?;
            descriptor::close(fd).map(|()| Self::Mounted(names.into_iter()))
        })
    }
}

impl Iterator for Listing {
    type Item = SysResult<Vec<u8>>;

    fn next(&mut self) -> Option<Self::Item> {
        match self {
            Self::Mounted(names) => names.next().map(Ok),
            Self::Real(stream) => Thread::current().blocking(|| {
                jaot_c_shim::linux::set_errno(0);
                // SAFETY: the stream is open.
                match checked(unsafe { libc::readdir(*stream) }) {
                    // SAFETY: the entry lasts until the next call.
                    Ok(entry) => Some(Ok(copy_c_string(unsafe { &raw const (*entry).d_name }.cast()))),
                    Err(Errno(0)) => None,
                    Err(error) => Some(Err(error)),
                }
            }),
        }
    }
}

impl Drop for Listing {
    fn drop(&mut self) {
        if let Self::Real(stream) = *self {
            let _ = interruptible!(closedir(stream));
        }
    }
}
