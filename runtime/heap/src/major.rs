//! The major collection: marks the old space, frees empty blocks, and empties sparse ones if that is worth a pass.
//! It runs when a minor collection has left nothing young.

use crate::blocks::{BLOCK_SIZE, Block, Destination, Kind};
use crate::collection::{Cycle, Spaces};
use crate::object::{Object, Slot};
use crate::roots::update_roots;
use crate::units::{self, UNIT_SPACE, Units};
use crate::{cards, os, starts};
use jaot_abi::class::Shape;

/// How many marked objects wait for their prefetch before they are scanned.
const PREFETCH_DEPTH: usize = 16;

/// How hard to defragment.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Compaction {
    /// The sparsest blocks, if that frees a fair part of the heap.
    IfWorthwhile,
    /// All blocks that are not nearly full.
    Thorough,
    /// Everything that can move, to expose references that the collector was not told of.
    Everything,
}

/// Marks and frees. Returns the bytes that are live.
pub fn mark_and_sweep(spaces: &mut Spaces, cycle: &mut Cycle, clear_soft_references: bool) -> usize {
    assert!(spaces.nursery.blocks.is_empty());
    spaces.promotion = Destination::default();
    let occupied: Vec<Block> = spaces.blocks.all().filter(|block| block.kind() > Kind::Tail).collect();
    for &block in &occupied {
        starts::clear(block.range());
        block.set_live_bytes(0);
    }

    spaces.units.unmark_all();
    let (stack, references, reached_units) = (Vec::new(), Vec::new(), cycle.units.addresses.clone());
    let mut marker = Marker { stack, references, reached_units, live_bytes: 0, clear_soft_references };
    if cycle.units.all {
        marker.reached_units.extend(spaces.units.all());
    }
    cycle.pins.iter().chain(&cycle.cleared).for_each(|&object| marker.mark(object));
    update_roots(cycle.roots, |object| {
        marker.mark(object);
        object
    });
    spaces.immortal.for_each_outgoing(|slot| marker.mark_target(slot));
    marker.finish(&spaces.units);
    cycle.dormant.trace(|set| {
        set.objects().for_each(|object| marker.mark(object));
        marker.reached_units.extend(&set.units);
        marker.finish(&spaces.units);
    });
    for &reference in &marker.references {
        let referent = reference.referent().target();
        let is_live = if UNIT_SPACE.contains(&referent) { units::is_marked } else { starts::contains };
        if !is_live(referent) {
            reference.referent().clear();
            cycle.cleared.push(reference);
        }
    }

    for block in occupied {
        if block.live_bytes() == 0 {
            spaces.blocks.free(block);
        }
    }
    spaces.blocks.rewind();
    spaces.units.sweep(marker.live_bytes);
    marker.live_bytes
}

struct Marker {
    stack: Vec<Object>,
    /// Live references whose mortal referents they do not keep alive.
    references: Vec<Object>,
    /// Addresses in units that are live, and perhaps not marked yet.
    reached_units: Vec<usize>,
    live_bytes: usize,
    clear_soft_references: bool,
}

impl Marker {
    #[inline(always)]
    fn mark(&mut self, object: Object) {
        if !starts::contains(object.address()) {
            starts::insert(object);
            self.stack.push(object);
        }
    }

    #[inline(always)]
    fn mark_target(&mut self, slot: Slot) {
        if let Some(object) = slot.mortal() {
            self.mark(object);
        } else {
            self.reach_unit(slot.target());
        }
    }

    /// The address is below the mortal objects.
    #[inline(always)]
    fn reach_unit(&mut self, address: usize) {
        if address >= UNIT_SPACE.start && !units::is_marked(address) && self.reached_units.last() != Some(&address) {
            self.reached_units.push(address);
        }
    }

    fn finish(&mut self, units: &Units) {
        while !self.stack.is_empty() || !self.reached_units.is_empty() {
            while let Some(address) = self.reached_units.pop() {
                units.mark(address, |object| object.for_each_slot(|slot| self.mark_target(slot)));
            }
            self.drain();
        }
    }

