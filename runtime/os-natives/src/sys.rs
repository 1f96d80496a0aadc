//! Calls into the C library, and their errors.
//!
//! The three macros are this crate's one door to it. Each pointer that goes through them must be valid for what the
//! call does with it: it comes from a Rust reference, from an [`Address`] or from the C library itself.

use std::ffi::{CStr, c_char, c_void};
use std::fmt;

use jaot_vm::{Array, FromValue, Object, Result, Throw, Value, throw, vm};

/// Makes a call that returns at once. A result of -1 becomes the error number.
macro_rules! syscall {
    ($function:ident($($argument:expr),* $(,)?)) => {
        // SAFETY: the module's rule for pointers holds at each use.
        $crate::sys::checked(unsafe { libc::$function($($argument),*) })
    };
}

/// Makes a call that may block, and that a signal ends with `EINTR`. The arguments must not read Java references.
macro_rules! interruptible {
    ($($call:tt)*) => { jaot_vm::Thread::current().blocking(|| syscall!($($call)*)) };
}

/// Makes a call that may block, again after each signal. The arguments must not read Java references.
macro_rules! restarting {
    ($($call:tt)*) => {
        jaot_vm::Thread::current().blocking(|| loop {
            match syscall!($($call)*) {
                Err($crate::sys::Errno(libc::EINTR)) => {}
                result => break result,
            }
        })
    };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Errno(pub i32);

pub type SysResult<T> = std::result::Result<T, Errno>;

impl Errno {
    pub fn last() -> Self {
        Self(jaot_c_shim::linux::errno())
    }

    /// An `IOException` whose message is this error's text.
    pub fn io(self) -> Throw {
        Throw::new(throw::IO, self)
    }

    /// An exception whose message also says what was being done.
    pub fn during(self, class: &'static str, action: &str) -> Throw {
        Throw::new(class, format_args!("{self} ({action})"))
    }
}

impl fmt::Display for Errno {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = [0; 256];
        let _ = syscall!(strerror_r(self.0, text.as_mut_ptr(), text.len()));
        f.write_str(&String::from_utf8_lossy(until_nul(&text)))
    }
}

impl From<Errno> for Throw {
    fn from(error: Errno) -> Self {
        error.io()
    }
}

impl From<std::io::Error> for Errno {
    fn from(error: std::io::Error) -> Self {
        Self(error.raw_os_error().unwrap_or(libc::EIO))
    }
}

/// Zero for success.
pub fn error_number<T>(result: SysResult<T>) -> i32 {
    result.err().map_or(0, |Errno(number)| number)
}

/// The result of a C function that reports failure in `errno`.
pub trait Returned: Copy {
    fn is_failure(self) -> bool;
}

macro_rules! returned_integers {
    ($($type:ty),*) => {$(
        impl Returned for $type {
            fn is_failure(self) -> bool {
                self == !0
            }
        }
    )*};
}
returned_integers!(i32, u32, i64, isize, usize);

impl<T> Returned for *mut T {
    fn is_failure(self) -> bool {
        self.is_null() || self.cast() == libc::MAP_FAILED
    }
}

impl Returned for () {
    fn is_failure(self) -> bool {
        false
    }
}

#[inline]
pub fn checked<T: Returned>(result: T) -> SysResult<T> {
    if result.is_failure() { Err(Errno::last()) } else { Ok(result) }
}

/// A C structure for which all zeroes is a value.
pub trait Plain: Sized {
    fn zeroed() -> Self {
        // SAFETY: the trait is only implemented below, for structures of integers and pointers.
        unsafe { std::mem::zeroed() }
    }
}

macro_rules! plain {
    ($($type:ident)*) => { $(impl Plain for libc::$type {})* };
}
plain!(stat statvfs statx utsname passwd group termios sigaction sigset_t rlimit flock tm mntent siginfo_t);
plain!(sockaddr_storage sockaddr_in sockaddr_in6 sockaddr_un addrinfo ifreq linger ucred posix_spawn_file_actions_t sysinfo);

/// Memory outside the heap that a JDK class hands to its own native method, and so vouches for.
#[derive(Clone, Copy)]
pub struct Address(usize);

impl Address {
    /// Moves a value to where the JDK can keep it.
    pub fn boxing<T>(value: T) -> i64 {
        Box::into_raw(Box::new(value)) as i64
    }

    pub fn pointer<T>(self) -> *mut T {
        self.0 as *mut T
    }

    pub fn raw(self) -> *mut c_void {
        self.pointer()
    }
}

impl FromValue for Address {
    const LETTERS: &'static [u8] = b"J";

    fn from_value(value: Value) -> Result<Self> {
        Ok(Self(value.0 as usize))
    }
}

pub fn until_nul(text: &[c_char]) -> &[u8] {
    let length = text.iter().position(|&byte| byte == 0).unwrap_or(text.len());
    // SAFETY: `c_char` and `u8` have one layout.
    unsafe { std::slice::from_raw_parts(text.as_ptr().cast(), length) }
}

/// A copy of a string that the C library or the JDK made.
pub fn copy_c_string(text: *const c_char) -> Vec<u8> {
    // SAFETY: the module's rule for pointers holds at each use.
    if text.is_null() { Vec::new() } else { unsafe { CStr::from_ptr(text) }.to_bytes().to_vec() }
}

pub fn byte_array(bytes: &[u8]) -> Result<Object> {
    Array::from_slice(bytes).map(Array::object)
}

/// In nanoseconds.
pub fn clock(id: libc::clockid_t) -> SysResult<i64> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    syscall!(clock_gettime(id, &mut time)).map(|_| time.tv_sec * 1_000_000_000 + time.tv_nsec)
}

/// Refuses to let an image learn `what` of the machine that builds it.
pub fn require_machine(what: impl fmt::Display) -> Result<()> {
    if vm().is_building {
        return Err(Throw::new(throw::INTERNAL, format_args!("{what} is not available while an image is built")));
    }
    Ok(())
}
