//! The collected heap as an array of blocks. Small objects never cross a block; a large one has a run to itself.

use crate::object::Object;
use crate::os::{self, HUGE_PAGE_SIZE};
use crate::tables::{BLOCK_DETAILS, BLOCK_KINDS, LIVE_BYTES, TABLES_START};
use crate::{cards, starts};
use jaot_abi::address::HEAP;
use std::ops::Range;

pub const BLOCK_SIZE: usize = 32 << 10;

/// A program that allocates less than this pays for a few small pages, and not for clearing a huge one.
const SMALL_PAGE_BYTES: usize = 256 << 10;
const FIRST_HUGE: usize = (HEAP.start + HUGE_PAGE_SIZE) / BLOCK_SIZE;
const FIRST: usize = FIRST_HUGE - SMALL_PAGE_BYTES / BLOCK_SIZE;
const LIMIT: usize = TABLES_START / BLOCK_SIZE;

/// Makes an odd, unmapped class address and a reference beyond any ordinary heap.
pub const POISON: u8 = 0xBD;

/// The order matters: see [`Kind::is_young`] and [`Kind::is_nursery`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub enum Kind {
    /// Also the kind of null and of immortal addresses.
    Free = 0,
    /// Any block of a large object but the first.
    Tail,
    Old,
    OldLarge,
    /// During a major collection: its objects have moved.
    Evacuated,
    /// During a minor collection: what becomes `Survivor` and `SurvivorLarge` after it.
    Copied,
    KeptLarge,
    NewLarge,
    SurvivorLarge,
    Eden,
    Survivor,
}

impl Kind {
    #[inline(always)]
    pub fn of(address: usize) -> Self {
        Block::of(address).kind()
    }

    #[inline(always)]
    pub fn is_young(self) -> bool {
        self >= Self::Copied
    }

    /// Whether a minor collection copies objects out of the block.
    #[inline(always)]
    pub fn is_nursery(self) -> bool {
        self >= Self::Eden
    }

