//! The side tables. They lie at fixed addresses, so that a look-up is a shift and a load, and start out as zero.

use crate::blocks::{BLOCK_SIZE, Details, Kind};
use crate::units::{GRANULE, UNIT_SPACE};
use jaot_abi::address::{CARD_SHIFT, CARDS, HEAP};
use std::marker::PhantomData;
use std::ops::Range;

/// The last gigabyte of the heap's range holds tables, not objects.
pub const TABLES_START: usize = HEAP.end - (1 << 30);

const CARD_COUNT: usize = HEAP.end >> CARD_SHIFT;
const BLOCK_COUNT: usize = HEAP.end / BLOCK_SIZE;
const GRANULE_COUNT: usize = (UNIT_SPACE.end - UNIT_SPACE.start) / GRANULE;

pub const CARD_BYTES: Table<u8> = Table::new(CARDS.start, CARD_COUNT);
/// The card table again, eight cards at a time.
pub const CARD_WORDS: Table<u64> = Table::new(CARDS.start, CARD_COUNT / 8);
/// A word for each card, with a bit for each place where an object can start.
pub const START_BITS: Table<u64> = Table::new(TABLES_START, CARD_COUNT);
/// Covers null and the immortal space too, so that any reference can be looked up without a test.
pub const BLOCK_KINDS: Table<Kind> = Table::new(START_BITS.end(), BLOCK_COUNT);
pub const BLOCK_DETAILS: Table<Details> = Table::new(BLOCK_KINDS.end(), BLOCK_COUNT);
/// How much of each block the latest major collection marked.
pub const LIVE_BYTES: Table<u32> = Table::new(BLOCK_DETAILS.end(), BLOCK_COUNT);
/// For each granule of the units' space: its unit or zero, which threads read without the lock, and that unit's mark.
pub const UNIT_OWNERS: Table<u32> = Table::new(LIVE_BYTES.end(), GRANULE_COUNT);
pub const UNIT_MARKS: Table<bool> = Table::new(UNIT_OWNERS.end(), GRANULE_COUNT);

const _: () = assert!(UNIT_MARKS.end() <= HEAP.end && CARD_BYTES.end() <= CARDS.end);

/// An array of values for which zero bytes are valid. It is used under the heap's lock; cards, which running threads
/// write without it, are read only while the world is stopped.
pub struct Table<T> {
    start: usize,
    length: usize,
    element: PhantomData<T>,
}

impl<T: Copy> Table<T> {
    const fn new(start: usize, length: usize) -> Self {
        Self { start, length, element: PhantomData }
    }

    const fn end(&self) -> usize {
        self.start + self.length * size_of::<T>()
    }

    #[inline(always)]
    pub fn pointer(&self, index: usize) -> *mut T {
        assert!(index < self.length, "an address lies outside the Java heap");
        (self.start + index * size_of::<T>()) as *mut T
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> T {
        // SAFETY: the element is in bounds, mapped while the heap exists, and not written concurrently.
        unsafe { self.pointer(index).read() }
    }

    #[inline(always)]
    pub fn set(&self, index: usize, value: T) {
        // SAFETY: as in `get`.
        unsafe { self.pointer(index).write(value) }
    }

    #[inline]
    pub fn fill(&self, indices: Range<usize>, value: T) {
        assert!(indices.end <= self.length);
        // SAFETY: as in `get`, and the slice does not outlive this call.
        unsafe { std::slice::from_raw_parts_mut(self.pointer(indices.start), indices.len()) }.fill(value);
    }
}
