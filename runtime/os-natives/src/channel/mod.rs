//! `sun.nio.ch`, but for what is particular to sockets.

pub mod file;
pub mod select;

use jaot_vm::Result;

use crate::sys::{Address, Errno, SysResult};

// The constants of `IOStatus`.
pub const EOF: i32 = -1;
pub const UNAVAILABLE: i32 = -2;
pub const INTERRUPTED: i32 = -3;
pub const UNSUPPORTED_CASE: i32 = -6;

/// A count, or the `IOStatus` that tells the JDK to try again.
pub fn status(result: SysResult<isize>) -> Result<i64> {
    match result {
        Ok(count) => Ok(count as i64),
        Err(Errno(libc::EAGAIN)) => Ok(UNAVAILABLE.into()),
        Err(Errno(libc::EINTR)) => Ok(INTERRUPTED.into()),
        Err(error) => Err(error.io()),
    }
}

pub fn read_status(result: SysResult<isize>) -> Result<i64> {
    status(result).map(|count| if count == 0 { EOF.into() } else { count })
}

pub fn narrow(status: Result<i64>) -> Result<i32> {
    status.map(|status| status as i32)
}

pub fn read(fd: i32, buffer: Address, size: i32) -> SysResult<isize> {
    interruptible!(read(fd, buffer.raw(), size as usize))
}

pub fn write(fd: i32, buffer: Address, size: i32) -> SysResult<isize> {
    interruptible!(write(fd, buffer.raw(), size as usize))
}

pub fn scatter(fd: i32, vectors: Address, count: i32) -> SysResult<isize> {
    interruptible!(readv(fd, vectors.pointer(), count))
}

pub fn gather(fd: i32, vectors: Address, count: i32) -> SysResult<isize> {
    interruptible!(writev(fd, vectors.pointer(), count))
}
