//! Allocation of young objects.

use crate::blocks::{BLOCK_SIZE, Block, Blocks, Kind, Taken};

/// The young blocks, and how many more may be taken before a collection is due.
#[derive(Default)]
pub struct Nursery {
    /// Eden and survivor blocks, and the first blocks of young large objects.
    pub blocks: Vec<Block>,
    pub budget: usize,
    /// The bytes of the blocks taken since the last collection.
    pub allocated: usize,
    /// The zeroed rest of an eden block, from which all threads get small pieces.
    shared_top: usize,
    shared_end: usize,
}

impl Nursery {
    pub fn new(budget: usize) -> Self {
        Self { budget, ..Self::default() }
    }

    /// Starts a new cycle.
    pub fn reopen(&mut self, budget: usize) {
        *self = Self { blocks: std::mem::take(&mut self.blocks), ..Self::new(budget) };
    }

    /// An eden block, or a run for a large object if one block is too little.
    pub fn take(&mut self, blocks: &mut Blocks, bytes: usize) -> Option<Taken> {
        let rounded = bytes.checked_next_multiple_of(BLOCK_SIZE).filter(|&rounded| rounded <= self.budget)?;
        let taken = blocks.take(rounded, if bytes > BLOCK_SIZE { Kind::NewLarge } else { Kind::Eden })?;
        self.budget -= rounded;
        self.allocated += rounded;
        self.blocks.push(taken.head);
        Some(taken)
    }

    /// Zeroed bytes within a block.
    pub fn carve(&mut self, blocks: &mut Blocks, bytes: usize) -> Option<usize> {
        let rest = self.shared_end - self.shared_top;
        if bytes <= rest {
            self.shared_top += bytes;
            return Some(self.shared_top - bytes);
        }
        let start = self.take(blocks, BLOCK_SIZE)?.zeroed(BLOCK_SIZE);
        if BLOCK_SIZE - bytes > rest {
            (self.shared_top, self.shared_end) = (start + bytes, start + BLOCK_SIZE);
        }
        Some(start)
    }
}
