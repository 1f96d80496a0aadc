//! The heap as the VM sees it.

use crate::blocks::BLOCK_SIZE;
use crate::collection::{Collector, Spaces};
use crate::dormant::{DormantStacks, PinSet};
use crate::immortal::ImageHeap;
use crate::os::Reservation;
use crate::roots::Roots;
use crate::units::UNIT_SPACE;
use crate::{object, starts};
use jaot_abi::address::{CARDS, HEAP, IMMORTAL};
use jaot_abi::object::ALIGNMENT;
use jaot_abi::thread::AllocationBuffer;
use std::io;
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

/// A thread's first buffer after a collection is small, since most threads allocate little.
const FIRST_BUFFER_BYTES: usize = 2 << 10;
/// A buffer with more room than this is kept when an object does not fit in it.
const BUFFER_WASTE_BYTES: usize = 1 << 10;

#[derive(Clone, Copy, Debug, Default)]
pub struct Config {
    /// The limit on mortal objects, between 1 MiB and 24 GiB. Other values are taken as the nearest of those.
    pub max_bytes: usize,
    /// The size below which the heap does not try to stay, or zero. A third of it is the smallest nursery.
    pub initial_bytes: usize,
    /// The offsets of those fields in `java.lang.ref.Reference`, or zero until [`Heap::set_reference_offsets`].
    pub referent_offset: u32,
    pub discovered_offset: u32,
    /// Unless zero: hand out no buffers, collect after this many allocations, verify the heap, poison freed memory.
    pub stress: u32,
    /// Whether to report each collection on standard error.
    pub verbose: bool,
    /// A snapshot whose bytes are mapped, private and writable, at the start of the immortal space.
    pub image: Option<ImageHeap>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Request {
    /// [`Heap::allocate`] refused this many bytes.
    Allocation { wanted: usize },
    /// Free everything that is not strongly or softly reachable.
    Full,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// If false, the allocation can be tried again. Another thread may still get there first.
    pub out_of_memory: bool,
    /// The first of the references that were cleared, chained through `discovered`; or zero.
    pub pending_references: usize,
}

/// Sizes leave out the immortal space, and `used_bytes <= committed_bytes <= max_bytes`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub used_bytes: usize,
    pub committed_bytes: usize,
    pub max_bytes: usize,
    /// Since the start or [`Heap::reset_peak`].
    pub peak_used_bytes: usize,
    pub used_bytes_after_collection: usize,
    /// Since the start, in whole blocks.
    pub allocated_bytes: u64,
    pub minor_collections: u64,
    pub major_collections: u64,
    pub minor_time: Duration,
    pub major_time: Duration,
    pub last_major: Option<std::time::Instant>,
}

/// Dropping the heap unmaps all objects but those of the image that it started from.
pub struct Heap {
    collector: Mutex<Collector>,
    _reservations: [Reservation; 4],
}

