//! File channels and mapped files.

use jaot_vm::native::Library;
use jaot_vm::{Array, Result, Throw, natives, throw};

use super::{INTERRUPTED, UNSUPPORTED_CASE, gather, narrow, read, read_status, scatter, status, write};
use crate::descriptor::{self, Fd};
use crate::sys::{Address, Errno, Plain, SysResult};

pub const NATIVES: Library = natives! {
    "sun/nio/ch/UnixFileDispatcherImpl" {
        "read0" => |Fd(fd), buffer, size| narrow(read_status(read(fd, buffer, size))),
        "write0" => |Fd(fd), buffer, size| narrow(status(write(fd, buffer, size))),
        "readv0" => |Fd(fd), vectors, count| read_status(scatter(fd, vectors, count)),
        "writev0" => |Fd(fd), vectors, count| status(gather(fd, vectors, count)),
        "pread0" => |Fd(fd), buffer: Address, size: i32, position| {
            narrow(read_status(interruptible!(pread(fd, buffer.raw(), size as usize, position))))
        },
        "pwrite0" => |Fd(fd), buffer: Address, size: i32, position| {
            narrow(status(interruptible!(pwrite(fd, buffer.raw(), size as usize, position))))
        },
        "force0" => |Fd(fd), with_metadata| {
            outcome(if with_metadata { interruptible!(fsync(fd)) } else { interruptible!(fdatasync(fd)) })
        },
        "seek0" => |Fd(fd), position: i64| -> Result<i64> {
            let (offset, whence) = if position < 0 { (0, libc::SEEK_CUR) } else { (position, libc::SEEK_SET) };
            Ok(descriptor::seek(fd, offset, whence)?)
        },
        "truncate0" => |Fd(fd), size| outcome(interruptible!(ftruncate(fd, size))),
        "size0" => |Fd(fd)| descriptor::size(fd).map_err(Errno::io),
        "available0" => |Fd(fd)| descriptor::available(fd).unwrap_or(0),
        "isOther0" => |Fd(fd)| -> Result<bool> {
            Ok(!matches!(descriptor::kind(&descriptor::status(fd)?), libc::S_IFREG | libc::S_IFDIR | libc::S_IFLNK))
        },
        "lock0" => lock,
        "release0" => |Fd(fd), start, size| set_lock(fd, libc::F_SETLK, libc::F_UNLCK, start, size).map_err(Errno::io),
        "closeIntFD" => |fd| if fd == -1 { Ok(()) } else { descriptor::close(fd).map_err(Errno::io) },
        "allocationGranularity0" => || syscall!(sysconf(libc::_SC_PAGESIZE)).map_err(Errno::io),
        "map0" => map,
        "unmap0" => |start: Address, size: i64| outcome(interruptible!(munmap(start.raw(), size as usize))),
        "setDirect0" => |Fd(fd)| -> Result<i32> {
            syscall!(fcntl(fd, libc::F_SETFL, libc::fcntl(fd, libc::F_GETFL) | libc::O_DIRECT))?;
            let mut file_system = libc::statvfs::zeroed();
            restarting!(fstatvfs(fd, &mut file_system))?;
            Ok(file_system.f_frsize as i32)
        },
    }
    "sun/nio/ch/FileDispatcherImpl" {
        "init0" => || (),
        "transferTo0" => transfer_to,
        "transferFrom0" => transfer_from,
    }
    "sun/nio/ch/FileKey" {
        "init" => |Fd(fd), mut key: Array<i64>| -> Result<()> {
            let status = descriptor::status(fd)?;
            key.as_mut_slice().copy_from_slice(&[status.st_dev as i64, status.st_ino as i64]);
            Ok(())
        },
    }
    "java/nio/MappedMemoryUtils" {
        "isLoaded0" => |start: Address, size: i64, pages: i64| -> Result<bool> {
            let mut resident = vec![0; pages as usize + 1];
            syscall!(mincore(start.raw(), size as usize, resident.as_mut_ptr()))?;
            Ok(resident[..pages as usize].iter().all(|page| page & 1 != 0))
        },
        "load0" => |start, size| advise(start, size, libc::MADV_WILLNEED, "MADV_WILLNEED"),
        "unload0" => |start, size| advise(start, size, libc::MADV_DONTNEED, "MADV_DONTNEED"),
        "force0" => |_: Option<Fd>, start: Address, size: i64| {
            let synced = restarting!(msync(start.raw(), size as usize, libc::MS_SYNC));
            synced.map(drop).map_err(|error| error.during(throw::IO, "msync with parameter MS_SYNC failed"))
        },
    }
};

