//! What the heap needs from Linux and x86-64.

use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
use std::io;
use std::ops::Range;

pub const HUGE_PAGE_SIZE: usize = 2 << 20;

/// Zeroed memory at a fixed address, which costs nothing until it is touched.
pub struct Reservation(Range<usize>);

impl Reservation {
    pub fn new(range: Range<usize>) -> io::Result<Self> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_FIXED_NOREPLACE;
        let protection = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: `MAP_FIXED_NOREPLACE` never disturbs an existing mapping.
        let start = unsafe { libc::mmap(range.start as _, range.len(), protection, flags, -1, 0) };
        let refusal = |cause: io::Error| {
            io::Error::new(cause.kind(), format!("cannot reserve {range:#x?} for the Java heap: {cause}"))
        };
        if start == libc::MAP_FAILED {
            return Err(refusal(io::Error::last_os_error()));
        }
        // Kernels before 4.17 take the address as a hint.
        let mapped = Self(start as usize..start as usize + range.len());
        if mapped.0 == range { Ok(mapped) } else { Err(refusal(io::ErrorKind::AlreadyExists.into())) }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        // SAFETY: the mapping belongs to this value.
        unsafe { libc::munmap(self.0.start as _, self.0.len()) };
    }
}

/// Only a hint: a kernel without transparent huge pages refuses it.
pub fn prefer_huge_pages(range: Range<usize>) {
    // SAFETY: this advice does not change the contents of memory.
    unsafe { libc::madvise(range.start as _, range.len(), libc::MADV_HUGEPAGE) };
}

/// Gives pages back to the kernel. If it returns true, they read as zero.
///
/// # Safety
/// The range is part of a [`Reservation`] and holds nothing of value.
pub unsafe fn discard(range: Range<usize>) -> bool {
    // SAFETY: the caller gives up the contents.
    unsafe { libc::madvise(range.start as _, range.len(), libc::MADV_DONTNEED) == 0 }
}

#[inline(always)]
pub fn prefetch(address: usize) {
    // SAFETY: a prefetch never faults.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address as *const i8) }
}
