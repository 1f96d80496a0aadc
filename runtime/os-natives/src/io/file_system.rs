//! What `java.io.File` does.

use jaot_vm::native::Library;
use jaot_vm::{Array, FromValue, KnownField, Object, Result, Throw, Value, known, natives, string};

use crate::path::Path;
use crate::sys::Errno;
use crate::{descriptor, encoding};

pub const NATIVES: Library = natives! {
    // Without a mapping from the VM, the JDK maps its image itself.
    "jdk/internal/jimage/NativeImageBuffer" {
        "getNativeMap" => |_path: Object| None::<Object>,
    }
    "java/io/UnixFileSystem" {
        "canonicalize0" => |_: Object, path| encoding::decode(&canonicalize(&encoding::encode(path)?)?),
        "getBooleanAttributes0" => |_: Object, File(path)| {
            path.status().map_or(0, |status| match u32::from(status.stx_mode) & libc::S_IFMT {
                libc::S_IFREG => EXISTS | REGULAR,
                libc::S_IFDIR => EXISTS | DIRECTORY,
                _ => EXISTS,
            })
        },
        // `FileSystem`'s constants for access are those of Linux.
        "checkAccess0" => |_: Object, File(path), access| path.access(access).is_ok(),
        "getLastModifiedTime0" => |_: Object, File(path)| {
            path.status().map_or(0, |it| it.stx_mtime.tv_sec * 1000 + i64::from(it.stx_mtime.tv_nsec) / 1_000_000)
        },
        "getLength0" => |_: Object, File(path)| path.status().map_or(0, |status| status.stx_size as i64),
        "setPermission0" => |_: Object, File(path), access: i32, enable, owner_only: bool| {
            set_permissions(&path, access as u32 * if owner_only { 0o100 } else { 0o111 }, enable)
        },
        "setReadOnly0" => |_: Object, File(path)| set_permissions(&path, 0o222, false),
        "createFileExclusively0" => create_exclusively,
        "delete0" => |_: Object, File(path)| restarting!(remove(path.as_ptr())).is_ok(),
        "list0" => list,
        "createDirectory0" => |_: Object, File(path)| restarting!(mkdir(path.as_ptr(), 0o777)).is_ok(),
        "rename0" => |_: Object, File(from), File(to)| restarting!(rename(from.as_ptr(), to.as_ptr())).is_ok(),
        "setLastModifiedTime0" => set_modified,
        "getSpace0" => |_: Object, File(path), which: i32| {
            let blocks = |it: libc::statvfs| it.f_frsize * [it.f_blocks, it.f_bfree, it.f_bavail][which as usize];
            path.file_system().map_or(0, blocks) as i64
        },
        "getNameMax0" => |_: Object, folder: Option<Object>| -> Result<i64> {
            let folder = folder.map(Path::of_string).transpose()?;
            Ok(folder.and_then(|it| restarting!(pathconf(it.as_ptr(), libc::_PC_NAME_MAX)).ok()).unwrap_or(255))
        },
    }
};

const EXISTS: i32 = 1;
const REGULAR: i32 = 2;
const DIRECTORY: i32 = 4;

/// The path of a `java.io.File` argument.
struct File(Path);

impl FromValue for File {
    const LETTERS: &'static [u8] = b"L";

    fn from_value(value: Value) -> Result<Self> {
        static PATH: KnownField<Option<Object>> = KnownField::new("java/io/File", "path");
        Path::of_string(PATH.get(Object::from_value(value)?).ok_or_else(Throw::null_pointer)?).map(Self)
    }
}

/// Resolves the longest part of an absolute path that exists, and tidies the rest.
fn canonicalize(path: &[u8]) -> Result<Vec<u8>> {
    if path.len() > libc::PATH_MAX as usize {
        return Err(Errno(libc::ENAMETOOLONG).io());
    }
    let slashes = (1..path.len()).rev().filter(|&index| path[index] == b'/');
    for end in [path.len()].into_iter().chain(slashes) {
        match Path::new(path[..end].to_vec())?.real() {
            Ok(real) => return Ok(collapse(&[&real, &path[end..]].concat())),
            Err(Errno(libc::ENOENT | libc::ENOTDIR | libc::EACCES)) => {}
            Err(_) if end == path.len() => {}
            Err(error) => return Err(error.io()),
        }
    }
    Ok(collapse(path))
}

fn collapse(path: &[u8]) -> Vec<u8> {
    [b"/", crate::home::without_dots(path).join(&b'/').as_slice()].concat()
}

fn set_permissions(path: &Path, bits: u32, enable: bool) -> bool {
    let Ok(mode) = path.status().map(|status| u32::from(status.stx_mode)) else { return false };
    restarting!(chmod(path.as_ptr(), if enable { mode | bits } else { mode & !bits })).is_ok()
}

fn create_exclusively(_: Object, name: Object) -> Result<bool> {
    if string::to_rust(name) == "/" {
        return Ok(false);
    }
    match Path::of_string(name)?.open_file(libc::O_RDWR | libc::O_CREAT | libc::O_EXCL) {
        Ok(fd) => Ok(descriptor::close(fd).map(|()| true)?),
        Err(Errno(libc::EEXIST)) => Ok(false),
        Err(error) => Err(error.io()),
    }
}

fn list(_: Object, File(path): File) -> Result<Option<Array>> {
    let Ok(listing) = path.list() else { return Ok(None) };
    let names: Vec<_> = listing.map_while(|name| name.ok()).filter(|name| name != b"." && name != b"..").collect();
    Array::collect(known::STRING.get(), names, |name| encoding::decode(&name)).map(Some)
}

fn set_modified(_: Object, File(path): File, millis: i64) -> bool {
    let kept = libc::timespec { tv_sec: 0, tv_nsec: libc::UTIME_OMIT };
    let times = [kept, libc::timespec { tv_sec: millis / 1000, tv_nsec: millis % 1000 * 1_000_000 }];
    restarting!(utimensat(libc::AT_FDCWD, path.as_ptr(), times.as_ptr(), 0)).is_ok()
}
