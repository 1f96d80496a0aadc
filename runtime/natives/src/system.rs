//! The process and the VM as a whole.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{SystemTime, UNIX_EPOCH};

use jaot_jdk_subset::PropertyUse;
use jaot_vm::native::Library;
use jaot_vm::{
    Array, Class, KnownMethod, KnownStatic, Object, Result, Throw, args, collect_garbage_from_native, natives, string,
    throw, vm,
};

const SYSTEM: &str = "java/lang/System";
static IN: KnownStatic<Option<Object>> = KnownStatic::new(SYSTEM, "in");
static OUT: KnownStatic<Option<Object>> = KnownStatic::new(SYSTEM, "out");
static ERR: KnownStatic<Option<Object>> = KnownStatic::new(SYSTEM, "err");
static ALLOCATE_BUFFER: KnownMethod = KnownMethod::new("java/nio/ByteBuffer", "allocate", "(I)Ljava/nio/ByteBuffer;");

/// What the order of `Set.of` and `Map.of` derives from in an image, where it cannot come from the clock.
const IMAGE_SALT: i64 = 0x6a61_6f74_5f73_616c;

pub const NATIVES: Library = natives! {
    "java/lang/System" {
        "setIn0" => |stream| IN.set(stream),
        "setOut0" => |stream| OUT.set(stream),
        "setErr0" => |stream| ERR.set(stream),
        "currentTimeMillis" => || wall_clock().map(|nanoseconds| nanoseconds.div_euclid(1_000_000) as i64),
        "nanoTime" => || check_placeholder("the clock").map(|()| monotonic_clock()),
        "arraycopy" => crate::array::copy,
        "identityHashCode" => |object: Option<Object>| object.map_or(0, Object::identity_hash),
        "mapLibraryName" => |name: Object| string::new(&format!("lib{}.so", string::to_rust(name))),
    }
    "java/lang/Runtime" {
        "availableProcessors" => |_: Object| check_placeholder("the processor count").map(|()| available_processors()),
        "freeMemory" => |_: Object| free_memory(),
        "totalMemory" => |_: Object| vm().heap.usage().committed_bytes as i64,
        "maxMemory" => |_: Object| check_placeholder("the heap's size").map(|()| vm().heap.usage().max_bytes as i64),
        "gc" => |_: Object| collect_garbage_from_native(),
    }
    "java/lang/Shutdown" {
        "beforeHalt" => || (),
        "halt0" => halt,
    }
    "jdk/internal/util/SystemProps$Raw" {
        "vmProperties" => vm_properties,
    }
    "jdk/internal/misc/VM" {
        "initialize" => || (),
        "getuid" => || identity(libc::getuid),
        "geteuid" => || identity(libc::geteuid),
        "getgid" => || identity(libc::getgid),
        "getegid" => || identity(libc::getegid),
        "getNanoTimeAdjustment" => nano_time_adjustment,
        "getRuntimeArguments" => || string::array(&vm().options.arguments),
        "latestUserDefinedLoader0" => crate::stack::latest_user_defined_loader,
    }
    // An image is not an archive in the sense of CDS, so the JDK's support for those stays off.
    "jdk/internal/misc/CDS" {
        "getCDSConfigStatus" => || 0,
        "initializeFromArchive" => |_: &'static Class| (),
        "getRandomSeedForDumping" => || if vm().is_building { IMAGE_SALT } else { 0 },
        "needsClassInitBarrier0" => |_: &'static Class| false,
    }
    "jdk/internal/vm/Jaot" {
        "isBuildingImage" => || vm().is_building,
    }
    "jdk/internal/vm/WatchedProperties" {
        "checkRead" => check_property_read,
    }
    "jdk/internal/misc/PreviewFeatures" {
        "isPreviewEnabled" => || vm().options.preview,
    }
    "jdk/internal/vm/ForeignLinkerSupport" {
        "isSupported0" => || false,
    }
    // No tool can attach to read the counters, so they are ordinary buffers.
    "jdk/internal/perf/Perf" {
        "createLong" => |_: Object, _name: Object, _variability: i32, _units: i32, _value: i64| {
            ALLOCATE_BUFFER.call::<Object>(args![size_of::<i64>() as i32])
        },
        "highResCounter" => |_: Object| monotonic_clock(),
        "highResFrequency" => |_: Object| 1_000_000_000_i64,
    }
};

fn halt(status: i32) {
    jaot_vm::halt(status)
}

fn identity(query: unsafe extern "C" fn() -> u32) -> Result<i64> {
    refuse_while_building("the user")?;
    // SAFETY: the functions that return a user or group have no preconditions.
    Ok(unsafe { query() }.into())
}

pub fn refuse_while_building(what: &str) -> Result<()> {
    if vm().is_building { Err(Throw::new(throw::INTERNAL, format!("an image must not read {what}"))) } else { Ok(()) }
}

/// Whether booting for an image is over. Start-up repairs only what booting derived from placeholders.
static PLACEHOLDERS_WITHDRAWN: AtomicBool = AtomicBool::new(false);

pub fn withdraw_placeholders() {
    PLACEHOLDERS_WITHDRAWN.store(true, Relaxed);
}

fn check_placeholder(what: &str) -> Result<()> {
    if PLACEHOLDERS_WITHDRAWN.load(Relaxed) { refuse_while_building(what) } else { Ok(()) }
}

fn check_property_read(key: Object) -> Result<()> {
    let key = string::to_rust(key);
    match jaot_jdk_subset::property_use(&key) {
        Some(PropertyUse::Fixed) => Ok(()),
        Some(PropertyUse::Reread) => check_placeholder(&format!("the property {key}")),
        None => refuse_while_building(&format!("the property {key}")),
    }
}

/// Nanoseconds since 1970.
fn wall_clock() -> Result<i128> {
    refuse_while_building("the clock")?;
    let since = SystemTime::now().duration_since(UNIX_EPOCH);
    Ok(since.map_or_else(|before| -(before.duration().as_nanos() as i128), |after| after.as_nanos() as i128))
}

/// While building, time stands still: booting reads it only for statistics.
fn monotonic_clock() -> i64 {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    if !vm().is_building {
        // SAFETY: `now` is valid for writing.
        unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now) };
    }
    now.tv_sec * 1_000_000_000 + now.tv_nsec
}

/// The nanoseconds since the given second, or -1 if that is more than 2^32 seconds away.
fn nano_time_adjustment(second: i64) -> Result<i64> {
    let difference = wall_clock()? - i128::from(second) * 1_000_000_000;
    Ok(if (difference / 1_000_000_000).abs() >= 1 << 32 { -1 } else { difference as i64 })
}

fn available_processors() -> i32 {
    // Start-up replaces what the image derived from this.
    let count = if vm().is_building { Some(1) } else { vm().options.processors };
    count.unwrap_or_else(|| jaot_c_shim::cgroup::processors() as i32)
}

fn free_memory() -> i64 {
    let usage = vm().heap.usage();
    usage.committed_bytes.saturating_sub(usage.used_bytes) as i64
}

fn vm_properties() -> Result<Array> {
    string::array(vm().options.properties.iter().flat_map(|(key, value)| [key, value]).collect::<Vec<_>>())
}
