//! Starting and ending threads.

use std::io;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{Condvar, Mutex};

use jaot_abi::thread::STACK_SLACK;
use jaot_c_shim::{linux, with_saved_registers};

use super::{Status, Thread, foreign, monitor};
use crate::{Array, Handle, KnownField, KnownMethod, Object, Result, Throw, args, call, known, lock, root, string, vm};

const THREAD: &str = "java/lang/Thread";
static VM_THREAD: KnownField<i64> = KnownField::new(THREAD, "eetop");
pub(super) static HOLDER: KnownField<Option<Object>> = KnownField::new(THREAD, "holder");
static NAME: KnownField<Option<Object>> = KnownField::new(THREAD, "name");
static STACK_SIZE: KnownField<i64> = KnownField::new("java/lang/Thread$FieldHolder", "stackSize");
pub(super) static IS_DAEMON: KnownField<bool> = KnownField::new("java/lang/Thread$FieldHolder", "daemon");
static RUN: KnownMethod = KnownMethod::new(THREAD, "run", "()V");
static EXIT: KnownMethod = KnownMethod::new(THREAD, "exit", "()V");
static DISPATCH_UNCAUGHT: KnownMethod =
    KnownMethod::new(THREAD, "dispatchUncaughtException", "(Ljava/lang/Throwable;)V");
