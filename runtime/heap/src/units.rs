//! Units: memory that never moves and dies as a whole. Each holds the metadata, mirrors and handles of classes that are
//! unloaded together.
//!
//! A unit lives while a root or a live object refers into it, or a live object's class is in it. Minor collections
//! treat its objects as immortal. It is known by its first address.

use crate::object::Object;
use crate::tables::{UNIT_MARKS, UNIT_OWNERS};
use crate::{cards, starts};
use jaot_abi::address::LATE_METADATA;
use jaot_abi::object::ALIGNMENT;
use std::collections::BTreeMap;
use std::ops::Range;

/// The upper part of the range for metadata that is made at run time.
pub const UNIT_SPACE: Range<usize> = LATE_METADATA.start + (384 << 20)..LATE_METADATA.end;

/// The smallest chunk. The others are larger by powers of two.
pub const GRANULE: usize = 2 << 10;
/// A unit's chunks double up to this size, and are larger only for a large allocation.
const USUAL_CHUNK: usize = 64 << 10;
/// Units may always grow by this much between major collections.
const LEAST_GROWTH: usize = 8 << 20;
/// Leaves room for the classes that are being defined, and for free chunks of the wrong size.
const LIMIT: usize = (UNIT_SPACE.end - UNIT_SPACE.start) / 8 * 7;

fn granule(address: usize) -> usize {
    (address - UNIT_SPACE.start) / GRANULE
}

fn granules(chunk: &Range<usize>) -> Range<usize> {
    granule(chunk.start)..granule(chunk.end)
}

/// The unit that an address is in. The answer is reliable only while that unit lives.
#[inline]
pub fn unit_of(address: usize) -> Option<usize> {
    UNIT_SPACE.contains(&address).then(|| UNIT_OWNERS.get(granule(address)) as usize).filter(|&unit| unit != 0)
}

/// Whether the current major collection has reached the unit that the address is in.
#[inline(always)]
pub fn is_marked(address: usize) -> bool {
    UNIT_MARKS.get(granule(address))
}

#[derive(Default)]
struct Unit {
    chunks: Vec<Range<usize>>,
    unused: Range<usize>,
}

pub struct Units {
    live: BTreeMap<usize, Unit>,
    /// Unreachable, but not yet cleaned up by the VM.
    dead: Vec<Unit>,
    /// The starts of zeroed chunks, by the logarithm of their size.
    free: [Vec<usize>; usize::BITS as usize],
    top: usize,
    used: usize,
    threshold: usize,
}

impl Units {
    pub fn new() -> Self {
        let free = std::array::from_fn(|_| Vec::new());
        Self { live: BTreeMap::new(), dead: Vec::new(), free, top: UNIT_SPACE.start, used: 0, threshold: LEAST_GROWTH }
    }

    pub fn range(&self) -> Range<usize> {
        UNIT_SPACE.start..self.top
    }

    pub fn all(&self) -> impl Iterator<Item = usize> {
        self.live.keys().copied()
    }

    pub fn is_collection_due(&self) -> bool {
        self.used > self.threshold
    }

    /// Whether it is time to give up soft references.
    pub fn is_tight(&self) -> bool {
        self.used > LIMIT / 8 * 7
    }

    /// Zeroed memory in a unit, or at the start of a new one.
    pub fn allocate(&mut self, unit: Option<usize>, size: usize) -> Option<usize> {
        let size = size.checked_next_multiple_of(ALIGNMENT)?;
        let mut chunk_size = GRANULE;
        if let Some(unit) = unit.map(|unit| self.live.get_mut(&unit).expect("a live unit")) {
            if size < unit.unused.len() {
                unit.unused.start += size;
                return Some(unit.unused.start - size);
            }
            chunk_size = (GRANULE << (unit.chunks.len() - 1).min(16)).min(USUAL_CHUNK);
        }
        let chunk = self.take_chunk(size.checked_next_power_of_two()?.max(chunk_size))?;
        let (start, owner) = (chunk.start, unit.unwrap_or(chunk.start));
        UNIT_OWNERS.fill(granules(&chunk), owner as u32);
        let unit = self.live.entry(owner).or_default();
        if chunk.len() - size > unit.unused.len() {
            unit.unused = start + size..chunk.end;
        }
        unit.chunks.push(chunk);
        Some(start)
    }

    fn take_chunk(&mut self, size: usize) -> Option<Range<usize>> {
        let start = self.free[size.ilog2() as usize].pop().or_else(|| {
            // The last granule stays unused, so that the end of an allocation fits in 32 bits too.
            self.top = self.top.checked_add(size).filter(|&top| top < UNIT_SPACE.end)?;
            Some(self.top - size)
        })?;
        self.used += size;
        Some(start..start + size)
    }

    pub fn unmark_all(&self) {
        UNIT_MARKS.fill(granules(&self.range()), false);
    }

    /// Marks the unit that an address is in, and visits its objects unless it was marked already.
    pub fn mark(&self, address: usize, mut visit: impl FnMut(Object)) {
        let Some(unit) = unit_of(address).filter(|_| !is_marked(address)) else { return };
        for chunk in &self.live[&unit].chunks {
            UNIT_MARKS.fill(granules(chunk), true);
            starts::for_each(chunk.clone(), &mut visit);
        }
    }

    /// Hides the unmarked units from later collections. Their contents stay until [`Self::reclaim`].
    pub fn sweep(&mut self, live_heap: usize) {
        for (_, unit) in self.live.extract_if(.., |&first, _| !is_marked(first)) {
            for chunk in &unit.chunks {
                UNIT_OWNERS.fill(granules(chunk), 0);
                starts::clear(chunk.clone());
                cards::clear(chunk.clone());
                self.used -= chunk.len();
            }
            self.dead.push(unit);
        }
        self.threshold = (self.used + self.used.max(LEAST_GROWTH).max(live_heap / 4)).min(LIMIT);
    }

    pub fn reclaim(&mut self, clean_up: impl FnOnce(&[usize])) {
        if self.dead.is_empty() {
            return;
        }
        clean_up(&self.dead.iter().map(|unit| unit.chunks[0].start).collect::<Vec<_>>());
        for chunk in self.dead.drain(..).flat_map(|unit| unit.chunks) {
            // SAFETY: nothing refers to a dead unit's memory, which is reserved for as long as the heap exists.
            unsafe { std::ptr::write_bytes(chunk.start as *mut u8, 0, chunk.len()) };
            self.free[chunk.len().ilog2() as usize].push(chunk.start);
        }
    }
}
