//! `ThreadMXBean`.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use jaot_vm::native::Library;
use jaot_vm::threads::census::{self, Stopped};
use jaot_vm::threads::{Status, live_threads};
use jaot_vm::{Array, KnownClass, KnownField, KnownMethod, Object, Result, Thread, args, known, natives};

use crate::sys::clock;

pub const NATIVES: Library = natives! {
    "sun/management/ThreadImpl" {
        "getThreads" => live_threads,
        "resetPeakThreadCount0" => census::reset_peak,
        "setThreadCpuTimeEnabled0" => |is_on| MEASURES_TIME.store(is_on, Relaxed),
        "getThreadTotalCpuTime0" => |id| time(id, TOTAL_TIME),
        "getThreadUserCpuTime0" => |id| time(id, USER_TIME),
        "getThreadTotalCpuTime1" => |ids, into| times(ids, into, TOTAL_TIME),
        "getThreadUserCpuTime1" => |ids, into| times(ids, into, USER_TIME),
        "getThreadInfo1" => |ids, depth, into: Array| -> Result<()> {
            let all = describe_all(Some(ids), false, false, depth)?;
            all.iter().enumerate().for_each(|(index, info)| into.set(index, info));
            Ok(())
        },
        "dumpThreads0" => describe_all,
        "findMonitorDeadlockedThreads0" => || deadlocked(false),
        "findDeadlockedThreads0" => || deadlocked(true),
    }
};

const THREAD: &str = "java/lang/Thread";
const SYNCHRONIZER: &str = "java/util/concurrent/locks/AbstractOwnableSynchronizer";

static ID: KnownField<i64> = KnownField::new(THREAD, "tid");
static HOLDER: KnownField<Option<Object>> = KnownField::new(THREAD, "holder");
static STATUS: KnownField<i32> = KnownField::new("java/lang/Thread$FieldHolder", "threadStatus");
static BLOCKER: KnownField<Option<Object>> = KnownField::new(THREAD, "parkBlocker");
static OWNER: KnownField<Option<Object>> = KnownField::new(SYNCHRONIZER, "exclusiveOwnerThread");

static MEASURES_TIME: AtomicBool = AtomicBool::new(true);

// The low bits of the kernel's identifier for a thread's clock.
const USER_TIME: i32 = 5;
const TOTAL_TIME: i32 = 6;

pub(super) fn measures_time() -> bool {
    MEASURES_TIME.load(Relaxed)
}

pub(super) fn is_daemon(thread: Object) -> Result<bool> {
    static IS_DAEMON: KnownMethod = KnownMethod::new(THREAD, "isDaemon", "()Z");
    IS_DAEMON.call(args![thread])
}

fn with_id(all: Array, id: i64) -> Option<Object> {
    all.iter().flatten().find(|&thread| ID.get(thread) == id)
}

/// Zero stands for the current thread. The result is -1 for one that is not alive.
fn time(id: i64, kind: i32) -> Result<i64> {
    let thread = if id == 0 { Some(Thread::current()) } else { with_id(live_threads()?, id).and_then(Thread::of) };
    Ok(match thread.map(Thread::kernel_id) {
        None => -1,
        Some(0) => 0,
        Some(kernel_id) => clock((!kernel_id << 3) as i32 | kind).unwrap_or(-1),
    })
}

fn times(ids: Array<i64>, into: Array<i64>, kind: i32) -> Result<()> {
    ids.iter().enumerate().try_for_each(|(index, id)| time(id, kind).map(|time| into.set(index, time)))
}

/// What a thread waits for. This may be looked at while the world is stopped.
#[derive(Clone, Copy)]
struct Wait {
    status: i32,
    lock: Option<Object>,
    owner: Option<Object>,
}

impl Wait {
    /// Looking up a field may load its class, which must not happen while the world is stopped.
    fn prepare() {
        let _ = [HOLDER.field(), STATUS.field(), BLOCKER.field(), OWNER.field()];
    }

    fn of(thread: &Stopped, all: &[Stopped]) -> Option<Self> {
        let java_thread = thread.java_thread()?;
        let status = STATUS.get(HOLDER.get(java_thread)?);
        let is_parked = [Status::Parked, Status::TimedParked].iter().any(|&it| it as i32 == status);
        if let Some(monitor) = thread.wanted_monitor() {
            let owner = all.iter().find(|other| other.owned_monitors().any(|it| it == monitor));
            return Some(Self { status, lock: Some(monitor), owner: owner.and_then(Stopped::java_thread) });
        }
        let lock = BLOCKER.get(java_thread).filter(|_| is_parked);
        let owner = lock.filter(|lock| lock.is_instance_of(OWNER.field().holder())).and_then(|lock| OWNER.get(lock));
        Some(Self { status, lock, owner })
    }
}