impl Heap {
    /// Reserves the fixed address ranges and touches none of them. It fails if the process already has a heap.
    pub fn new(config: Config) -> io::Result<Heap> {
        let image = config.image.unwrap_or_default();
        if !image.is_consistent() {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "the description of the image heap is damaged"));
        }
        let _reservations = [
            Reservation::new(CARDS)?,
            Reservation::new(IMMORTAL.start + image.total_bytes..IMMORTAL.end)?,
            Reservation::new(UNIT_SPACE)?,
            Reservation::new(HEAP)?,
        ];
        object::set_reference_offsets(config.referent_offset, config.discovered_offset);
        Ok(Heap { collector: Mutex::new(Collector::new(&config)), _reservations })
    }

    /// Needed before the first collection or snapshot that meets a `Reference`.
    pub fn set_reference_offsets(&self, referent: u32, discovered: u32) {
        object::set_reference_offsets(referent, discovered);
    }

    fn lock(&self) -> MutexGuard<'_, Collector> {
        self.collector.lock().expect("an earlier panic left the heap inconsistent")
    }

    /// Returns `size` zeroed bytes, refilling `buffer` if need be, or `None` when a collection is due.
    /// The caller writes the header before its next safepoint.
    pub fn allocate(&self, buffer: &AllocationBuffer, size: usize) -> Option<usize> {
        let size = size.max(1).checked_next_multiple_of(ALIGNMENT)?;
        let (top, end) = (buffer.top.get(), buffer.end.get());
        if size <= end - top {
            buffer.top.set(top + size);
            return Some(top);
        }

        let mut collector = self.lock();
        let Collector { spaces: Spaces { blocks, nursery, .. }, stress, .. } = &mut *collector;
        if stress.as_mut().is_some_and(|stress| !stress.admit()) {
            return None;
        }
        if size > BLOCK_SIZE {
            let taken = nursery.take(blocks, size)?;
            drop(collector);
            return Some(taken.zeroed(size));
        }
        if stress.is_some() || end - top > BUFFER_WASTE_BYTES {
            return nursery.carve(blocks, size);
        }
        let (start, length) = if end == 0 && size <= FIRST_BUFFER_BYTES {
            (nursery.carve(blocks, FIRST_BUFFER_BYTES)?, FIRST_BUFFER_BYTES)
        } else {
            let taken = nursery.take(blocks, BLOCK_SIZE)?;
            drop(collector);
            // Zeroing one block at a time leaves it in the cache for the objects that follow.
            (taken.zeroed(BLOCK_SIZE), BLOCK_SIZE)
        };
        buffer.top.set(start + size);
        buffer.end.set(start + length);
        Some(start)
    }

    /// Returns `size` zeroed bytes that never move or die, or `None` if the immortal space is full. Any thread may call
    /// it. `init` writes the headers of the objects there; no collection runs meanwhile, and it must not use the heap.
    pub fn allocate_immortal(&self, size: usize, init: impl FnOnce(usize)) -> Option<usize> {
        let mut collector = self.lock();
        let address = collector.spaces.immortal.allocate(size)?;
        init(address);
        Some(address)
    }

    /// Returns `size` zeroed bytes for metadata, or `None` if the units' space is full. They are in the unit that
    /// [`crate::unit_of`] named, or else at the start of a new one.
    pub fn allocate_in_unit(&self, unit: Option<usize>, size: usize) -> Option<usize> {
        self.lock().spaces.units.allocate(unit, size)
    }

    /// Like [`Self::allocate_immortal`], for objects that die with a unit. `init` stores no references.
    pub fn allocate_objects_in_unit(&self, unit: usize, size: usize, init: impl FnOnce(usize)) -> Option<usize> {
        let mut collector = self.lock();
        let address = collector.spaces.units.allocate(Some(unit), size)?;
        init(address);
        // SAFETY: the memory was zero, and `init` has written the headers.
        unsafe { object::for_each_packed(address..address + size, starts::insert) };
        Some(address)
    }

    /// Whether units have grown enough to warrant [`Request::Full`]. If that is still so after it, their space is full.
    pub fn are_units_due(&self) -> bool {
        self.lock().spaces.units.is_collection_due()
    }

    /// Frees the units that collections found dead, after `clean_up` has seen them. It must not use the heap.
    pub fn reclaim_units(&self, clean_up: impl FnOnce(&[usize])) {
        self.lock().spaces.units.reclaim(clean_up);
    }

    /// Gives up the rest of a buffer.
    pub fn retire(&self, buffer: &AllocationBuffer) {
        buffer.top.set(0);
        buffer.end.set(0);
    }

    /// Collects as little as satisfies the request. `roots` is called several times, and must not use the heap.
    ///
    /// # Safety
    /// The world is stopped, all buffers are retired, every object has its header, every reference store has marked
    /// its card, and `roots` reports every reference outside the heap.
    pub unsafe fn collect(&self, request: Request, roots: &mut dyn FnMut(&mut Roots)) -> Outcome {
        self.lock().collect(request, roots, &mut DormantStacks::new())
    }

    /// Like [`Self::collect`], with stacks that `roots` leaves out.
    ///
    /// # Safety
    /// As there. Every collection since a pin set was made must have been given it.
    pub unsafe fn collect_with(
        &self,
        request: Request,
        roots: &mut dyn FnMut(&mut Roots),
        dormant: &mut DormantStacks,
    ) -> Outcome {
        self.lock().collect(request, roots, dormant)
    }

    /// What `roots` pins, unless some of it is young. `owner` is one of those objects, or zero.
    ///
    /// # Safety
    /// The world is stopped, and has been since a collection that was given these roots.
    pub unsafe fn pin_set(&self, owner: usize, roots: &mut dyn FnMut(&mut Roots)) -> Option<PinSet> {
        PinSet::find(roots, &self.lock().spaces.blocks, owner)
    }

    /// Moves everything reachable, however weakly, to the immortal space, and returns that space's bytes. The heap
    /// stays usable. It fails, changing nothing, if a root pins a mortal object or the space is too small.
    ///
    /// # Safety
    /// As for [`Self::collect`]. The bytes must not be used after an object has been changed or the heap dropped.
    pub unsafe fn snapshot(&self, roots: &mut dyn FnMut(&mut Roots)) -> Result<(ImageHeap, &'static [u8]), String> {
        self.lock().snapshot(roots)
    }

    pub fn reset_peak(&self) {
        self.lock().reset_peak();
    }

    pub fn usage(&self) -> Usage {
        self.lock().usage()
    }
}
