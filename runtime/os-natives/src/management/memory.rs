//! The heap, the class metadata and the collector.

use std::time::Duration;

use jaot_vm::native::Library;
use jaot_vm::{Array, KnownClass, KnownField, KnownMethod, Loader, Object, Result, args, known, natives, string, vm};

use super::unsupported;

pub const NATIVES: Library = natives! {
    "sun/management/MemoryImpl" {
        "getMemoryPools0" => || Array::collect(POOL.get(), [("Heap", true), ("Metaspace", false)], new_pool),
        "getMemoryManagers0" => || Array::collect(MANAGER.get(), [YOUNG, FULL], new_collector),
        "getMemoryUsage0" => |_: Object, is_heap| usage(is_heap),
        "setVerboseGC" => |_: Object, is_on: bool| {
            if is_on == vm().options.verbose_gc { Ok(()) } else { Err(unsupported("changing -verbose:gc")) }
        },
    }
    "sun/management/MemoryPoolImpl" {
        "getUsage0" => |pool| usage(IS_HEAP.get(pool)),
        "getPeakUsage0" => |pool| {
            if IS_HEAP.get(pool) { heap_usage(vm().heap.usage().peak_used_bytes) } else { usage(false) }
        },
        "getCollectionUsage0" => |pool| {
            IS_HEAP.get(pool).then(|| heap_usage(vm().heap.usage().used_bytes_after_collection)).transpose()
        },
        "resetPeakUsage0" => |pool| if IS_HEAP.get(pool) { vm().heap.reset_peak() },
        "getMemoryManagers0" => |pool| {
            let all: Array = ALL_MANAGERS.call(args![])?;
            Array::collect(MANAGER.get(), all.iter().take(if IS_HEAP.get(pool) { all.len() } else { 0 }), Ok)
        },
    }
    "sun/management/MemoryManagerImpl" {
        "getMemoryPools0" => |_: Object| Array::collect(POOL.get(), ALL_POOLS.call::<Array>(args![])?.iter().take(1), Ok),
    }
    "sun/management/GarbageCollectorImpl" {
        "getCollectionCount" => |collector| collections(collector).0 as i64,
        "getCollectionTime" => |collector| collections(collector).1.as_millis() as i64,
    }
    // The collector keeps no record of single collections, for which the beans' answer is null.
    "com/sun/management/internal/GcInfoBuilder" {
        "getNumGcExtAttributes" => |_: Object, _collector: Object| 0,
        "fillGcAttributeInfo" => |_: Object, _collector: Object, _count: i32, _: Object, _: Object, _: Object| (),
        "getLastGcInfo0" => |_: Object, _collector: Object, _count: i32, _: Object, _: Object, _: Object, _: Object| {
            None::<Object>
        },
    }
    "com/sun/management/internal/GarbageCollectorExtImpl" {
        "setNotificationEnabled" => |_: Object, _collector: Object, _is_on: bool| (),
    }
};

const YOUNG: &str = "Young";
const FULL: &str = "Full";

static POOL: KnownClass = KnownClass::new("java/lang/management/MemoryPoolMXBean");
static MANAGER: KnownClass = KnownClass::new("java/lang/management/MemoryManagerMXBean");
static IS_HEAP: KnownField<bool> = KnownField::new("sun/management/MemoryPoolImpl", "isHeap");
static ALL_POOLS: KnownMethod =
    KnownMethod::new("sun/management/MemoryImpl", "getMemoryPools", "()[Ljava/lang/management/MemoryPoolMXBean;");
static ALL_MANAGERS: KnownMethod =
    KnownMethod::new("sun/management/MemoryImpl", "getMemoryManagers", "()[Ljava/lang/management/MemoryManagerMXBean;");
static NEW_USAGE: KnownMethod = KnownMethod::new("java/lang/management/MemoryUsage", "<init>", "(JJJJ)V");

/// What `MemoryUsage` and the thresholds take for "undefined".
const NONE: i64 = -1;

fn new_pool((name, is_heap): (&str, bool)) -> Result<Object> {
    static NEW: KnownMethod = KnownMethod::new("sun/management/MemoryPoolImpl", "<init>", "(Ljava/lang/String;ZJJ)V");
    NEW.construct(args![string::new(name)?, is_heap, NONE, NONE])
}

fn new_collector(name: &str) -> Result<Object> {
    const DESCRIPTOR: &str = "(Ljava/lang/String;)V";
    static PLAIN: KnownMethod = KnownMethod::new("sun/management/GarbageCollectorImpl", "<init>", DESCRIPTOR);
    let extended = Loader::boot().load("com/sun/management/internal/GarbageCollectorExtImpl").ok();
    let constructor = extended.and_then(|class| class.declared_method("<init>", DESCRIPTOR));
    known::construct(constructor.unwrap_or_else(|| PLAIN.get()), args![string::new(name)?])
}

fn heap_usage(used: usize) -> Result<Object> {
    let (heap, initial) = (vm().heap.usage(), vm().options.initial_heap.unwrap_or(0));
    NEW_USAGE.construct(args![
        initial as i64,
        used as i64,
        heap.committed_bytes.max(used) as i64,
        heap.max_bytes as i64
    ])
}

fn usage(is_heap: bool) -> Result<Object> {
    if is_heap {
        return heap_usage(vm().heap.usage().used_bytes);
    }
    let size = vm().metadata_bytes() as i64;
    NEW_USAGE.construct(args![0_i64, size, size, NONE])
}

fn collections(collector: Object) -> (u64, Duration) {
    static NAME: KnownField<Option<Object>> = KnownField::new("sun/management/MemoryManagerImpl", "name");
    let heap = vm().heap.usage();
    match NAME.get(collector).map(string::to_rust).as_deref() {
        Some(YOUNG) => (heap.minor_collections, heap.minor_time),
        _ => (heap.major_collections, heap.major_time),
    }
}
