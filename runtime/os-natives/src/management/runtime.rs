//! The VM as a whole: what it supports, its options and its counts.

use std::sync::LazyLock;
use std::time::{SystemTime, UNIX_EPOCH};

use jaot_vm::native::Library;
use jaot_vm::threads::{census, live_threads};
use jaot_vm::{Array, KnownClass, KnownMethod, KnownStatic, Object, Result, args, natives, string, vm};

use super::threads::{is_daemon, measures_time};
use super::unsupported;
use crate::process::handle;
use crate::sys::clock;

pub const NATIVES: Library = natives! {
    "sun/management/VMManagementImpl" {
        "getVersion0" => || string::new("4.0"),
        "initOptionalSupportFields" => || SUPPORTED.iter().for_each(|feature| feature.set(true)),
        "isThreadCpuTimeEnabled" => |_: Object| measures_time(),
        "isThreadContentionMonitoringEnabled" => |_: Object| false,
        "isThreadAllocatedMemoryEnabled" => |_: Object| false,
        "getTotalClassCount" => |_: Object| vm().class_count() as i64,
        "getUnloadedClassCount" => |_: Object| jaot_vm::load::unload::defined_and_unloaded().1 as i64,
        "getVerboseClass" => |_: Object| false,
        "getVerboseGC" => |_: Object| vm().options.verbose_gc,
        "getProcessId" => |_: Object| std::process::id() as i32,
        "getVmArguments0" => |_: Object| string::array(&vm().options.arguments),
        "getStartupTime" => |_: Object| *START_TIME,
        "getUptime0" => |_: Object| uptime(),
        "getAvailableProcessors" => |_: Object| {
            vm().options.processors.unwrap_or_else(|| jaot_c_shim::cgroup::processors() as i32)
        },
        "getTotalThreadCount" => |_: Object| i64::from(census::started_and_peak().0),
        "getPeakThreadCount" => |_: Object| census::started_and_peak().1 as i32,
        "getLiveThreadCount" => |_: Object| live_threads().map(|all| all.len() as i32),
        "getDaemonThreadCount" => |_: Object| {
            live_threads()?.iter().flatten().map(|thread| is_daemon(thread).map(i32::from)).sum::<Result<i32>>()
        },
    }
    "sun/rmi/transport/GC" {
        "maxObjectInspectionAge" => || vm().heap.usage().last_major.map_or_else(uptime, |it| it.elapsed().as_millis() as i64),
    }
    "sun/management/ClassLoadingImpl" {
        "setVerboseClass" => |is_on| if is_on { Err(unsupported("logging class loading")) } else { Ok(()) },
    }
    "com/sun/management/internal/Flag" {
        "initialize" => || (),
        "getInternalFlagCount" => || FLAGS.len() as i32,
        "getAllFlagNames" => || string::array(FLAGS.map(|(name, _)| name)),
        "getFlags" => flags,
    }
};

static SUPPORTED: [KnownStatic<bool>; 4] = {
    const CLASS: &str = "sun/management/VMManagementImpl";
    [
        KnownStatic::new(CLASS, "currentThreadCpuTimeSupport"),
        KnownStatic::new(CLASS, "otherThreadCpuTimeSupport"),
        KnownStatic::new(CLASS, "objectMonitorUsageSupport"),
        KnownStatic::new(CLASS, "synchronizerUsageSupport"),
    ]
};

/// In milliseconds. The kernel knows when the process started, so start-up need not note it.
fn uptime() -> i64 {
    static START: LazyLock<i64> = LazyLock::new(|| {
        handle::read_status("/proc/self/stat").map_or_else(now_since_boot, |status| status.start_since_boot)
    });
    fn now_since_boot() -> i64 {
        clock(libc::CLOCK_BOOTTIME).unwrap_or(0) / 1_000_000
    }
    let start = *START;
    now_since_boot() - start
}

static START_TIME: LazyLock<i64> =
    LazyLock::new(|| SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as i64 - uptime());

type FlagValue = fn() -> String;

/// Those of HotSpot's flags that libraries size their data by, and that mean the same here.
const FLAGS: [(&str, FlagValue); 3] = [
    ("MaxHeapSize", || vm().heap.usage().max_bytes.to_string()),
    ("ObjectAlignmentInBytes", || "8".into()),
    ("UseCompressedOops", || "true".into()),
];

/// Fills `found` with the flags of these names, or with all, and counts them.
fn flags(names: Option<Array>, found: Array, _count: i32) -> Result<i32> {
    const ORIGIN_CLASS: &str = "com/sun/management/VMOption$Origin";
    static ORIGIN: KnownClass = KnownClass::new(ORIGIN_CLASS);
    static DEFAULT: KnownStatic<Option<Object>> = KnownStatic::new(ORIGIN_CLASS, "DEFAULT");
    static NEW: KnownMethod = KnownMethod::new(
        "com/sun/management/internal/Flag",
        "<init>",
        "(Ljava/lang/String;Ljava/lang/Object;ZZLcom/sun/management/VMOption$Origin;)V",
    );
    ORIGIN.get().initialize()?;
    let is_named = |name| names.is_none_or(|names| names.iter().flatten().any(|it| string::to_rust(it) == name));
    let wanted: Vec<_> = FLAGS.into_iter().filter(|&(name, _)| is_named(name)).collect();
    for (index, (name, value)) in wanted.iter().enumerate() {
        let flag = NEW.construct(args![string::new(name)?, string::new(&value())?, false, true, DEFAULT.get()])?;
        found.set(index, Some(flag));
    }
    Ok(wanted.len() as i32)
}