/// An array of the objects that `select` finds while the world is stopped.
fn gather(component: &'static jaot_vm::Class, select: impl Fn(&[Stopped]) -> Vec<Object>) -> Result<Array> {
    Wait::prepare();
    let mut array = Array::of_references(component, 0)?;
    loop {
        let needed = census::inspect(|all| {
            let found = select(all);
            found.iter().take(array.len()).enumerate().for_each(|(index, &it)| array.set(index, Some(it)));
            found.len()
        });
        if needed == array.len() {
            return Ok(array);
        }
        array = Array::of_references(component, needed)?;
    }
}

fn deadlocked(counts_synchronizers: bool) -> Result<Option<Array>> {
    let found = gather(known::THREAD.get(), |all| {
        let awaited = |thread: &Stopped| {
            let wait = Wait::of(thread, all)?;
            let is_stuck =
                wait.status == Status::Blocked as i32 || counts_synchronizers && thread.wanted_monitor().is_none();
            all.iter().position(|other| is_stuck && wait.owner.is_some() && other.java_thread() == wait.owner)
        };
        let next: Vec<_> = all.iter().map(awaited).collect();
        let is_in_cycle = |start: usize| {
            std::iter::successors(next[start], |&thread| next[thread]).take(all.len()).any(|thread| thread == start)
        };
        (0..all.len()).filter(|&thread| is_in_cycle(thread)).filter_map(|thread| all[thread].java_thread()).collect()
    })?;
    Ok((!found.is_empty()).then_some(found))
}

fn describe_all(ids: Option<Array<i64>>, with_monitors: bool, with_synchronizers: bool, depth: i32) -> Result<Array> {
    static INFO: KnownClass = KnownClass::new("java/lang/management/ThreadInfo");
    let all = live_threads()?;
    Array::collect(INFO.get(), 0..ids.map_or(all.len(), Array::len), |index| {
        let thread = ids.map_or_else(|| all.get(index), |ids| with_id(all, ids.get(index)));
        thread.map_or(Ok(None), |thread| describe(thread, with_monitors, with_synchronizers, depth))
    })
}

/// `None` for a thread that has ended. A negative `depth` is no limit.
fn describe(thread: Object, with_monitors: bool, with_synchronizers: bool, depth: i32) -> Result<Option<Object>> {
    static STACK: KnownMethod = KnownMethod::new(THREAD, "getStackTrace", "()[Ljava/lang/StackTraceElement;");
    static FRAME: KnownClass = KnownClass::new("java/lang/StackTraceElement");
    static NEW: KnownMethod = KnownMethod::new(
        "java/lang/management/ThreadInfo",
        "<init>",
        "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ[Ljava/lang/StackTraceElement;[Ljava/lang/Object;[I[Ljava/lang/Object;)V",
    );
    const UNKNOWN: i32 = -1;
    let is_it = |it: &&Stopped| it.java_thread() == Some(thread);
    Wait::prepare();
    let wait = census::inspect(|all| Wait::of(all.iter().find(is_it)?, all));
    let (Some(wait), Some((blocks, waits))) = (wait, Thread::of(thread).map(Thread::blocks_and_waits)) else {
        return Ok(None);
    };
    let frames = if depth == 0 { Array::of_references(FRAME.get(), 0)? } else { STACK.call(args![thread])? };
    let own_frames = usize::from(Thread::current().java_thread() == Some(thread));
    let frames = Array::collect(FRAME.get(), frames.iter().skip(own_frames).take(depth as u32 as usize), Ok)?;
    let monitors = |all: &[Stopped]| {
        let oldest_first: Vec<_> = all.iter().filter(is_it).flat_map(Stopped::owned_monitors).collect();
        oldest_first.into_iter().rev().collect()
    };
    // Only a walk of the heap would find those that nobody waits for.
    let synchronizers = |all: &[Stopped]| {
        let parked = all.iter().filter(|it| it.wanted_monitor().is_none()).filter_map(|it| Wait::of(it, all));
        let mut locks: Vec<_> = parked.filter(|it| it.owner == Some(thread)).filter_map(|it| it.lock).collect();
        locks.sort_by_key(|lock| lock.address());
        locks.dedup();
        locks
    };
    let monitors = with_monitors.then(|| gather(known::OBJECT.get(), monitors)).transpose()?;
    let synchronizers = with_synchronizers.then(|| gather(known::OBJECT.get(), synchronizers)).transpose()?;
    let depths = Array::from_slice(&vec![UNKNOWN; monitors.map_or(0, Array::len)])?;
    let (blocks, waits, no_time) = (i64::from(blocks), i64::from(waits), i64::from(UNKNOWN));
    let Wait { status, lock, owner } = wait;
    NEW.construct(args![
        thread,
        status,
        lock,
        owner,
        blocks,
        no_time,
        waits,
        no_time,
        frames,
        monitors,
        depths,
        synchronizers
    ])
    .map(Some)
}
