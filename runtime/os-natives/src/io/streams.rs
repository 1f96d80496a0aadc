//! File streams and `RandomAccessFile`.

use std::ops::Range;

use jaot_vm::native::Library;
use jaot_vm::{Array, KnownField, KnownMethod, Object, Result, Throw, args, natives, string, throw, vm};
use libc::{SEEK_CUR, SEEK_SET};

use crate::descriptor::{self, Fd, NUMBER, seek};
use crate::path::Path;
use crate::sys::{Errno, require_machine};

pub const NATIVES: Library = natives! {
    "java/io/FileOutputStream" {
        "open0" => |this, name, append: bool| {
            OUTPUT.open(this, name, libc::O_WRONLY | libc::O_CREAT | if append { libc::O_APPEND } else { libc::O_TRUNC })
        },
        "write" => |this, byte: i32, _append: bool| OUTPUT.write(this, &[byte as u8]),
        "writeBytes" => |this, bytes, offset, length, _append: bool| OUTPUT.write_range(this, bytes, offset, length),
    }
    "java/io/FileInputStream" {
        "open0" => |this, name| INPUT.open(this, name, libc::O_RDONLY),
        "read0" => |this| INPUT.read_byte(this),
        "readBytes" => |this, bytes, offset, length| INPUT.read_range(this, bytes, offset, length),
        "length0" => |this| INPUT.length(this),
        "position0" => |this| INPUT.position(this),
        "skip0" => |this, count: i64| -> Result<i64> {
            let start = INPUT.position(this)?;
            Ok(seek(INPUT.fd(this)?, count, SEEK_CUR)? - start)
        },
        "available0" => |this| -> Result<i32> { Ok(descriptor::available(INPUT.fd(this)?)?) },
        "isRegularFile0" => |_: Object, Fd(fd)| {
            descriptor::status(fd).is_ok_and(|status| descriptor::kind(&status) == libc::S_IFREG)
        },
    }
    "java/io/RandomAccessFile" {
        "open0" => |this, name, mode| RANDOM.open(this, name, random_access_flags(mode)),
        "read0" => |this| RANDOM.read_byte(this),
        "readBytes0" => |this, bytes, offset, length| RANDOM.read_range(this, bytes, offset, length),
        "write0" => |this, byte: i32| RANDOM.write(this, &[byte as u8]),
        "writeBytes0" => |this, bytes, offset, length| RANDOM.write_range(this, bytes, offset, length),
        "getFilePointer" => |this| RANDOM.position(this),
        "seek0" => |this, position| seek(RANDOM.fd(this)?, position, SEEK_SET).map(drop).map_err(Errno::io),
        "length0" => |this| RANDOM.length(this),
        "setLength0" => set_length,
    }
    "java/io/FileDescriptor" {
        "getHandle" => |_: i32| -1_i64,
        "getAppend" => |fd: i32| {
            !vm().is_building && syscall!(fcntl(fd, libc::F_GETFL)).is_ok_and(|flags| flags & libc::O_APPEND != 0)
        },
        "sync0" => |Fd(fd)| {
            restarting!(fsync(fd)).map(drop).map_err(|_| Throw::new("java/io/SyncFailedException", "sync failed"))
        },
        "close0" => close,
    }
    "java/io/FileCleanable" {
        "cleanupClose0" => |fd: i32, _handle: i64| -> Result<()> {
            if fd == -1 { Ok(()) } else { Ok(descriptor::close(fd)?) }
        },
    }
};

/// One of the three classes, by its field that holds the `FileDescriptor`.
struct Stream(KnownField<Option<Object>>);

static INPUT: Stream = Stream(KnownField::new("java/io/FileInputStream", "fd"));
static OUTPUT: Stream = Stream(KnownField::new("java/io/FileOutputStream", "fd"));
static RANDOM: Stream = Stream(KnownField::new("java/io/RandomAccessFile", "fd"));

