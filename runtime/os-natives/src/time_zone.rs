//! The machine's time zone.

use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use jaot_vm::native::Library;
use jaot_vm::{Object, Result, Thread, natives, string};

use crate::encoding;
use crate::sys::{Plain, require_machine};

pub const NATIVES: Library = natives! {
    "java/util/TimeZone" {
        "getSystemTimeZoneID" => |_java_home: Option<Object>| {
            require_machine("the time zone")?;
            let Some(name) = Thread::current().blocking(zone_name) else { return Ok(None) };
            let name = name.strip_prefix(b":").unwrap_or(&name);
            encoding::decode(name.strip_prefix(b"posix/").unwrap_or(name)).map(Some)
        },
        "getSystemGMTOffsetID" => offset_name,
    }
};

const LOCAL_TIME: &str = "/etc/localtime";
const ZONES: &str = "/usr/share/zoneinfo";

fn zone_name() -> Option<Vec<u8>> {
    if let Some(name) = std::env::var_os("TZ").filter(|name| !name.is_empty()) {
        return Some(name.into_vec());
    }
    let linked = fs::read_link(LOCAL_TIME).ok().and_then(|target| {
        let names = crate::home::without_dots(target.as_os_str().as_bytes());
        Some(names[names.iter().position(|name| name.ends_with(b"zoneinfo"))? + 1..].join(&b'/'))
    });
    linked.or_else(|| zone_with_contents(&fs::read(LOCAL_TIME).ok()?))
}

fn zone_with_contents(contents: &[u8]) -> Option<Vec<u8>> {
    let has_contents = |path: &Path| {
        path.metadata().is_ok_and(|it| it.len() == contents.len() as u64)
            && fs::read(path).is_ok_and(|it| it == contents)
    };
    let all = walkdir::WalkDir::new(ZONES).into_iter().flatten().map(walkdir::DirEntry::into_path);
    let found = ["UTC", "GMT"].map(|name| Path::new(ZONES).join(name)).into_iter().chain(all).find(|path| {
        !["ROC", "posixrules", "localtime"].iter().any(|name| path.ends_with(name)) && has_contents(path)
    })?;
    Some(found.strip_prefix(ZONES).ok()?.as_os_str().as_bytes().into())
}

/// For a zone that Java does not know: its present offset.
fn offset_name() -> Result<Object> {
    let (now, mut local) = (syscall!(time(std::ptr::null_mut()))?, libc::tm::zeroed());
    let _ = interruptible!(localtime_r(&now, &mut local));
    let (sign, minutes) = (if local.tm_gmtoff < 0 { '-' } else { '+' }, local.tm_gmtoff.abs() / 60);
    string::new(&if minutes == 0 { "GMT".into() } else { format!("GMT{sign}{:02}:{:02}", minutes / 60, minutes % 60) })
}