    /// Scans marked objects until there are none, or a unit waits to be marked.
    fn drain(&mut self) {
        let Some(&filler) = self.stack.first() else { return };
        let mut queue = [filler; PREFETCH_DEPTH];
        let (mut entered, mut scanned) = (0, 0);
        loop {
            while entered - scanned < PREFETCH_DEPTH
                && self.reached_units.is_empty()
                && let Some(object) = self.stack.pop()
            {
                os::prefetch(object.address());
                queue[entered % PREFETCH_DEPTH] = object;
                entered += 1;
            }
            if scanned == entered {
                return;
            }
            self.scan(queue[scanned % PREFETCH_DEPTH]);
            scanned += 1;
        }
    }

    #[inline(always)]
    fn scan(&mut self, object: Object) {
        let size = object.size();
        self.live_bytes += size;
        self.reach_unit(object.class_address());
        let block = Block::of(object.address());
        block.set_live_bytes(block.live_bytes() + size.min(BLOCK_SIZE));
        if let Some(referent) = object.for_each_strong_slot(|slot| self.mark_target(slot)) {
            if object.shape() == Shape::SoftReference && !self.clear_soft_references {
                self.mark_target(referent);
            } else if referent.may_die() {
                self.references.push(object);
            }
        }
    }
}

/// Moves objects out of sparse blocks, copying about `copy_budget` bytes before it frees the blocks they came from.
pub fn compact(spaces: &mut Spaces, cycle: &mut Cycle, compaction: Compaction, copy_budget: usize) {
    let fullest = match compaction {
        Compaction::IfWorthwhile => BLOCK_SIZE * 3 / 4,
        Compaction::Thorough => BLOCK_SIZE * 9 / 10,
        Compaction::Everything => BLOCK_SIZE,
    };
    let live = Block::live_bytes;
    let mut pinned = vec![false; spaces.blocks.span().len() / BLOCK_SIZE];
    let index = |address: usize| (address - spaces.blocks.span().start) / BLOCK_SIZE;
    cycle.pins.iter().copied().chain(cycle.dormant.objects()).for_each(|pin| pinned[index(pin.address())] = true);
    let is_pinned = |block: Block| pinned[index(block.start())];
    let is_sparse = |&block: &Block| block.kind() == Kind::Old && live(block) <= fullest && !is_pinned(block);
    let mut sparse: Vec<Block> = spaces.blocks.all().filter(is_sparse).collect();
    sparse.sort_by_key(|&block| live(block));

    let mut rest = &mut sparse[..];
    while !rest.is_empty() {
        let (mut count, mut copied) = (0, 0);
        while count < rest.len() && copied < copy_budget {
            copied += live(rest[count]);
            count += 1;
        }
        let gain = count * BLOCK_SIZE - copied;
        if compaction == Compaction::IfWorthwhile && gain < spaces.blocks.used_bytes() / 8 {
            return;
        }
        let round;
        (round, rest) = rest.split_at_mut(count);
        // Objects that were neighbours stay so.
        round.sort_unstable();
        evacuate(spaces, cycle, round);
    }
}

fn evacuate(spaces: &mut Spaces, cycle: &mut Cycle, sources: &[Block]) {
    for &block in sources {
        block.set_kind(Kind::Evacuated);
        starts::for_each(block.range(), |object| {
            let size = object.size();
            while spaces.promotion.receive(object, size).is_none() {
                spaces.promotion = Destination::open(&mut spaces.blocks, Kind::Old);
            }
        });
    }

    let moved = |object: Object| if Kind::of(object.address()) == Kind::Evacuated { object.moved_to() } else { None };
    let repair = |slot: Slot| {
        if let Some(copy) = slot.mortal().and_then(moved) {
            slot.set(copy);
        }
    };
    update_roots(cycle.roots, |object| moved(object).unwrap_or(object));
    cycle.cleared.iter_mut().for_each(|reference| *reference = moved(*reference).unwrap_or(*reference));
    spaces.immortal.for_each_outgoing(repair);
    cards::for_each_outgoing(spaces.units.range(), repair);
    for block in spaces.blocks.all().filter(|block| matches!(block.kind(), Kind::Old | Kind::OldLarge)) {
        starts::for_each(block.range(), |object| object.for_each_slot(repair));
    }

    sources.iter().for_each(|&block| spaces.blocks.free(block));
    spaces.blocks.rewind();
}