static NEW_THREAD: KnownMethod = KnownMethod::new(THREAD, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V");
static NEW_SYSTEM_GROUP: KnownMethod = KnownMethod::new("java/lang/ThreadGroup", "<init>", "()V");
static NEW_GROUP: KnownMethod =
    KnownMethod::new("java/lang/ThreadGroup", "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;IZ)V");

/// The one after `Thread.PRIMORDIAL_TID`.
pub(crate) const FIRST_THREAD_ID: u64 = 4;

const DEFAULT_STACK_SIZE: usize = 1 << 20;
const MAX_PRIORITY: i32 = 10;

pub(super) struct Registry {
    pub threads: Vec<&'static Thread>,
    spare: Vec<&'static Thread>,
    /// Without the main thread.
    pub non_daemons: usize,
    pub started: u32,
    pub peak: usize,
}

pub(super) static REGISTRY: Mutex<Registry> =
    Mutex::new(Registry { threads: Vec::new(), spare: Vec::new(), non_daemons: 0, started: 0, peak: 0 });
pub(super) static NON_DAEMON_ENDED: Condvar = Condvar::new();
static ON_FIRST_START: Mutex<Option<fn()>> = Mutex::new(None);
pub(super) static CONCURRENT: AtomicBool = AtomicBool::new(false);

/// Whether a second thread has ever started.
#[inline]
pub(crate) fn has_ever_been_concurrent() -> bool {
    CONCURRENT.load(Relaxed)
}

/// Where the JDK keeps the next thread identifier.
pub fn next_id_address() -> usize {
    root().next_thread_id.as_ptr() as usize
}

/// The room that a thread gets for each of its two stacks. Our frames can be larger than HotSpot's, and a program
/// that fits there must fit here.
pub(super) fn stack_room(requested: usize) -> usize {
    let size = if requested == 0 { vm().options.stack_size.unwrap_or(DEFAULT_STACK_SIZE) } else { requested };
    let size = size.clamp(128 << 10, 4 << 30);
    (size * 4).min(size + (16 << 20)).next_multiple_of(4096)
}

pub(super) fn group(handle: &crate::arena::Slot<Handle>) -> Result<Object> {
    handle.get().and_then(Handle::get).ok_or_else(Throw::null_pointer)
}

impl Thread {
    /// A registered thread that is not running yet.
    pub(super) fn register(room: usize, java_thread: Option<Object>) -> io::Result<&'static Self> {
        let stack = linux::Mapping::new(room)?;
        let mut registry = lock(&REGISTRY);
        let thread = registry.spare.pop().unwrap_or_else(|| Box::leak(Box::default()));
        registry.started += 1;
        thread.head.this.set(thread.address());
        thread.head.java_thread.set(java_thread.map_or(0, Object::address));
        // The hashes in an image come from a sequence of their own.
        let seed = registry.started.wrapping_add(u32::from(vm().is_building) << 31);
        thread.hash_state.set(seed.wrapping_mul(0x9e37_79b9) | 1);
        thread.has_permit.store(false, SeqCst);
        thread.interpreter.replace(stack);
        registry.threads.push(thread);
        registry.peak = registry.peak.max(registry.threads.len());
        Ok(thread)
    }

    fn unregister(&'static self) {
        vm().heap.retire(&self.head.buffer);
        self.interpreter.replace(linux::Mapping::default());
        self.stack_base.set(0);
        self.stack_top.set(0);
        lock(&REGISTRY).threads.retain(|thread| thread.address() != self.address());
    }

    /// Makes this the calling thread's state for the length of `work`, with `room` bytes of its stack.
    fn run<R>(&'static self, room: usize, work: impl FnOnce() -> R) -> R {
        #[inline(never)]
        fn below<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        with_saved_registers(|base| {
            self.begin(base, base - room);
            let result = below(work);
            self.end();
            result
        })
    }

    /// Makes this the calling thread's state, and starts running.
    pub(super) fn begin(&self, stack_base: usize, limit: usize) {
        linux::set_thread_base(self.address());
        foreign::IS_ATTACHED.set(true);
        self.activity.reset();
        self.resume();
        self.stack_base.set(stack_base);
        self.stack_limit.set(limit);
        // A safepoint may have been asked for since `resume`.
        let _ = self.head.stack_limit.fetch_update(SeqCst, SeqCst, |it| (it != usize::MAX).then_some(limit));
    }

    pub(super) fn end(&'static self) {
        self.unregister();
        self.stop();
        foreign::IS_ATTACHED.set(false);
        lock(&REGISTRY).spare.push(self);
    }

    fn spawn(room: usize, java_thread: Option<Object>, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
        if vm().is_building {
            return Err(io::Error::other("an image cannot have threads"));
        }
        CONCURRENT.store(true, Relaxed);
        let thread = Self::register(room, java_thread)?;
        java_thread.into_iter().for_each(|it| thread.adopt(it));
        let spawned =
            std::thread::Builder::new().stack_size(room + 2 * STACK_SLACK).spawn(move || thread.run(room, work));
        spawned.map(drop).inspect_err(|_| thread.unregister())
    }

    /// The VM's side of a live `java.lang.Thread`. The thread may end at any moment.
    pub fn of(java_thread: Object) -> Option<&'static Self> {
        // SAFETY: the field holds zero or the address of a `Thread`, and those are never freed.
        unsafe { (VM_THREAD.get(java_thread) as *const Self).as_ref() }
    }

    pub(super) fn adopt(&self, java_thread: Object) {
        self.head.java_thread.set(java_thread.address());
        VM_THREAD.set(java_thread, self.address() as i64);
        Status::Runnable.apply(java_thread);
    }

    fn construct_java_thread(&self, group: Object, name: &str) -> Result<Object> {
        let java_thread = Object::new(known::THREAD.get())?;
        self.head.java_thread.set(java_thread.address());
        call(NEW_THREAD.get(), args![java_thread, group, string::new(name)?])?;
        self.adopt(java_thread);
        Ok(java_thread)
    }
}

