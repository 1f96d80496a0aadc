//! `ProcessHandle`, from what `/proc` says.

use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::sync::LazyLock;

use jaot_vm::native::Library;
use jaot_vm::{Array, Object, Result, Thread, Throw, known, natives};

use crate::sys::{Errno, Plain, require_machine};
use crate::{encoding, users};

pub const NATIVES: Library = natives! {
    "java/lang/ProcessHandleImpl" {
        "initNative" => || require_machine("the process"),
        "getCurrentPid0" => || i64::from(std::process::id()),
        "isAlive0" => |pid| status(pid).map_or(-1, |it| it.start),
        "parent0" => |pid, start| status(pid).filter(|it| it.may_have_started(start)).map_or(-1, |it| it.parent),
        "destroy0" => |pid: i64, start, forcibly| {
            let signal = if forcibly { libc::SIGKILL } else { libc::SIGTERM };
            (start == 0 || status(pid).is_some_and(|it| it.start == start)) && syscall!(kill(pid as i32, signal)).is_ok()
        },
        "waitForProcessExit0" => wait,
        "getProcessPids0" => list,
    }
    "java/lang/ProcessHandleImpl$Info" {
        "info0" => describe,
    }
};

pub struct Status {
    parent: i64,
    /// In milliseconds since 1970.
    start: i64,
    pub start_since_boot: i64,
    /// In nanoseconds.
    processor_time: i64,
    pub virtual_size: i64,
}

impl Status {
    fn may_have_started(&self, time: i64) -> bool {
        time == 0 || self.start == 0 || self.start == time
    }
}

/// The length of the unit of time in `/proc`, in nanoseconds.
pub fn tick() -> i64 {
    1_000_000_000 / syscall!(sysconf(libc::_SC_CLK_TCK)).unwrap_or(100)
}

fn status(pid: i64) -> Option<Status> {
    Thread::current().blocking(|| read_status(&format!("/proc/{pid}/stat")))
}

pub fn read_status(path: &str) -> Option<Status> {
    static BOOT_SECONDS: LazyLock<i64> = LazyLock::new(|| {
        let text = fs::read_to_string("/proc/stat").unwrap_or_default();
        text.lines().find_map(|line| line.strip_prefix("btime ")?.parse().ok()).unwrap_or(0)
    });
    let bytes = fs::read(path).ok()?;
    // The second field is a name in parentheses, which may contain anything.
    let rest = str::from_utf8(bytes.rsplit(|&byte| byte == b')').next()?).ok()?;
    let field = |number: usize| rest.split_whitespace().nth(number - 3)?.parse::<i64>().ok();
    let start_since_boot = field(22)? * tick() / 1_000_000;
    Some(Status {
        parent: field(4)?,
        start: *BOOT_SECONDS * 1000 + start_since_boot,
        start_since_boot,
        processor_time: (field(14)? + field(15)?) * tick(),
        virtual_size: field(23)?,
    })
}

fn wait(pid: i64, reaps: bool) -> i32 {
    const NOT_A_CHILD: i32 = -2;
    let (mut exit, flags) = (libc::siginfo_t::zeroed(), libc::WEXITED | if reaps { 0 } else { libc::WNOWAIT });
    match restarting!(waitid(libc::P_PID, pid as libc::id_t, &mut exit, flags)) {
        // SAFETY: the call filled in the fields for a child.
        Ok(_) => (unsafe { exit.si_status() }) + if exit.si_code == libc::CLD_EXITED { 0 } else { 128 },
        Err(Errno(libc::ECHILD)) => NOT_A_CHILD,
        Err(_) => -1,
    }
}

/// The children of `parent`, or for zero all processes. The count may exceed the arrays' length.
fn list(parent: i64, pids: Array<i64>, parents: Option<Array<i64>>, starts: Option<Array<i64>>) -> Result<i32> {
    let entries =
        fs::read_dir("/proc").map_err(|_| Throw::new("java/lang/RuntimeException", "Unable to open /proc"))?;
    let numbers = entries.flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let all = numbers.filter_map(|pid| Some((pid, status(pid)?)));
    let wanted: Vec<_> = all.filter(|(_, status)| parent == 0 || status.parent == parent).collect();
    for (index, (pid, status)) in wanted.iter().enumerate().take(pids.len()) {
        pids.set(index, *pid);
        parents.inspect(|array| array.set(index, status.parent));
        starts.inspect(|array| array.set(index, status.start));
    }
    Ok(wanted.len() as i32)
}

fn describe(info: Object, pid: i64) -> Result<()> {
    if let Some(status) = status(pid) {
        set_fields!(info, "java/lang/ProcessHandleImpl$Info" {
            totalTime: i64 = status.processor_time,
            startTime: i64 = status.start,
        });
    }
    let (owner, line, executable) = Thread::current().blocking(|| {
        let folder = std::path::PathBuf::from(format!("/proc/{pid}"));
        (folder.metadata(), fs::read(folder.join("cmdline")), fs::read_link(folder.join("exe")))
    });
    let user = owner.ok().and_then(|owner| users::user_with_id(owner.uid()).ok()?);
    let line = line.unwrap_or_default();
    let words: Vec<_> = line.split(|&byte| byte == 0).take_while(|word| !word.is_empty()).collect();
    let executable = executable.ok().map(|path| path.into_os_string().into_vec());
    let command = executable.as_deref().or(words.first().copied());
    let arguments = words.get(1..).unwrap_or_default();
    let whole = command.filter(|_| !words.is_empty()).map(|command| [&[command], arguments].concat().join(&b' '));
    let text = |bytes: Option<&[u8]>| bytes.map(encoding::decode).transpose();
    let array = || Array::collect(known::STRING.get(), arguments, |word| encoding::decode(word)).map(Array::object);
    set_fields!(info, "java/lang/ProcessHandleImpl$Info" {
        user: Option<Object> = text(user.as_ref().map(|user| user.name.as_slice()))?,
        command: Option<Object> = text(command)?,
        commandLine: Option<Object> = text(whole.as_deref())?,
        arguments: Option<Object> = (!arguments.is_empty()).then(array).transpose()?,
    });
    Ok(())
}
