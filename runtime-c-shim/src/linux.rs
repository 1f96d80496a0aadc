//! The system calls that the VM itself needs.

use std::io;
use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::time::Duration;

/// The addresses that one page table maps.
pub const PAGE_TABLE_SPAN: usize = 2 << 20;

/// Points this thread's `gs` segment at `address`.
#[inline]
pub fn set_thread_base(address: usize) {
    const ARCH_SET_GS: libc::c_int = 0x1001;
    const HWCAP2_FSGSBASE: libc::c_ulong = 2;
    // SAFETY: the call has no preconditions.
    if unsafe { libc::getauxval(libc::AT_HWCAP2) } & HWCAP2_FSGSBASE != 0 {
        // SAFETY: the kernel allows the instruction, and nothing but jaot uses `gs`.
        return unsafe { std::arch::asm!("wrgsbase {}", in(reg) address, options(nostack, preserves_flags)) };
    }
    // SAFETY: nothing but jaot uses `gs` in a Linux process on x86-64.
    let status = unsafe { libc::syscall(libc::SYS_arch_prctl, ARCH_SET_GS, address) };
    assert_eq!(status, 0, "cannot set the thread's segment base");
}

fn map(address: usize, length: usize, flags: libc::c_int) -> io::Result<usize> {
    let flags = flags | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: without `MAP_FIXED`, a new mapping replaces nothing.
    match unsafe { libc::mmap(address as *mut _, length, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) } {
        libc::MAP_FAILED => Err(io::Error::last_os_error()),
        start => Ok(start as usize),
    }
}

/// Maps zeroed memory at exactly `range`, for good. Pages cost nothing until they are touched.
pub fn reserve(range: Range<usize>) -> io::Result<()> {
    match map(range.start, range.len(), libc::MAP_FIXED_NOREPLACE)? {
        start if start == range.start => Ok(()),
        _ => Err(io::ErrorKind::AddrInUse.into()),
    }
}

/// Maps `length` bytes for good, in small pages, starting at a multiple of [`PAGE_TABLE_SPAN`].
pub fn reserve_stacks(length: usize) -> io::Result<Range<usize>> {
    let mapped = map(0, length + PAGE_TABLE_SPAN, libc::MAP_STACK)?;
    // SAFETY: the advice changes no contents. It fails only where there are no huge pages.
    unsafe { libc::madvise(mapped as *mut _, length + PAGE_TABLE_SPAN, libc::MADV_NOHUGEPAGE) };
    let start = mapped.next_multiple_of(PAGE_TABLE_SPAN);
    Ok(start..start + length)
}

/// Gives pages back to the system.
///
/// # Safety
/// The range must be whole pages that this module mapped, with contents that nothing needs.
pub unsafe fn discard(range: Range<usize>) {
    // SAFETY: the caller's contract.
    unsafe { libc::madvise(range.start as *mut _, range.len(), libc::MADV_DONTNEED) };
}

/// Zeroed memory whose pages cost nothing until they are touched.
#[derive(Default)]
pub struct Mapping(Range<usize>);

impl Mapping {
    pub fn new(length: usize) -> io::Result<Self> {
        map(0, length, libc::MAP_STACK).map(|start| Self(start..start + length))
    }

    pub fn range(&self) -> Range<usize> {
        self.0.clone()
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        if !self.0.is_empty() {
            // SAFETY: this value owns the mapping.
            unsafe { libc::munmap(self.0.start as *mut _, self.0.len()) };
        }
    }
}

/// Sleeps if `word` holds `expected`, until a wake, the timeout, or for no reason.
pub fn futex_wait(word: &AtomicU32, expected: u32, timeout: Option<Duration>) {
    let timeout = timeout.map(|time| libc::timespec {
        tv_sec: time.as_secs().min(i32::MAX as u64) as libc::time_t,
        tv_nsec: time.subsec_nanos().into(),
    });
    let timeout = timeout.as_ref().map_or(std::ptr::null(), std::ptr::from_ref);
    let operation = libc::FUTEX_WAIT | libc::FUTEX_PRIVATE_FLAG;
    // SAFETY: both pointers are valid for the call.
    unsafe { libc::syscall(libc::SYS_futex, word.as_ptr(), operation, expected, timeout) };
}

pub fn futex_wake(word: &AtomicU32, count: i32) {
    // SAFETY: the kernel uses the pointer only as a key.
    unsafe { libc::syscall(libc::SYS_futex, word.as_ptr(), libc::FUTEX_WAKE | libc::FUTEX_PRIVATE_FLAG, count) };
}

/// How far the process's first thread can surely grow its stack. Arguments may take a quarter of the limit.
pub fn first_thread_stack_size() -> usize {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: `limit` is valid for writing.
    unsafe { libc::getrlimit(libc::RLIMIT_STACK, &mut limit) };
    limit.rlim_cur.min(64 << 20) as usize / 4 * 3
}

/// The addresses of the calling thread's stack, without its guard.
pub fn own_stack() -> io::Result<Range<usize>> {
    let (mut attributes, mut start, mut size) = (std::mem::MaybeUninit::uninit(), std::ptr::null_mut(), 0);
    // SAFETY: the attributes are used only once the first call has filled them.
    unsafe {
        match libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) {
            0 => libc::pthread_attr_getstack(attributes.as_ptr(), &mut start, &mut size),
            error => return Err(io::Error::from_raw_os_error(error)),
        };
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
    }
    Ok(start as usize..start as usize + size)
}

pub fn physical_memory() -> usize {
    // SAFETY: all zeroes is a valid `sysinfo`, which the call then fills.
    let info = unsafe {
        let mut info: libc::sysinfo = std::mem::zeroed();
        libc::sysinfo(&mut info);
        info
    };
    info.totalram as usize * info.mem_unit as usize
}

/// How many processors the scheduler may run this process on.
pub fn allowed_processors() -> usize {
    let mut mask = [0_u64; 128];
    // SAFETY: the mask has the given size, and any size will do for a `cpu_set_t`.
    unsafe { libc::sched_getaffinity(0, size_of_val(&mask), mask.as_mut_ptr().cast()) };
    mask.iter().map(|word| word.count_ones() as usize).sum()
}

pub fn thread_id() -> u32 {
    // SAFETY: the call has no preconditions.
    unsafe { libc::gettid() as u32 }
}

pub fn errno() -> i32 {
    io::Error::last_os_error().raw_os_error().unwrap_or(0)
}

pub fn set_errno(value: i32) {
    // SAFETY: the location is this thread's.
    unsafe { libc::__errno_location().write(value) };
}