    pub fn is_large(self) -> bool {
        matches!(self, Self::OldLarge | Self::KeptLarge | Self::NewLarge | Self::SurvivorLarge)
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Details {
    /// How many blocks were taken together, starting with this one.
    run: u32,
    /// Whether the block has been used since the kernel last zeroed it.
    committed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Block(usize);

impl Block {
    #[inline(always)]
    pub fn of(address: usize) -> Self {
        Self(address / BLOCK_SIZE)
    }

    #[inline(always)]
    pub fn start(self) -> usize {
        self.0 * BLOCK_SIZE
    }

    #[inline(always)]
    pub fn range(self) -> Range<usize> {
        self.start()..self.start() + BLOCK_SIZE
    }

    /// The block and its tail.
    pub fn run(self) -> Range<usize> {
        self.start()..self.start() + self.details().run as usize * BLOCK_SIZE
    }

    #[inline(always)]
    pub fn kind(self) -> Kind {
        BLOCK_KINDS.get(self.0)
    }

    pub fn set_kind(self, kind: Kind) {
        BLOCK_KINDS.set(self.0, kind);
    }

    fn details(self) -> Details {
        BLOCK_DETAILS.get(self.0)
    }

    #[inline(always)]
    pub fn live_bytes(self) -> usize {
        LIVE_BYTES.get(self.0) as usize
    }

    #[inline(always)]
    pub fn set_live_bytes(self, bytes: usize) {
        LIVE_BYTES.set(self.0, bytes as u32);
    }

    /// The first block of the run that this one is part of.
    pub fn head(mut self) -> Self {
        while self.kind() == Kind::Tail {
            self.0 -= 1;
        }
        self
    }

    pub fn large_object(self) -> Object {
        assert!(self.kind().is_large());
        // SAFETY: such a block starts with its object.
        unsafe { Object::at(self.start()) }
    }
}

/// Blocks that were just taken.
#[must_use]
pub struct Taken {
    pub head: Block,
    /// Covers what earlier use may have left in them.
    stale: Range<usize>,
}

impl Taken {
    /// Zeroes the first `bytes`. It needs no lock.
    pub fn zeroed(self, bytes: usize) -> usize {
        let stale = self.stale.start..self.stale.end.min(self.head.start() + bytes);
        // SAFETY: the blocks belong to whoever took them.
        unsafe { (stale.start as *mut u8).write_bytes(0, stale.len()) };
        self.head.start()
    }
}

/// Hands out the lowest free blocks, so that the same memory stays in use and the rest can go back to the kernel.
pub struct Blocks {
    /// No block from here on has ever been used.
    end: usize,
    /// Where the searches for one block and for a run go on.
    next_single: usize,
    next_run: usize,
    used: usize,
    committed: usize,
    poison: bool,
}

impl Blocks {
    pub fn new(poison: bool) -> Self {
        Self { end: FIRST, next_single: FIRST, next_run: FIRST, used: 0, committed: 0, poison }
    }

    pub fn used_bytes(&self) -> usize {
        self.used * BLOCK_SIZE
    }

    pub fn committed_bytes(&self) -> usize {
        self.committed * BLOCK_SIZE
    }

    pub fn span(&self) -> Range<usize> {
        FIRST * BLOCK_SIZE..self.end * BLOCK_SIZE
    }

    /// Every block that may be in use.
    pub fn all(&self) -> impl Iterator<Item = Block> + use<> {
        (FIRST..self.end).map(Block)
    }

    fn find(&self, count: usize) -> Option<usize> {
        let mut first = if count == 1 { self.next_single } else { self.next_run.max(self.next_single) };
        let mut next = first;
        while next < self.end && next - first < count {
            next += 1;
            if Block(next - 1).kind() != Kind::Free {
                first = next;
            }
        }
        (count <= LIMIT - first).then_some(first)
    }

    pub fn can_take(&self, bytes: usize) -> bool {
        self.find(bytes.div_ceil(BLOCK_SIZE)).is_some()
    }

    pub fn take(&mut self, bytes: usize, kind: Kind) -> Option<Taken> {
        let count = bytes.div_ceil(BLOCK_SIZE);
        let head = Block(self.find(count)?);
        let end = head.0 + count;
        *(if count == 1 { &mut self.next_single } else { &mut self.next_run }) = end;
        if self.end <= FIRST_HUGE && end > FIRST_HUGE {
            os::prefer_huge_pages(FIRST_HUGE * BLOCK_SIZE..TABLES_START);
        }
        let mut stale = head.start()..head.start();
        for block in (head.0..end).map(Block) {
            // Writing a fresh table page without reading it first saves a page fault.
            if block.0 < self.end && block.details().committed {
                stale = if stale.is_empty() { block.range() } else { stale.start..block.range().end };
            } else {
                self.committed += 1;
            }
            BLOCK_DETAILS.set(block.0, Details { run: count as u32, committed: true });
            block.set_kind(if block == head { kind } else { Kind::Tail });
        }
        self.end = self.end.max(end);
        self.used += count;
        Some(Taken { head, stale })
    }

    /// Frees a block and its tail. Searches find them after [`Self::rewind`].
    pub fn free(&mut self, head: Block) {
        let run = head.run();
        let count = run.len() / BLOCK_SIZE;
        BLOCK_KINDS.fill(head.0..head.0 + count, Kind::Free);
        self.used -= count;
        if self.poison {
            // SAFETY: nothing lives in these blocks any more.
            unsafe { (run.start as *mut u8).write_bytes(POISON, run.len()) };
        }
    }

    pub fn rewind(&mut self) {
        // Poison is of use only if it stays for a while.
        const QUARANTINE: usize = 256;
        if !self.poison || self.next_single.max(self.next_run) > FIRST + self.used + QUARANTINE {
            (self.next_single, self.next_run) = (FIRST, FIRST);
        }
    }

    /// Returns the highest free blocks to the kernel, until at most `bytes` are committed.
    pub fn shrink_to(&mut self, bytes: usize) {
        let spare = |index: usize| Block(index).kind() == Kind::Free && Block(index).details().committed;
        let mut below = self.end;
        while self.committed > bytes / BLOCK_SIZE {
            let Some(last) = (FIRST..below).rfind(|&index| spare(index)) else { return };
            let excess = self.committed - bytes / BLOCK_SIZE;
            let count = (FIRST..=last).rev().take(excess).take_while(|&index| spare(index)).count();
            below = last + 1 - count;
            // SAFETY: the blocks are free.
            if !unsafe { os::discard(Block(below).start()..Block(last).range().end) } {
                return;
            }
            (below..=last).for_each(|index| BLOCK_DETAILS.set(index, Details { run: 0, committed: false }));
            self.committed -= count;
        }
    }
}

/// The rest of a block that a collection is copying objects into.
#[derive(Clone, Copy, Default)]
pub struct Destination {
    top: usize,
    end: usize,
}

impl Destination {
    #[cold]
    pub fn open(blocks: &mut Blocks, kind: Kind) -> Self {
        let block = blocks.take(BLOCK_SIZE, kind).expect("the heap limit leaves address space for copying").head;
        starts::clear(block.range());
        cards::clear(block.range());
        Self { top: block.start(), end: block.range().end }
    }

    pub fn block(&self) -> Block {
        Block::of(self.top)
    }

    /// Moves an object of that size here, if it fits.
    #[inline(always)]
    pub fn receive(&mut self, object: Object, size: usize) -> Option<Object> {
        debug_assert_eq!(size, object.size());
        let address = self.top;
        if address + size > self.end {
            return None;
        }
        self.top = address + size;
        // SAFETY: the bytes from `top` to `end` are unused.
        let copy = unsafe { object.move_to(address, size) };
        starts::insert(copy);
        Some(copy)
    }
}
