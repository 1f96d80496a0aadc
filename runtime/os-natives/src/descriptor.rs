//! File descriptors, as numbers and as `java.io.FileDescriptor`.

use jaot_vm::{FromValue, KnownField, Object, Result, Value};

use crate::sys::{Errno, Plain, SysResult};

pub static NUMBER: KnownField<i32> = KnownField::new("java/io/FileDescriptor", "fd");

/// The number in a `FileDescriptor` argument.
#[derive(Clone, Copy)]
pub struct Fd(pub i32);

impl FromValue for Fd {
    const LETTERS: &'static [u8] = b"L";

    #[inline]
    fn from_value(value: Value) -> Result<Self> {
        Object::from_value(value).map(|object| Self(NUMBER.get(object)))
    }
}

/// Linux releases the descriptor even when a signal interrupts the call.
pub fn close(fd: i32) -> SysResult<()> {
    match interruptible!(close(fd)) {
        Ok(_) | Err(Errno(libc::EINTR)) => Ok(()),
        Err(error) => Err(error),
    }
}

pub fn status(fd: i32) -> SysResult<libc::stat> {
    let mut status = libc::stat::zeroed();
    restarting!(fstat(fd, &mut status)).map(|_| status)
}

pub fn kind(status: &libc::stat) -> u32 {
    status.st_mode & libc::S_IFMT
}

pub fn size(fd: i32) -> SysResult<i64> {
    const BLKGETSIZE64: libc::Ioctl = 0x8008_1272;
    let status = status(fd)?;
    let mut size = status.st_size;
    if kind(&status) == libc::S_IFBLK {
        restarting!(ioctl(fd, BLKGETSIZE64, &mut size))?;
    }
    Ok(size)
}

pub fn seek(fd: i32, offset: i64, whence: i32) -> SysResult<i64> {
    restarting!(lseek(fd, offset, whence))
}

/// The bytes that wait in a pipe, socket or terminal.
pub fn queued(fd: i32) -> SysResult<i32> {
    let mut count = 0;
    syscall!(ioctl(fd, libc::FIONREAD, &mut count)).map(|_| count)
}

/// How much can be read without blocking.
pub fn available(fd: i32) -> SysResult<i32> {
    let status = status(fd)?;
    if matches!(kind(&status), libc::S_IFCHR | libc::S_IFIFO | libc::S_IFSOCK)
        && let Ok(count) = queued(fd)
    {
        return Ok(count);
    }
    let position = seek(fd, 0, libc::SEEK_CUR)?;
    let mut end = status.st_size;
    if kind(&status) != libc::S_IFREG || end < position {
        end = seek(fd, 0, libc::SEEK_END)?;
        seek(fd, position, libc::SEEK_SET)?;
    }
    Ok((end - position).clamp(0, i32::MAX.into()) as i32)
}

pub fn set_blocking(fd: i32, is_blocking: bool) -> SysResult<()> {
    syscall!(ioctl(fd, libc::FIONBIO, &i32::from(!is_blocking))).map(drop)
}

/// The end to read from, and the one to write to.
pub fn pipe(flags: i32) -> SysResult<[i32; 2]> {
    let mut ends = [0; 2];
    syscall!(pipe2(ends.as_mut_ptr(), flags)).map(|_| ends)
}

pub fn socket_pair() -> SysResult<[i32; 2]> {
    let mut ends = [0; 2];
    syscall!(socketpair(libc::AF_UNIX, libc::SOCK_STREAM, 0, ends.as_mut_ptr())).map(|_| ends)
}
