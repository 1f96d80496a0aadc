//! Typed access to objects and their reference slots.

use crate::units::UNIT_SPACE;
use jaot_abi::address::HEAP;
use jaot_abi::class::{ClassHead, Shape};
use jaot_abi::object::{ALIGNMENT, COLLECTOR_BITS, LENGTH_OFFSET, REFERENCE_SHIFT, REFERENCE_SIZE};
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// In the header read as one word. No class has an odd address; the status word then holds the new reference.
const FORWARDED: u64 = 1;
const PINNED: u64 = (1 << COLLECTOR_BITS.trailing_zeros()) << 32;

static REFERENT_OFFSET: AtomicU32 = AtomicU32::new(0);
static DISCOVERED_OFFSET: AtomicU32 = AtomicU32::new(0);

pub fn set_reference_offsets(referent: u32, discovered: u32) {
    REFERENT_OFFSET.store(referent, Relaxed);
    DISCOVERED_OFFSET.store(discovered, Relaxed);
}

/// The bytes that an object occupies.
///
/// # Safety
/// `object` is the address of an object whose header and length have been written.
#[inline]
pub unsafe fn object_size(object: usize) -> usize {
    Object(object).size()
}

/// Visits the address of each reference slot, null or not, a `Reference`'s `referent` included.
///
/// # Safety
/// As for [`object_size`].
#[inline]
pub unsafe fn for_each_reference(object: usize, mut visit: impl FnMut(usize)) {
    Object(object).for_each_slot(|slot| visit(slot.0));
}

/// The address of an object, or of what a moved object left behind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Object(usize);

impl Object {
    /// # Safety
    /// An object starts at `address`, and the result is not used once that memory has been freed.
    #[inline(always)]
    pub unsafe fn at(address: usize) -> Self {
        Self(address)
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0
    }

    #[inline(always)]
    fn header(self) -> u64 {
        // SAFETY: every object has an aligned header.
        unsafe { *(self.0 as *const u64) }
    }

    #[inline(always)]
    fn set_header(self, header: u64) {
        // SAFETY: as in `header`; only collections call this, while the world is stopped.
        unsafe { *(self.0 as *mut u64) = header }
    }

    #[inline(always)]
    pub fn class_address(self) -> usize {
        // SAFETY: every object starts with its class word.
        unsafe { *(self.0 as *const u32) as usize }
    }

