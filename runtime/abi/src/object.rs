//! Object layout. An object starts with its class's 32-bit address and a 32-bit status word.
//!
//! A reference is the object's address in registers and frames, and that address shifted right in the heap.
//! Null is zero in both forms.

pub const ALIGNMENT: usize = 8;
pub const REFERENCE_SHIFT: u32 = 3;
pub const REFERENCE_SIZE: usize = 4;

pub const CLASS_OFFSET: usize = 0;
pub const STATUS_OFFSET: usize = 4;
pub const HEADER_SIZE: usize = 8;
pub const LENGTH_OFFSET: usize = 8;

/// Status word: some thread owns the monitor.
pub const LOCKED: u32 = 1;
/// Status word: a thread may be asleep waiting for the monitor.
pub const CONTENDED: u32 = 2;
/// Status word: bits that only the collector touches, and only while the world is stopped. Zero in a new object.
pub const COLLECTOR_BITS: u32 = 0b11_1100;
/// Status word: the identity hash fills the bits from here up, and is zero until first asked for.
pub const HASH_SHIFT: u32 = 6;

/// The offset of element zero in an array whose elements are `1 << element_shift` bytes.
pub const fn array_base(element_shift: u32) -> usize {
    if element_shift == 3 { 16 } else { 12 }
}

pub const fn array_size(element_shift: u32, length: usize) -> usize {
    (array_base(element_shift) + (length << element_shift)).next_multiple_of(ALIGNMENT)
}
