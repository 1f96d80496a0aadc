//! The machine, the container and the user.

use std::collections::BTreeMap;
use std::fs;
use std::sync::Mutex;

use jaot_c_shim::cgroup;
use jaot_vm::native::Library;
use jaot_vm::{Array, Object, Result, lock, natives};

use crate::process::handle;
use crate::sys::{Errno, Plain, clock, require_machine};
use crate::{encoding, users};

pub const NATIVES: Library = natives! {
    "com/sun/management/internal/OperatingSystemImpl" {
        "initialize0" => || require_machine("the operating system's bean"),
        "getTotalMemorySize0" => |_: Object| memory(|it| it.totalram),
        "getFreeMemorySize0" => |_: Object| memory(|it| it.freeram),
        "getTotalSwapSpaceSize0" => |_: Object| memory(|it| it.totalswap),
        "getFreeSwapSpaceSize0" => |_: Object| memory(|it| it.freeswap),
        "getCommittedVirtualMemorySize0" => |_: Object| {
            handle::read_status("/proc/self/stat").map_or(-1, |status| status.virtual_size)
        },
        "getMaxFileDescriptorCount0" => |_: Object| syscall!(sysconf(libc::_SC_OPEN_MAX)).unwrap_or(-1),
        // The listing has a descriptor of its own.
        "getOpenFileDescriptorCount0" => |_: Object| fs::read_dir("/proc/self/fd").map_or(-1, |all| all.count() as i64 - 1),
        "getProcessCpuTime0" => |_: Object| clock(libc::CLOCK_PROCESS_CPUTIME_ID).unwrap_or(-1),
        "getProcessCpuLoad0" => |_: Object| {
            load("process", times("cpu").zip(clock(libc::CLOCK_PROCESS_CPUTIME_ID).ok()).map(|(all, own)| (own, all.1)))
        },
        "getCpuLoad0" => |_: Object| load("cpu", times("cpu")),
        "getSingleCpuLoad0" => |_: Object, index: i32| load(&format!("cpu{index}"), times(&format!("cpu{index}"))),
        "getHostTotalCpuTicks0" => |_: Object| times("cpu").map_or(-1, |(_, total)| total),
        "getHostConfiguredCpuCount0" => |_: Object| syscall!(sysconf(libc::_SC_NPROCESSORS_CONF)).unwrap_or(-1) as i32,
        "getHostOnlineCpuCount0" => |_: Object| syscall!(sysconf(libc::_SC_NPROCESSORS_ONLN)).unwrap_or(-1) as i32,
    }
    "jdk/internal/platform/CgroupMetrics" {
        "isUseContainerSupport" => || require_machine("the container").map(|()| true),
        "isContainerized0" => cgroup::is_limited,
        "getTotalMemorySize0" => || memory(|it| it.totalram),
        "getTotalSwapSize0" => || memory(|it| it.totalswap),
    }
    "com/sun/security/auth/module/UnixSystem" {
        "getUnixInfo" => describe_user,
    }
};

fn memory(amount: fn(&libc::sysinfo) -> u64) -> Result<i64> {
    let mut info = libc::sysinfo::zeroed();
    syscall!(sysinfo(&mut info))?;
    Ok((amount(&info) * u64::from(info.mem_unit)) as i64)
}

/// The busy and the total nanoseconds of a line of `/proc/stat`.
fn times(name: &str) -> Option<(i64, i64)> {
    const IDLE: [usize; 2] = [3, 4];
    let text = fs::read_to_string("/proc/stat").ok()?;
    let line = text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '))?;
    let ticks: Vec<i64> = line.split_whitespace().take(8).filter_map(|count| count.parse().ok()).collect();
    let (total, idle): (i64, i64) = (ticks.iter().sum(), IDLE.iter().filter_map(|&column| ticks.get(column)).sum());
    Some(((total - idle) * handle::tick(), total * handle::tick()))
}

/// The busy share of the time since the last call with this name.
fn load(name: &str, times: Option<(i64, i64)>) -> f64 {
    static LAST: Mutex<BTreeMap<String, (i64, i64)>> = Mutex::new(BTreeMap::new());
    let Some((busy, total)) = times else { return -1.0 };
    let (was_busy, was_total) = lock(&LAST).insert(name.to_owned(), (busy, total)).unwrap_or_default();
    if total > was_total { ((busy - was_busy) as f64 / (total - was_total) as f64).clamp(0.0, 1.0) } else { 0.0 }
}

fn describe_user(this: Object) -> Result<()> {
    let mut groups = vec![0; syscall!(getgroups(0, std::ptr::null_mut()))? as usize];
    let count = syscall!(getgroups(groups.len() as i32, groups.as_mut_ptr())).map_err(Errno::io)?;
    let groups: Vec<i64> = groups.into_iter().take(count as usize).map(i64::from).collect();
    set_fields!(this, "com/sun/security/auth/module/UnixSystem" {
        uid: i64 = syscall!(getuid())?.into(),
        gid: i64 = syscall!(getgid())?.into(),
        username: Option<Object> = users::current_user().map(|user| encoding::decode(&user.name)).transpose()?,
        groups: Option<Object> = Some(Array::from_slice(&groups)?.object()),
    });
    Ok(())
}
