//! Mount tables, copying and the watch service.

use std::mem::offset_of;

use jaot_vm::native::Library;
use jaot_vm::{Array, Object, Result, natives};
use libc::inotify_event;

use super::{done, unix, unix_exception};
use crate::channel::{UNAVAILABLE, UNSUPPORTED_CASE};
use crate::descriptor;
use crate::path::Path;
use crate::sys::{Address, Errno, Plain, SysResult, byte_array, copy_c_string};

pub const NATIVES: Library = natives! {
    "sun/nio/fs/LinuxNativeDispatcher" {
        "init" => || (),
        "setmntent0" => |path: Path, mode: Address| {
            unix(restarting!(setmntent(path.as_ptr(), mode.pointer()))).map(|stream| stream as i64)
        },
        "getmntent0" => next_mount,
        "endmntent" => |stream: Address| done(interruptible!(endmntent(stream.pointer()))),
        "posix_fadvise" => |fd, offset, length, advice| unix(restarting!(posix_fadvise(fd, offset, length, advice))),
        "directCopy0" => copy_directly,
    }
    "sun/nio/fs/UnixFileSystem" {
        "bufferedCopy0" => copy_through_buffer,
    }
    "sun/nio/fs/LinuxWatchService" {
        "eventSize" => || size_of::<inotify_event>() as i32,
        "eventOffsets" => || {
            let fields = [
                offset_of!(inotify_event, wd),
                offset_of!(inotify_event, mask),
                offset_of!(inotify_event, cookie),
                offset_of!(inotify_event, len),
                size_of::<inotify_event>(),
            ];
            Array::from_slice(&fields.map(|offset| offset as i32))
        },
        "inotifyInit" => || unix(syscall!(inotify_init())),
        "inotifyAddWatch" => |fd, path: Path, mask: i32| {
            unix(restarting!(inotify_add_watch(fd, path.as_ptr(), mask as u32)))
        },
        "inotifyRmWatch" => |fd, watch| done(syscall!(inotify_rm_watch(fd, watch))),
        "configureBlocking" => |fd, blocking| unix(descriptor::set_blocking(fd, blocking)),
        "socketpair" => |mut ends: Array<i32>| {
            unix(descriptor::socket_pair()).map(|pair| ends.as_mut_slice().copy_from_slice(&pair))
        },
        "poll" => |first, second| {
            let mut fds = [first, second].map(|fd| libc::pollfd { fd, events: libc::POLLIN, revents: 0 });
            unix(restarting!(poll(fds.as_mut_ptr(), 2, -1)))
        },
    }
};

fn next_mount(stream: Address, entry: Object, buffer: Address, size: i32) -> Result<i32> {
    let mut mount = libc::mntent::zeroed();
    if interruptible!(getmntent_r(stream.pointer(), &mut mount, buffer.pointer(), size)).is_err() {
        return Ok(-1);
    }
    let bytes = |text: *mut libc::c_char| byte_array(&copy_c_string(text)).map(Some);
    set_fields!(entry, "sun/nio/fs/UnixMountEntry" {
        name: Option<Object> = bytes(mount.mnt_fsname)?,
        dir: Option<Object> = bytes(mount.mnt_dir)?,
        fstype: Option<Object> = bytes(mount.mnt_type)?,
        opts: Option<Object> = bytes(mount.mnt_opts)?,
    });
    Ok(0)
}

/// Repeats `step` until it copies nothing. Another thread cancels that through the `int` at `cancel`, if it is given.
fn copy(cancel: Address, step: impl Fn() -> SysResult<isize>) -> SysResult<()> {
    while step()? > 0 {
        // SAFETY: the JDK keeps the word until the copy ends.
        if !cancel.raw().is_null() && unsafe { cancel.pointer::<i32>().read_volatile() } != 0 {
            return Err(Errno(libc::ECANCELED));
        }
    }
    Ok(())
}

fn copy_directly(to: i32, from: i32, cancel: Address) -> Result<i32> {
    let (chunk, here) = (if cancel.raw().is_null() { 0x7fff_f000 } else { 1 << 20 }, std::ptr::null_mut());
    match copy(cancel, || restarting!(copy_file_range(from, here, to, here, chunk, 0))) {
        Ok(()) | Err(Errno(libc::EINVAL | libc::ENOSYS | libc::EXDEV | libc::EOPNOTSUPP)) => {}
        Err(error) => return Err(unix_exception(error)),
    }
    // Files whose size the kernel does not know, as in /proc, can seem empty to `copy_file_range`.
    match copy(cancel, || restarting!(sendfile(to, from, here, chunk))) {
        Ok(()) => Ok(0),
        Err(Errno(libc::EAGAIN)) => Ok(UNAVAILABLE),
        Err(Errno(libc::EINVAL | libc::ENOSYS)) => Ok(UNSUPPORTED_CASE),
        Err(error) => Err(unix_exception(error)),
    }
}

fn copy_through_buffer(to: i32, from: i32, buffer: Address, size: i32, cancel: Address) -> Result<()> {
    unix(copy(cancel, || {
        let (count, mut written) = (restarting!(read(from, buffer.raw(), size as usize))?, 0);
        while written < count {
            written += restarting!(write(to, buffer.raw().wrapping_byte_offset(written), (count - written) as usize))?;
        }
        Ok(count)
    }))
}
