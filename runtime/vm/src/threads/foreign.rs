//! What C code needs of threads: a way back into the VM, pinned objects, and attaching the threads that it made.

use std::cell::Cell;
use std::io;
use std::sync::atomic::Ordering::Relaxed;

use jaot_abi::thread::STACK_SLACK;
use jaot_c_shim::linux;

use super::life::{CONCURRENT, HOLDER, IS_DAEMON, NON_DAEMON_ENDED, REGISTRY, group, stack_room};
use super::{Thread, finish_current};
use crate::{KnownMethod, Object, Result, args, call, known, lock, root};

const THREAD: &str = "java/lang/Thread";
static NEW_NAMED: KnownMethod = KnownMethod::new(THREAD, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V");
static NEW_NUMBERED: KnownMethod = KnownMethod::new(THREAD, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/Runnable;)V");

thread_local! {
    /// A new thread inherits its creator's `gs` base, so that cannot tell.
    pub(super) static IS_ATTACHED: Cell<bool> = const { Cell::new(false) };
    /// Whether [`attach_foreign`] made this thread one that the program waits for.
    static IS_AWAITED: Cell<bool> = const { Cell::new(false) };
}

impl Thread {
    /// Like [`Self::current`], for any thread of the process.
    #[inline]
    pub fn attached() -> Option<&'static Self> {
        IS_ATTACHED.get().then(Self::current)
    }

    /// Runs `work` as ordinary VM code, from inside [`Self::blocking`] or after [`attach_foreign`].
    #[inline]
    pub fn unblocked<R>(&self, work: impl FnOnce() -> R) -> R {
        self.resume();
        let outer = self.stack_top.get();
        let result = self.pinned(work);
        self.stack_top.set(outer);
        self.stop();
        result
    }

    /// Keeps an object alive and in its place until the matching [`Self::take_back`].
    pub fn lend(&self, object: Object) {
        self.lent.borrow_mut().push(object);
    }

    pub fn take_back(&self, object: Object) {
        let mut lent = self.lent.borrow_mut();
        if let Some(index) = lent.iter().rposition(|&it| it == object) {
            lent.swap_remove(index);
        }
    }

    fn become_java_thread(&self, is_daemon: bool, parent: Option<Object>, name: Option<Object>) -> Result<()> {
        let parent = parent.map_or_else(|| group(&root().main_group), Ok)?;
        let java_thread = Object::new(known::THREAD.get())?;
        self.head.java_thread.set(java_thread.address());
        call(if name.is_some() { &NEW_NAMED } else { &NEW_NUMBERED }.get(), args![java_thread, parent, name])?;
        HOLDER.get(java_thread).into_iter().for_each(|holder| IS_DAEMON.set(holder, is_daemon));
        self.adopt(java_thread);
        Ok(())
    }
}

/// Makes a thread that is not attached a Java thread, and leaves it as if it were inside [`Thread::blocking`].
/// `identity` gives its group and name; the defaults are the main group and a number.
pub fn attach_foreign(
    is_daemon: bool,
    identity: impl FnOnce() -> Result<(Option<Object>, Option<Object>)>,
) -> io::Result<&'static Thread> {
    let stack = linux::own_stack()?;
    CONCURRENT.store(true, Relaxed);
    let thread = Thread::register(stack_room(0), None)?;
    // Later calls may come from frames above this one, so the whole stack counts.
    thread.begin(stack.end, stack.start + STACK_SLACK.min(stack.len() / 2));
    if identity().and_then(|(parent, name)| thread.become_java_thread(is_daemon, parent, name)).is_err() {
        thread.end();
        return Err(io::ErrorKind::OutOfMemory.into());
    }
    IS_AWAITED.set(!is_daemon);
    lock(&REGISTRY).non_daemons += usize::from(!is_daemon);
    thread.stack_top.set(stack.end);
    thread.stop();
    Ok(thread)
}

/// Undoes [`attach_foreign`]. `last_work` runs as VM code, and its error counts as the thread's uncaught exception.
pub fn detach_foreign(last_work: impl FnOnce() -> Result<()>) {
    let thread = Thread::current();
    thread.resume();
    finish_current(last_work());
    thread.lent.take();
    thread.end();
    lock(&REGISTRY).non_daemons -= usize::from(IS_AWAITED.take());
    NON_DAEMON_ENDED.notify_all();
}
