//! The locks on the files of `java.util.prefs`.

use jaot_vm::native::Library;
use jaot_vm::{Array, Object, Result, natives};

use crate::channel::file::set_lock;
use crate::descriptor;
use crate::path::Path;
use crate::sys::{Errno, error_number};

pub const NATIVES: Library = natives! {
    "java/util/prefs/FileSystemPreferences" {
        "chmod" => |name, mode: i32| {
            Path::of_string(name).map(|path| error_number(restarting!(chmod(path.as_ptr(), mode as u32))))
        },
        "lockFile0" => lock,
        "unlockFile0" => |fd| error_number(set_lock(fd, libc::F_SETLK, libc::F_UNLCK, 0, 0).and(descriptor::close(fd))),
    }
};

/// The descriptor or zero, and the error number.
fn lock(name: Object, mode: i32, is_shared: bool) -> Result<Array<i32>> {
    let path = Path::of_string(name)?;
    let (opened, kind) = if is_shared {
        (path.open(libc::O_RDONLY, 0), libc::F_RDLCK)
    } else {
        // A new file must have exactly this mode, whatever the umask.
        let created = path.open(libc::O_WRONLY | libc::O_CREAT | libc::O_EXCL, mode);
        let created = created.inspect(|&fd| _ = restarting!(fchmod(fd, mode as u32)));
        let existing = |error| if error == Errno(libc::EEXIST) { path.open(libc::O_WRONLY, 0) } else { Err(error) };
        (created.or_else(existing), libc::F_WRLCK)
    };
    let locked = opened
        .and_then(|fd| set_lock(fd, libc::F_SETLK, kind, 0, 0).map(|()| fd).inspect_err(|_| _ = descriptor::close(fd)));
    Array::from_slice(&[locked.unwrap_or(0), error_number(locked)])
}
