//! Waiting for descriptors, and waking the threads that wait.

use std::mem::offset_of;
use std::sync::{Once, OnceLock};

use jaot_vm::native::Library;
use jaot_vm::{Array, Result, Throw, natives, throw};
use libc::epoll_event;

use super::{INTERRUPTED, narrow, status};
use crate::descriptor::{self, Fd, NUMBER};
use crate::signal::{self, Handler};
use crate::sys::{Address, Errno, Plain, SysResult};

pub const NATIVES: Library = natives! {
    "sun/nio/ch/IOUtil" {
        "fdVal" => |Fd(fd)| fd,
        "setfdVal" => |object, fd| NUMBER.set(object, fd),
        "configureBlocking" => |Fd(fd), blocking| descriptor::set_blocking(fd, blocking).map_err(Errno::io),
        "makePipe" => |blocking| -> Result<i64> {
            let [source, sink] = descriptor::pipe(if blocking { 0 } else { libc::O_NONBLOCK })?;
            Ok(i64::from(source) << 32 | i64::from(sink))
        },
        "write1" => |fd, byte: i8| narrow(status(interruptible!(write(fd, (&raw const byte).cast(), 1)))),
        "drain" => drain,
        "drain1" => |fd| match interruptible!(read(fd, [0_u8].as_mut_ptr().cast(), 1)) {
            Err(Errno(libc::EAGAIN)) => Ok(0),
            result => narrow(status(result)),
        },
        "fdLimit" => || -> Result<i32> {
            let mut limit = libc::rlimit::zeroed();
            syscall!(getrlimit(libc::RLIMIT_NOFILE, &mut limit))?;
            Ok(limit.rlim_max.try_into().unwrap_or(i32::MAX))
        },
        "iovMax" => || libc::UIO_MAXIOV,
        "writevMax" => || i64::from(i32::MAX),
        "randomBytes" => |mut bytes: Array<u8>| {
            let bytes = bytes.as_mut_slice();
            restarting!(getrandom(bytes.as_mut_ptr().cast(), bytes.len(), 0)) == Ok(bytes.len() as isize)
        },
    }
    "sun/nio/ch/NativeThread" {
        "init" => || (),
        "supportPendingSignals0" => || false,
        // SAFETY: the call has no conditions.
        "current0" => || unsafe { libc::pthread_self() } as i64,
        "signal0" => interrupt,
    }
    "sun/nio/ch/UnixDispatcher" {
        "init" => || (),
        "close0" => |Fd(fd)| match descriptor::close(fd) {
            Err(error) if fd != -1 && error != Errno(libc::ECONNRESET) => Err(error.io()),
            _ => Ok(()),
        },
        "preClose0" => pre_close,
    }
    "sun/nio/ch/EPoll" {
        "eventSize" => || size_of::<epoll_event>() as i32,
        "eventsOffset" => || offset_of!(epoll_event, events) as i32,
        "dataOffset" => || offset_of!(epoll_event, u64) as i32,
        "create" => || syscall!(epoll_create1(libc::EPOLL_CLOEXEC)).map_err(Errno::io),
        "ctl" => |epoll, operation, fd: i32, events: i32| {
            let mut event = epoll_event { events: events as u32, u64: fd as u64 };
            syscall!(epoll_ctl(epoll, operation, fd, &mut event)).unwrap_or_else(|Errno(number)| number)
        },
        "wait" => |epoll, events: Address, count, timeout| {
            ready(interruptible!(epoll_wait(epoll, events.pointer(), count, timeout)))
        },
    }
    "sun/nio/ch/PollSelectorImpl" {
        "poll" => |fds: Address, count: i32, timeout| ready(interruptible!(poll(fds.pointer(), count as _, timeout))),
    }
    "sun/nio/ch/EventFD" {
        "eventfd0" => || syscall!(eventfd(0, 0)).map_err(Errno::io),
        "set0" => |fd| narrow(status(interruptible!(write(fd, [1_u64].as_ptr().cast(), size_of::<u64>())))),
    }
};

fn ready(result: SysResult<i32>) -> Result<i32> {
    result.or_else(|error| if error == Errno(libc::EINTR) { Ok(INTERRUPTED) } else { Err(error.io()) })
}

/// Empties a descriptor that does not block, and says whether there was anything in it.
fn drain(fd: i32) -> Result<bool> {
    let (mut buffer, mut has_read) = ([0_u8; 16], false);
    loop {
        match restarting!(read(fd, buffer.as_mut_ptr().cast(), buffer.len())) {
            Ok(count) if count as usize == buffer.len() => has_read = true,
            Ok(count) => return Ok(has_read || count > 0),
            Err(Errno(libc::EAGAIN)) => return Ok(has_read),
            Err(error) => return Err(error.io()),
        }
    }
}

/// Makes the system call that a thread is blocked in fail with `EINTR`.
fn interrupt(thread: i64) -> Result<()> {
    static INSTALL: Once = Once::new();
    let signal = libc::SIGRTMAX() - 2;
    INSTALL.call_once(|| _ = signal::install(signal, signal::do_nothing as Handler as libc::sighandler_t, 0));
    match syscall!(pthread_kill(thread as libc::pthread_t, signal))? {
        0 => Ok(()),
        _ => Err(Throw::new(throw::IO, "Thread signal failed")),
    }
}

/// Puts a socket that has ended in the descriptor's place, so that its number stays taken while threads still use it.
fn pre_close(Fd(fd): Fd) -> Result<()> {
    static ENDED: OnceLock<i32> = OnceLock::new();
    if ENDED.get().is_none() {
        let [kept, other] = descriptor::socket_pair()?;
        descriptor::close(other)?;
        ENDED.set(kept).or_else(descriptor::close)?;
    }
    Ok(restarting!(dup2(*ENDED.wait(), fd)).map(drop)?)
}