    #[inline(always)]
    fn class(self) -> &'static ClassHead {
        debug_assert!(self.class_address() != 0 && self.class_address().is_multiple_of(ALIGNMENT), "{self:x?}");
        // SAFETY: the class word of an object that has not moved names metadata, which outlives the object.
        unsafe { &*(self.class_address() as *const ClassHead) }
    }

    #[inline(always)]
    pub fn shape(self) -> Shape {
        self.class().shape
    }

    #[inline(always)]
    fn length(self) -> usize {
        // SAFETY: this module calls it only for arrays.
        unsafe { *((self.0 + LENGTH_OFFSET) as *const u32) as usize }
    }

    #[inline(always)]
    pub fn size(self) -> usize {
        let class = self.class();
        match class.shape {
            Shape::ReferenceArray | Shape::PrimitiveArray => {
                (class.base_size as usize + (self.length() << class.element_shift) + ALIGNMENT - 1) & !(ALIGNMENT - 1)
            }
            _ => class.base_size as usize,
        }
    }

    pub fn extent(self) -> Range<usize> {
        self.0..self.0 + self.size()
    }

    #[inline(always)]
    pub fn is_pinned_or_moved(self) -> bool {
        self.header() & (PINNED | FORWARDED) != 0
    }

    pub fn set_pinned(self, pinned: bool) {
        self.set_header(if pinned { self.header() | PINNED } else { self.header() & !PINNED });
    }

    #[inline(always)]
    pub fn moved_to(self) -> Option<Object> {
        let header = self.header();
        (header & FORWARDED != 0).then_some(Self(((header >> 32) as usize) << REFERENCE_SHIFT))
    }

    /// Copies the object and leaves its new address behind.
    ///
    /// # Safety
    /// `size` is the object's size, and that many aligned bytes at `destination` are unused heap.
    #[inline(always)]
    pub unsafe fn move_to(self, destination: usize, size: usize) -> Object {
        let (from, to) = (self.0 as *const u8, destination as *mut u8);
        // SAFETY: each copy stays within `size` bytes. Two overlapping fixed-size copies beat a call or a loop.
        unsafe {
            let both_ends = |chunk: usize| {
                to.copy_from_nonoverlapping(from, chunk);
                to.add(size - chunk).copy_from_nonoverlapping(from.add(size - chunk), chunk);
            };
            match size {
                16..=32 => both_ends(16),
                33..=64 => both_ends(32),
                _ => to.copy_from_nonoverlapping(from, size),
            }
        }
        self.set_header(((destination >> REFERENCE_SHIFT) as u64) << 32 | FORWARDED);
        Self(destination)
    }

    /// Visits the strong slots, and returns the `referent` slot if this is a `Reference`.
    #[inline(always)]
    pub fn for_each_strong_slot(self, visit: impl FnMut(Slot)) -> Option<Slot> {
        self.for_each_strong_slot_near(0..usize::MAX, visit)
    }

    #[inline(always)]
    pub fn for_each_slot(self, visit: impl FnMut(Slot)) {
        self.for_each_slot_near(0..usize::MAX, visit);
    }

    /// Visits all slots of an instance, but only those elements of an array that lie in `window`.
    #[inline(always)]
    pub fn for_each_slot_near(self, window: Range<usize>, mut visit: impl FnMut(Slot)) {
        if let Some(referent) = self.for_each_strong_slot_near(window, &mut visit) {
            visit(referent);
        }
    }

    #[inline(always)]
    fn for_each_strong_slot_near(self, window: Range<usize>, mut visit: impl FnMut(Slot)) -> Option<Slot> {
        let class = self.class();
        match class.shape {
            Shape::PrimitiveArray => None,
            Shape::ReferenceArray => {
                let first = self.0 + class.base_size as usize;
                let end = (first + self.length() * REFERENCE_SIZE).min(window.end);
                let mut slot = first.max(window.start);
                while slot < end {
                    visit(Slot(slot));
                    slot += REFERENCE_SIZE;
                }
                None
            }
            shape => {
                let mut bits = class.reference_bits;
                while bits != 0 {
                    visit(Slot(self.0 + bits.trailing_zeros() as usize * REFERENCE_SIZE));
                    bits &= bits - 1;
                }
                for index in 0..class.far_reference_count as usize {
                    // SAFETY: the class lists this many offsets there.
                    let offset = unsafe { *(class.far_references as usize as *const u32).add(index) };
                    visit(Slot(self.0 + offset as usize));
                }
                (shape != Shape::Instance).then(|| self.referent())
            }
        }
    }

    pub fn referent(self) -> Slot {
        self.reference_field(&REFERENT_OFFSET)
    }

    pub fn discovered(self) -> Slot {
        self.reference_field(&DISCOVERED_OFFSET)
    }

    fn reference_field(self, offset: &AtomicU32) -> Slot {
        let offset = offset.load(Relaxed) as usize;
        assert!(offset != 0, "the heap holds a Reference but was not told the offsets of its fields");
        Slot(self.0 + offset)
    }
}

/// The address of a compressed reference within an object.
#[derive(Clone, Copy, Debug)]
pub struct Slot(usize);

impl Slot {
    #[inline(always)]
    pub fn address(self) -> usize {
        self.0
    }

    /// The address that the slot holds, or zero.
    #[inline(always)]
    pub fn target(self) -> usize {
        // SAFETY: slots come only from an object's reference map.
        (unsafe { *(self.0 as *const u32) } as usize) << REFERENCE_SHIFT
    }

    /// The object referred to, unless it is null or immortal.
    #[inline(always)]
    pub fn mortal(self) -> Option<Object> {
        let target = self.target();
        (target >= HEAP.start).then_some(Object(target))
    }

    /// Whether the object referred to is mortal or in a unit.
    #[inline(always)]
    pub fn may_die(self) -> bool {
        self.target() >= UNIT_SPACE.start
    }

    #[inline(always)]
    pub fn set(self, object: Object) {
        // SAFETY: as in `target`; only collections call this, while the world is stopped.
        unsafe { *(self.0 as *mut u32) = (object.0 >> REFERENCE_SHIFT) as u32 }
    }

    pub fn clear(self) {
        self.set(Object(0));
    }
}

/// Visits the objects in memory that was zeroed and then filled, perhaps with gaps.
///
/// # Safety
/// The range holds nothing but zeros and whole objects that have not moved.
pub unsafe fn for_each_packed(range: Range<usize>, mut visit: impl FnMut(Object)) {
    let mut next = Object(range.start);
    while next.0 < range.end {
        if next.class_address() == 0 {
            next.0 += ALIGNMENT;
        } else {
            visit(next);
            next.0 += next.size();
        }
    }
}
