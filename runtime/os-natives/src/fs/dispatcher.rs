//! `UnixNativeDispatcher`: one method for each system call.

use std::os::unix::ffi::OsStrExt;

use jaot_vm::native::Library;
use jaot_vm::{Object, Result, natives};
use libc::{AT_FDCWD, AT_SYMLINK_NOFOLLOW};

use super::{count, done, unix, unix_exception};
use crate::path::{self, Listing, Path};
use crate::sys::{Address, Errno, SysResult, byte_array, copy_c_string, error_number, require_machine};
use crate::users::{self, Account};
use crate::{descriptor, encoding};

pub const NATIVES: Library = natives! {
    "sun/nio/fs/UnixNativeDispatcher" {
        "init" => || SUPPORTS_OPENAT | SUPPORTS_XATTR | SUPPORTS_BIRTHTIME,
        "fchmodatNoFollowSupported0" => || false,
        "strerror" => |number| byte_array(Errno(number).to_string().as_bytes()),
        "getcwd" => || {
            require_machine("the working directory")?;
            byte_array(unix(std::env::current_dir().map_err(Errno::from))?.as_os_str().as_bytes())
        },
        "open0" => |path: Path, flags, mode| unix(path.open(flags, mode)),
        "openat0" => |folder, path: Path, flags, mode| unix(path.open_at(folder, flags, mode)),
        "close0" => |fd| unix(descriptor::close(fd)),
        "dup" => |fd| unix(restarting!(dup(fd))),
        "read0" => |fd, buffer: Address, size: i32| count(restarting!(read(fd, buffer.raw(), size as usize))),
        "write0" => |fd, buffer: Address, size: i32| count(restarting!(write(fd, buffer.raw(), size as usize))),

        "link0" => |from: Path, to: Path| done(restarting!(link(from.as_ptr(), to.as_ptr()))),
        "symlink0" => |target: Address, link: Path| done(restarting!(symlink(target.pointer(), link.as_ptr()))),
        "unlink0" => |path: Path| done(restarting!(unlink(path.as_ptr()))),
        "unlinkat0" => |folder, path: Path, flags| done(restarting!(unlinkat(folder, path.as_ptr(), flags))),
        "mknod0" => |path: Path, mode: i32, device: i64| done(restarting!(mknod(path.as_ptr(), mode as _, device as _))),
        "rename0" => |from: Path, to: Path| done(restarting!(rename(from.as_ptr(), to.as_ptr()))),
        "renameat0" => |from_folder, from: Path, to_folder, to: Path| {
            done(restarting!(renameat(from_folder, from.as_ptr(), to_folder, to.as_ptr())))
        },
        "mkdir0" => |path: Path, mode: i32| done(restarting!(mkdir(path.as_ptr(), mode as _))),
        "rmdir0" => |path: Path| done(restarting!(rmdir(path.as_ptr()))),
        "readlink0" => |path: Path| byte_array(&unix(path.link_target())?),
        "realpath0" => |path: Path| byte_array(&unix(path.real())?),

        "access0" => |path: Path, mode| error_number(path.access(mode)),
        "stat0" => |path: Path, attributes| error_number(store(path.status(), attributes)),
        "lstat0" => |path: Path, attributes| unix(store(path.status_at(AT_FDCWD, AT_SYMLINK_NOFOLLOW), attributes)),
        "fstat0" => |fd, attributes| unix(store(path::status_at(fd, c"".as_ptr(), libc::AT_EMPTY_PATH), attributes)),
        "fstatat0" => |folder, path: Path, flags, attributes| unix(store(path.status_at(folder, flags), attributes)),
        "statvfs0" => store_space,

        "chown0" => |path: Path, user: i32, group: i32| done(restarting!(chown(path.as_ptr(), user as _, group as _))),
        "lchown0" => |path: Path, user: i32, group: i32| done(restarting!(lchown(path.as_ptr(), user as _, group as _))),
        "fchown0" => |fd, user: i32, group: i32| done(restarting!(fchown(fd, user as _, group as _))),
        "chmod0" => |path: Path, mode: i32| done(restarting!(chmod(path.as_ptr(), mode as _))),
        "fchmod0" => |fd, mode: i32| done(restarting!(fchmod(fd, mode as _))),
        "fchmodat0" => |folder, path: Path, mode: i32, flags| {
            done(restarting!(fchmodat(folder, path.as_ptr(), mode as _, flags)))
        },
        "futimens0" => |fd, accessed, modified| done(restarting!(futimens(fd, times([accessed, modified]).as_ptr()))),
        "utimensat0" => |folder, path: Path, accessed, modified, flags| {
            done(restarting!(utimensat(folder, path.as_ptr(), times([accessed, modified]).as_ptr(), flags)))
        },

        "opendir0" => |path: Path| unix(path.list()).map(Address::boxing),
        "fdopendir" => |fd| unix(Listing::adopt(fd)).map(Address::boxing),
        "readdir0" => |listing: Address| {
            // SAFETY: the JDK passes what `opendir0` or `fdopendir` gave it, under the stream's lock.
            let name = unsafe { &mut *listing.pointer::<Listing>() }.next();
            name.map(|name| byte_array(&unix(name)?)).transpose()
        },
        // SAFETY: as above, and only once.
        "closedir" => |listing: Address| drop(unsafe { Box::from_raw(listing.pointer::<Listing>()) }),

        "getpwuid" => |id: i32| name_of(users::user_with_id(id as u32)),
        "getgrgid" => |id: i32| name_of(users::group_with_id(id as u32)),
        "getpwnam0" => |name: Address| id_of(users::user_named(&encoding::c_string(copy_c_string(name.pointer())))),
        "getgrnam0" => |name: Address| id_of(users::group_named(&encoding::c_string(copy_c_string(name.pointer())))),

        "fgetxattr0" => |fd, name: Address, value: Address, size: i32| {
            count(restarting!(fgetxattr(fd, name.pointer(), value.raw(), size as usize)))
        },
        "fsetxattr0" => |fd, name: Address, value: Address, size: i32| {
            done(restarting!(fsetxattr(fd, name.pointer(), value.raw(), size as usize, 0)))
        },
        "fremovexattr0" => |fd, name: Address| done(restarting!(fremovexattr(fd, name.pointer()))),
        "flistxattr" => |fd, list: Address, size: i32| count(restarting!(flistxattr(fd, list.pointer(), size as usize))),

        "rewind" => |stream: Address| done(restarting!(rewind(stream.pointer()))),
        "getlinelen" => |stream: Address| {
            let (mut line, mut capacity) = (std::ptr::null_mut(), 0);
            let length = interruptible!(getline(&mut line, &mut capacity, stream.pointer()));
            syscall!(free(line.cast()))?;
            if syscall!(feof(stream.pointer())) == Ok(0) { count(length) } else { Ok(-1) }
        },
    }
};

