//! The space of objects that never move or die: the image heap, then what the VM adds.

use crate::cards::{self, mark_card};
use crate::object::{Object, Slot, for_each_packed};
use crate::starts::{self, cards_of};
use crate::tables::START_BITS;
use jaot_abi::address::{IMMORTAL, PAGE_SIZE};
use jaot_abi::object::ALIGNMENT;
use std::ops::Range;

/// Describes the bytes of a snapshot: objects, then the bitmap of their starts, then zeros up to a page boundary.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct ImageHeap {
    pub object_bytes: usize,
    pub total_bytes: usize,
}

impl ImageHeap {
    /// Lays out an image whose objects fill the immortal space up to `top`, if there is room for the rest.
    pub(crate) fn ending_at(top: usize) -> Option<Self> {
        let object_bytes = top - IMMORTAL.start;
        let bitmap_bytes = cards_of(IMMORTAL.start..top).len() * size_of::<u64>();
        let total_bytes = (object_bytes + bitmap_bytes).next_multiple_of(PAGE_SIZE);
        (total_bytes < IMMORTAL.len()).then_some(Self { object_bytes, total_bytes })
    }

    pub(crate) fn is_consistent(self) -> bool {
        self.object_bytes < IMMORTAL.len()
            && self.object_bytes.is_multiple_of(ALIGNMENT)
            && Self::ending_at(IMMORTAL.start + self.object_bytes) == Some(self)
    }

    /// Each card with the place of its word of the bitmap.
    fn bitmap(self) -> impl Iterator<Item = (usize, *mut u64)> {
        let end = IMMORTAL.start + self.object_bytes;
        cards_of(IMMORTAL.start..end).zip((end..).step_by(size_of::<u64>()).map(|word| word as *mut u64))
    }
}

pub struct Immortal {
    top: usize,
    /// Objects enter the bitmap of starts only when a collection needs it, which keeps start-up from touching it.
    unindexed_image: Option<ImageHeap>,
    indexed: usize,
}

impl Immortal {
    pub fn new(image: Option<ImageHeap>) -> Self {
        let top = IMMORTAL.start + image.map_or(0, |image| image.total_bytes);
        Self { top, unindexed_image: image, indexed: top }
    }

    pub fn range(&self) -> Range<usize> {
        IMMORTAL.start..self.top
    }

    pub fn allocate(&mut self, size: usize) -> Option<usize> {
        let size = size.checked_next_multiple_of(ALIGNMENT).filter(|&size| size <= IMMORTAL.end - self.top)?;
        self.top += size;
        Some(self.top - size)
    }

    /// Enters new objects in the bitmap of starts, and covers the stores that initialised them.
    pub fn index(&mut self) {
        for (card, word) in self.unindexed_image.take().into_iter().flat_map(ImageHeap::bitmap) {
            // SAFETY: the image is mapped, and consistent with its description.
            START_BITS.set(card, unsafe { word.read() });
        }
        let enter = |object: Object| {
            starts::insert(object);
            object.for_each_slot(|slot| {
                if slot.may_die() {
                    mark_card(slot.address());
                }
            });
        };
        // SAFETY: the memory was zero, and whoever allocated it wrote the headers under the heap's lock.
        unsafe { for_each_packed(self.indexed..self.top, enter) };
        self.indexed = self.top;
    }

    /// Visits at least the slots that refer to mortal objects, some of them twice.
    pub fn for_each_outgoing(&self, visit: impl FnMut(Slot)) {
        cards::for_each_outgoing(self.range(), visit);
    }

    /// Appends the bitmap of starts, once nothing refers out of the space.
    pub fn seal(&mut self) -> Option<(ImageHeap, &'static [u8])> {
        self.index();
        let image = ImageHeap::ending_at(self.top)?;
        for (card, word) in image.bitmap() {
            // SAFETY: the word is unallocated memory within the space.
            unsafe { word.write(START_BITS.get(card)) };
        }
        cards::clear(self.range());
        self.top = IMMORTAL.start + image.total_bytes;
        self.indexed = self.top;
        // SAFETY: the bytes are mapped; `Heap::snapshot` tells its caller for how long they stay the same.
        Some((image, unsafe { std::slice::from_raw_parts(IMMORTAL.start as *const u8, image.total_bytes) }))
    }
}
