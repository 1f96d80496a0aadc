//! Platform threads, virtual threads and continuations.

use std::ffi::CString;
use std::time::Duration;

use jaot_vm::load::unload;
use jaot_vm::native::Library;
use jaot_vm::threads::continuation;
use jaot_vm::{Array, KnownClass, Object, Result, Thread, natives, string, threads};

use crate::stack::stack_trace_elements;

static STACK_TRACE: KnownClass = KnownClass::new("[Ljava/lang/StackTraceElement;");

pub const NATIVES: Library = natives! {
    "java/lang/Thread" {
        "currentThread" => || Thread::current().java_thread(),
        "setCurrentThread" => |_: Object, thread| Thread::current().set_java_thread(thread),
        "start0" => threads::start,
        "yield0" => || Thread::current().blocking(std::thread::yield_now),
        "sleepNanos0" => |nanoseconds: i64| Thread::current().sleep(Duration::from_nanos(nanoseconds.max(0) as u64)),
        "holdsLock" => |object| Thread::current().holds_monitor(object),
        "interrupt0" => |this| Thread::of(this).into_iter().for_each(Thread::wake),
        // Only Windows has an event to clear, and Linux ignores priorities for ordinary users.
        "clearInterruptEvent" => || (),
        "setPriority0" => |_: Object, _: i32| (),
        "setNativeName" => set_native_name,
        "getNextThreadIdOffset" => || threads::next_id_address() as i64,
        "getThreads" => threads::live_threads,
        "getStackTrace0" => stack_trace,
        "dumpThreads" => |all: Array| Array::collect(STACK_TRACE.get(), all.iter(), |it| it.map_or(Ok(None), stack_trace)),
        // The JDK asks only for bindings that the VM has cleared, and this one never clears any.
        "findScopedValueBindings" => || None::<Object>,
    }
    "java/lang/VirtualThread" {
        "nextToUnblock" => threads::next_to_unblock,
    }
    "jdk/internal/vm/Continuation" {
        "runOnOwnStack" => continuation::run,
        "returnToParent" => || continuation::suspend().map_or_else(|reason| reason as i32, |()| 0),
        "pin" => || Thread::current().count_critical_section(1),
        "unpin" => || Thread::current().count_critical_section(-1),
        "isPinned0" => |_scope: Option<Object>| Thread::current().pinned_reason().map_or(0, |reason| reason as i32),
    }
};

/// Null for a thread that is not alive.
fn stack_trace(thread: Object) -> Result<Option<Object>> {
    // The thread runs on, and may drop the classes of those frames.
    unload::postponed(|| {
        threads::stack_of(thread).map(|frames| stack_trace_elements(frames).map(Array::object)).transpose()
    })
}

fn set_native_name(this: Object, name: Object) {
    let name = string::to_rust(name);
    // The first thread's name is the process's, which `ps` and `pkill` should go on seeing.
    // SAFETY: neither call has preconditions.
    let may_rename = Thread::current().java_thread() == Some(this) && unsafe { libc::gettid() != libc::getpid() };
    if may_rename && let Ok(name) = CString::new(&name[..name.floor_char_boundary(15)]) {
        // SAFETY: the name is terminated and short enough.
        unsafe { libc::pthread_setname_np(libc::pthread_self(), name.as_ptr()) };
    }
}
