//! Signals. Until a program has a use for them, no thread waits for them and they simply end the process.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU32};

use jaot_c_shim::linux;
use jaot_vm::native::Library;
use jaot_vm::{KnownMethod, Object, Result, Thread, Throw, args, natives, string, threads};
use libc::{SIG_IGN, SIGHUP, SIGINT, SIGQUIT, SIGTERM, sighandler_t};

use crate::sys::{Plain, SysResult, require_machine};

pub const NATIVES: Library = natives! {
    "jdk/internal/misc/Signal" {
        "findSignal0" => |name: Object| {
            let name = string::to_rust(name);
            NAMES.split(' ').position(|names| names.split('/').any(|it| it == name)).map_or(-1, |it| it as i32 + 1)
        },
        "handle0" => register,
        "raise0" => |signal: i32| { let _ = syscall!(raise(signal)); },
    }
};

/// By number, from 1.
const NAMES: &str = "HUP INT QUIT ILL TRAP ABRT/IOT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD/CLD CONT \
    STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO/POLL PWR SYS";

const TERMINATING: [i32; 3] = [SIGHUP, SIGINT, SIGTERM];

/// What `Signal` passes for a handler written in Java, and takes for a refusal.
const JAVA_HANDLER: i64 = 2;
const REFUSED: i64 = -1;

static PENDING: [AtomicU32; 32] = [const { AtomicU32::new(0) }; 32];
static ARRIVALS: AtomicU32 = AtomicU32::new(0);
static HAS_HANDLERS: AtomicBool = AtomicBool::new(false);
static HAS_DISPATCHER: AtomicBool = AtomicBool::new(false);

static SET_UP_TERMINATOR: KnownMethod = KnownMethod::new("java/lang/Terminator", "setup", "()V");
static DISPATCH: KnownMethod = KnownMethod::new("jdk/internal/misc/Signal", "dispatch", "(I)V");

pub(crate) type Handler = extern "C" fn(i32);

/// Unlike `SIG_IGN`, a handler is not inherited by the programs that this one starts.
pub(crate) extern "C" fn do_nothing(_: i32) {}

extern "C" fn exit_at_once(signal: i32) {
    // SAFETY: `_exit` may be called anywhere.
    unsafe { libc::_exit(128 + signal) }
}

extern "C" fn enqueue(signal: i32) {
    let errno = linux::errno();
    PENDING[signal as usize].fetch_add(1, SeqCst);
    ARRIVALS.fetch_add(1, SeqCst);
    linux::futex_wake(&ARRIVALS, 1);
    linux::set_errno(errno);
}

/// Returns the former handler.
pub(crate) fn install(signal: i32, handler: sighandler_t, flags: i32) -> SysResult<sighandler_t> {
    let action = libc::sigaction { sa_sigaction: handler, sa_flags: flags, ..Plain::zeroed() };
    let mut former = libc::sigaction::zeroed();
    syscall!(sigaction(signal, &action, &mut former)).map(|_| former.sa_sigaction)
}

fn is_ignored(signal: i32) -> bool {
    let mut action = libc::sigaction::zeroed();
    syscall!(sigaction(signal, std::ptr::null(), &mut action)).is_ok() && action.sa_sigaction == SIG_IGN
}

/// Makes signals act as they do on a `java` that has no shutdown hooks.
pub fn install_default_signals() {
    let set = |signal, handler: Handler| _ = install(signal, handler as sighandler_t, libc::SA_RESTART);
    set(libc::SIGPIPE, do_nothing);
    set(libc::SIGXFSZ, do_nothing);
    set(SIGQUIT, enqueue);
    TERMINATING.into_iter().filter(|&signal| !is_ignored(signal)).for_each(|signal| set(signal, exit_at_once));
    // A program that has threads can afford one more, to print them on `SIGQUIT`.
    threads::on_first_start(|| drop(start_dispatcher()));
}

fn start_dispatcher() -> Result<()> {
    if !HAS_DISPATCHER.swap(true, SeqCst) && threads::spawn_service(dispatch).is_err() {
        HAS_DISPATCHER.store(false, SeqCst);
        return Err(Throw::out_of_memory("unable to create native thread"));
    }
    Ok(())
}

fn register(signal: i32, handler: i64) -> Result<i64> {
    require_machine("a signal handler")?;
    start_dispatcher()?;
    if !HAS_HANDLERS.swap(true, SeqCst) {
        // The caller must get the JDK's own handler as the former one.
        SET_UP_TERMINATOR.call::<()>(args![])?;
    }
    if matches!(signal, SIGQUIT | libc::SIGFPE | libc::SIGILL | libc::SIGSEGV) {
        return Ok(REFUSED);
    } else if TERMINATING.contains(&signal) && is_ignored(signal) {
        return Ok(SIG_IGN as i64);
    }
    let enqueue = enqueue as Handler as sighandler_t;
    let former = install(signal, if handler == JAVA_HANDLER { enqueue } else { handler as _ }, libc::SA_RESTART);
    Ok(former.map_or(REFUSED, |former| if former == enqueue { JAVA_HANDLER } else { former as i64 }))
}

fn dispatch() {
    loop {
        let arrivals = ARRIVALS.load(SeqCst);
        for (signal, pending) in (0..).zip(&PENDING) {
            for _ in 0..pending.swap(0, SeqCst) {
                if let Err(error) = deliver(signal) {
                    eprintln!("jaot: warning: {error} occurred dispatching signal {signal} to its handler");
                }
            }
        }
        Thread::current().blocking(|| linux::futex_wait(&ARRIVALS, arrivals, None));
    }
}

fn deliver(signal: i32) -> Result<()> {
    static DUMP_THREADS: KnownMethod = KnownMethod::new("jdk/internal/vm/ThreadDump", "print", "()V");
    if Thread::current().java_thread().is_none() {
        threads::attach_daemon("Signal Dispatcher")?;
    }
    if signal == SIGQUIT {
        return DUMP_THREADS.call(args![]);
    }
    // `Signal.handle` records a handler only after it has installed it, but holds this monitor meanwhile.
    let (thread, class) = (Thread::current(), DISPATCH.get().holder().mirror());
    threads::monitor::enter(thread, class);
    threads::monitor::exit(thread, class)?;
    DISPATCH.call(args![signal])
}