const SUPPORTS_OPENAT: i32 = 1 << 1;
const SUPPORTS_XATTR: i32 = 1 << 3;
const SUPPORTS_BIRTHTIME: i32 = 1 << 16;

fn times(nanoseconds: [i64; 2]) -> [libc::timespec; 2] {
    const SECOND: i64 = 1_000_000_000;
    nanoseconds.map(|time| libc::timespec { tv_sec: time / SECOND, tv_nsec: time % SECOND })
}

fn name_of(account: SysResult<Option<Account>>) -> Result<Object> {
    byte_array(&unix(account)?.ok_or_else(|| unix_exception(Errno(libc::ENOENT)))?.name)
}

fn id_of(account: SysResult<Option<Account>>) -> Result<i32> {
    Ok(unix(account)?.map_or(-1, |account| account.id as i32))
}

fn store(status: SysResult<libc::statx>, attributes: Object) -> SysResult<()> {
    let status = status?;
    set_fields!(attributes, "sun/nio/fs/UnixFileAttributes" {
        st_mode: i32 = status.stx_mode.into(),
        st_ino: i64 = status.stx_ino as i64,
        st_dev: i64 = libc::makedev(status.stx_dev_major, status.stx_dev_minor) as i64,
        st_rdev: i64 = libc::makedev(status.stx_rdev_major, status.stx_rdev_minor) as i64,
        st_nlink: i32 = status.stx_nlink as i32,
        st_uid: i32 = status.stx_uid as i32,
        st_gid: i32 = status.stx_gid as i32,
        st_size: i64 = status.stx_size as i64,
        st_atime_sec: i64 = status.stx_atime.tv_sec,
        st_atime_nsec: i64 = status.stx_atime.tv_nsec.into(),
        st_mtime_sec: i64 = status.stx_mtime.tv_sec,
        st_mtime_nsec: i64 = status.stx_mtime.tv_nsec.into(),
        st_ctime_sec: i64 = status.stx_ctime.tv_sec,
        st_ctime_nsec: i64 = status.stx_ctime.tv_nsec.into(),
        st_birthtime_sec: i64 = status.stx_btime.tv_sec,
        st_birthtime_nsec: i64 = status.stx_btime.tv_nsec.into(),
        birthtime_available: bool = status.stx_mask & libc::STATX_BTIME != 0,
    });
    Ok(())
}

fn store_space(path: Path, attributes: Object) -> Result<()> {
    let status = unix(path.file_system())?;
    set_fields!(attributes, "sun/nio/fs/UnixFileStoreAttributes" {
        f_frsize: i64 = status.f_frsize as i64,
        f_blocks: i64 = status.f_blocks as i64,
        f_bfree: i64 = status.f_bfree as i64,
        f_bavail: i64 = status.f_bavail as i64,
    });
    Ok(())
}