/// Runs `work` as the VM's first thread. That is the calling thread, if its stack is known to be large enough.
pub fn run_first_thread<R: Send>(is_process_main: bool, work: impl FnOnce() -> R + Send) -> io::Result<R> {
    let room = stack_room(0);
    let (thread, needed) = (Thread::register(room, None)?, room + 2 * STACK_SLACK);
    if is_process_main && needed <= linux::first_thread_stack_size() {
        return Ok(thread.run(room, work));
    }
    std::thread::scope(|scope| {
        let spawned = std::thread::Builder::new().stack_size(needed).spawn_scoped(scope, || thread.run(room, work))?;
        Ok(spawned.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// Gives the current thread the identity of `main`: the one in the image, or a new one.
pub fn become_main_thread() -> Result<()> {
    let thread = Thread::current();
    if let Some(java_thread) = root().main_thread.get().and_then(Handle::get) {
        thread.adopt(java_thread);
        return Ok(());
    }
    let system = NEW_SYSTEM_GROUP.construct(args![])?;
    let main = NEW_GROUP.construct(args![system, string::new("main")?, MAX_PRIORITY, false])?;
    let java_thread = thread.construct_java_thread(main, "main")?;
    root().system_group.set(Handle::new(Some(system))?);
    root().main_group.set(Handle::new(Some(main))?);
    root().main_thread.set(Handle::new(Some(java_thread))?);
    if vm().is_building {
        VM_THREAD.set(java_thread, 0);
    }
    Ok(())
}

/// Starts a thread for the VM's own purposes. It calls [`attach_daemon`] before it runs Java code.
pub fn spawn_service(work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    Thread::spawn(stack_room(0), None, || {
        work();
        Thread::current().java_thread().into_iter().for_each(|it| VM_THREAD.set(it, 0));
    })
}

/// Gives the current thread a `java.lang.Thread` in the system group.
pub fn attach_daemon(name: &str) -> Result<()> {
    let java_thread = Thread::current().construct_java_thread(group(&root().system_group)?, name)?;
    HOLDER.get(java_thread).into_iter().for_each(|holder| IS_DAEMON.set(holder, true));
    Ok(())
}

/// Has `action` run once, before the program first starts a thread.
pub fn on_first_start(action: fn()) {
    *lock(&ON_FIRST_START) = Some(action);
}

/// `Thread.start0`.
pub fn start(java_thread: Object) -> Result<()> {
    let first_action = lock(&ON_FIRST_START).take();
    first_action.into_iter().for_each(|action| action());
    let holder = HOLDER.get(java_thread).ok_or_else(Throw::null_pointer)?;
    let non_daemon = usize::from(!IS_DAEMON.get(holder));
    let count_out = move || {
        lock(&REGISTRY).non_daemons -= non_daemon;
        NON_DAEMON_ENDED.notify_all();
    };
    lock(&REGISTRY).non_daemons += non_daemon;
    let run = move || {
        finish_current(RUN.call(args![Thread::current().java_thread()]));
        count_out();
    };
    Thread::spawn(stack_room(STACK_SIZE.get(holder).max(0) as usize), Some(java_thread), run).map_err(|_| {
        count_out();
        VM_THREAD.set(java_thread, 0);
        Status::New.apply(java_thread);
        Throw::out_of_memory(
            "unable to create native thread: possibly out of memory or process/resource limits reached",
        )
    })
}

/// Ends the current `java.lang.Thread`, whose work had this outcome.
pub fn finish_current(outcome: Result<()>) {
    let thread = Thread::current();
    let Some(java_thread) = thread.java_thread() else { return };
    if let Err(error) = outcome.or_else(|error| DISPATCH_UNCAUGHT.call(args![java_thread, error.into_object()])) {
        let name = NAME.get(java_thread).map(string::to_rust).unwrap_or_default();
        eprintln!("\nException: {} thrown from the UncaughtExceptionHandler in thread \"{name}\"", error.class());
    }
    // As in HotSpot, a failure to clean up does not keep the thread alive.
    let _ = EXIT.call::<()>(args![java_thread]);
    monitor::enter(thread, java_thread);
    Status::Terminated.apply(java_thread);
    VM_THREAD.set(java_thread, 0);
    let _ = monitor::notify(java_thread, true);
    thread.release_all_monitors();
}

/// For the main thread once it has finished: waits for the other non-daemon threads, and takes a new identity in
/// which to shut down.
pub fn await_other_non_daemons() -> Result<()> {
    let thread = Thread::current();
    thread.blocking(|| drop(NON_DAEMON_ENDED.wait_while(lock(&REGISTRY), |registry| registry.non_daemons > 0)));
    thread.construct_java_thread(group(&root().main_group)?, "DestroyJavaVM").map(drop)
}

/// The live threads, as a `Thread[]`.
pub fn live_threads() -> Result<Array> {
    let alive = || -> Vec<Object> {
        lock(&REGISTRY)
            .threads
            .iter()
            .filter_map(|it| it.own_java_thread())
            .filter(|&it| Thread::of(it).is_some())
            .collect()
    };
    loop {
        let array = Array::of_references(known::THREAD.get(), alive().len())?;
        let threads = alive();
        if threads.len() == array.len() {
            threads.into_iter().enumerate().for_each(|(index, it)| array.set(index, Some(it)));
            return Ok(array);
        }
    }
}