fn outcome(result: SysResult<i32>) -> Result<i32> {
    narrow(status(result.map(|_| 0)))
}

fn advise(start: Address, size: i64, advice: i32, name: &str) -> Result<()> {
    let advised = restarting!(madvise(start.raw(), size as usize, advice));
    advised.map(drop).map_err(|error| error.during(throw::IO, &format!("madvise with advise {name} failed")))
}

pub fn set_lock(fd: i32, command: i32, kind: i32, start: i64, size: i64) -> SysResult<()> {
    let length = if size == i64::MAX { 0 } else { size };
    let range = libc::flock { l_type: kind as i16, l_start: start, l_len: length, ..Plain::zeroed() };
    interruptible!(fcntl(fd, command, &range)).map(drop)
}

/// Returns a constant of `FileDispatcher`.
fn lock(Fd(fd): Fd, waits: bool, start: i64, size: i64, is_shared: bool) -> Result<i32> {
    const NO_LOCK: i32 = -1;
    const LOCKED: i32 = 0;
    const LOCK_INTERRUPTED: i32 = 2;
    let command = if waits { libc::F_SETLKW } else { libc::F_SETLK };
    match set_lock(fd, command, if is_shared { libc::F_RDLCK } else { libc::F_WRLCK }, start, size) {
        Ok(()) => Ok(LOCKED),
        Err(Errno(libc::EAGAIN | libc::EACCES)) if !waits => Ok(NO_LOCK),
        Err(Errno(libc::EINTR)) => Ok(LOCK_INTERRUPTED),
        Err(error) => Err(error.io()),
    }
}

fn map(Fd(fd): Fd, mode: i32, position: i64, size: i64, is_synchronous: bool) -> Result<i64> {
    const READ_ONLY: i32 = 0;
    const PRIVATE: i32 = 2;
    let protection = if mode == READ_ONLY { libc::PROT_READ } else { libc::PROT_READ | libc::PROT_WRITE };
    let flags = match mode {
        PRIVATE => libc::MAP_PRIVATE,
        _ if is_synchronous => libc::MAP_SHARED_VALIDATE | libc::MAP_SYNC,
        _ => libc::MAP_SHARED,
    };
    match restarting!(mmap(std::ptr::null_mut(), size as usize, protection, flags, fd, position)) {
        Ok(start) => Ok(start as i64),
        Err(Errno(libc::ENOMEM)) => Err(Throw::out_of_memory("Map failed")),
        Err(error) => Err(error.io()),
    }
}

fn transfer_to(Fd(from): Fd, mut position: i64, count: i64, Fd(to): Fd, appends: bool) -> Result<i64> {
    if appends {
        return Ok(UNSUPPORTED_CASE.into());
    }
    match interruptible!(copy_file_range(from, &mut position, to, std::ptr::null_mut(), count as usize, 0)) {
        Err(Errno(libc::EINTR)) => Ok(INTERRUPTED.into()),
        // `EBADF` is also the answer for a standard stream that was opened to append.
        Err(Errno(libc::EINVAL | libc::ENOSYS | libc::EXDEV | libc::EOPNOTSUPP | libc::EBADF)) => {
            match interruptible!(sendfile(to, from, &mut position, count as usize)) {
                Err(Errno(libc::EINVAL)) => Ok(UNSUPPORTED_CASE.into()),
                result => status(result),
            }
        }
        result => status(result),
    }
}

fn transfer_from(Fd(from): Fd, Fd(to): Fd, mut position: i64, count: i64, _appends: bool) -> Result<i64> {
    match interruptible!(copy_file_range(from, std::ptr::null_mut(), to, &mut position, count as usize, 0)) {
        Err(Errno(libc::EINVAL | libc::ENOSYS | libc::EXDEV | libc::EOPNOTSUPP | libc::EBADF)) => {
            Ok(UNSUPPORTED_CASE.into())
        }
        result => status(result),
    }
}