static APPEND: KnownField<bool> = KnownField::new("java/io/FileDescriptor", "append");
static NOT_FOUND: KnownMethod =
    KnownMethod::new("java/io/FileNotFoundException", "<init>", "(Ljava/lang/String;Ljava/lang/String;)V");

impl Stream {
    fn fd(&self, this: Object) -> Result<i32> {
        let fd = self.0.get(this).map(|it| NUMBER.get(it)).filter(|&fd| fd != -1);
        fd.ok_or_else(|| Throw::new(throw::IO, "Stream Closed"))
    }

    fn open(&self, this: Object, name: Object, flags: i32) -> Result<()> {
        let object = self.0.get(this).ok_or_else(Throw::null_pointer)?;
        match Path::of_string(name)?.open_file(flags) {
            Ok(fd) => NUMBER.set(object, fd),
            Err(error) => return Err(NOT_FOUND.construct(args![name, string::new(&error.to_string())?])?.into()),
        }
        APPEND.set(object, flags & libc::O_APPEND != 0);
        Ok(())
    }

    /// -1 at the end.
    fn read(&self, this: Object, buffer: &mut [u8]) -> Result<i32> {
        require_machine("the standard input")?;
        let fd = self.fd(this)?;
        let count = restarting!(read(fd, buffer.as_mut_ptr().cast(), buffer.len()))?;
        Ok(if count == 0 { -1 } else { count as i32 })
    }

    fn read_byte(&self, this: Object) -> Result<i32> {
        let mut byte = [0];
        Ok(if self.read(this, &mut byte)? < 0 { -1 } else { byte[0].into() })
    }

    fn read_range(&self, this: Object, mut bytes: Array<u8>, offset: i32, length: i32) -> Result<i32> {
        let range = range(bytes, offset, length)?;
        if range.is_empty() { Ok(0) } else { self.read(this, &mut bytes.as_mut_slice()[range]) }
    }

    fn write(&self, this: Object, mut bytes: &[u8]) -> Result<()> {
        while !bytes.is_empty() {
            let fd = self.fd(this)?;
            bytes = &bytes[restarting!(write(fd, bytes.as_ptr().cast(), bytes.len()))? as usize..];
        }
        Ok(())
    }

    fn write_range(&self, this: Object, bytes: Array<u8>, offset: i32, length: i32) -> Result<()> {
        self.write(this, &bytes.as_slice()[range(bytes, offset, length)?])
    }

    fn position(&self, this: Object) -> Result<i64> {
        Ok(seek(self.fd(this)?, 0, SEEK_CUR)?)
    }

    fn length(&self, this: Object) -> Result<i64> {
        Ok(descriptor::size(self.fd(this)?)?)
    }
}

fn range(bytes: Array<u8>, offset: i32, length: i32) -> Result<Range<usize>> {
    bytes.range(offset, length).map_err(|_| Throw::bare("java/lang/IndexOutOfBoundsException"))
}

fn random_access_flags(mode: i32) -> i32 {
    let flag = |bit: i32, flags| if mode & bit == 0 { 0 } else { flags };
    flag(2, libc::O_RDWR | libc::O_CREAT) | flag(4, libc::O_SYNC) | flag(8, libc::O_DSYNC)
}

fn set_length(this: Object, length: i64) -> Result<()> {
    let (fd, position) = (RANDOM.fd(this)?, RANDOM.position(this)?);
    restarting!(ftruncate(fd, length))?;
    if position > descriptor::size(fd)? {
        seek(fd, 0, libc::SEEK_END)?;
    }
    Ok(())
}

fn close(this: Object) -> Result<()> {
    let fd = NUMBER.get(this);
    NUMBER.set(this, -1);
    match fd {
        -1 => Ok(()),
        // The next file that is opened must not become a standard stream.
        0..=2 => {
            let null =
                restarting!(open(c"/dev/null".as_ptr(), libc::O_WRONLY)).inspect_err(|_| NUMBER.set(this, fd))?;
            let _ = restarting!(dup2(null, fd));
            Ok(descriptor::close(null)?)
        }
        _ => Ok(descriptor::close(fd)?),
    }
}
