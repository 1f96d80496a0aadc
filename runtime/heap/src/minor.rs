//! The minor collection: copies live young objects, depth first, and leaves pinned and large ones in place.

use crate::blocks::{BLOCK_SIZE, Block, Blocks, Destination, Kind};
use crate::cards::{self, CardScan, mark_card};
use crate::collection::{Cycle, Spaces};
use crate::object::{Object, Slot};
use crate::roots::update_roots;
use crate::{os, starts};
use jaot_abi::address::{CARD_DIRTY, HEAP};
use jaot_abi::class::Shape;
use std::mem::take;
use std::ops::Range;

/// Slots from cards and large arrays wait until there are this many, so that their prefetches overlap.
const BATCH: usize = 64;
const ARRAY_CHUNK_BYTES: usize = 1024;

/// The bytes that a minor collection copied.
#[derive(Clone, Copy, Default)]
pub struct Survival {
    /// From eden to survivor blocks.
    pub aged: usize,
    /// From survivor blocks to old ones.
    pub tenured: usize,
}

/// Objects that survive for the first time stay young, up to `survivor_budget` bytes. With a budget of zero, no young
/// object remains.
pub fn collect(spaces: &mut Spaces, cycle: &mut Cycle, survivor_budget: usize) -> Survival {
    let condemned = take(&mut spaces.nursery.blocks);
    let remembered: Vec<Block> = spaces.blocks.all().filter(|&block| may_refer_to_young(block)).collect();
    let pins: Vec<Object> = cycle.pins.iter().copied().filter(|pin| Kind::of(pin.address()).is_young()).collect();
    let mut copier = Copier {
        blocks: &mut spaces.blocks,
        young: Vec::with_capacity(condemned.len()),
        old: spaces.promotion,
        survivors: Destination::default(),
        aging: survivor_budget > 0,
        survivor_budget,
        slots: Vec::with_capacity(4 * BATCH),
        large: Vec::new(),
        references: Vec::new(),
        survival: Survival::default(),
    };

    pins.iter().for_each(|&pin| copier.pin(pin));
    update_roots(cycle.roots, |object| copier.forward(object));
    cycle.cleared.iter_mut().for_each(|reference| *reference = copier.forward(*reference));
    copier.drain();
    copier.scan_cards(spaces.immortal.range());
    copier.scan_cards(spaces.units.range());
    remembered.into_iter().for_each(|block| copier.scan_cards(block.run()));
    copier.finish_tracing();
    copier.clear_dead_referents(&mut cycle.cleared);
    copier.keep_pinned_blocks(&pins);
    copier.free(condemned);

    spaces.promotion = copier.old;
    spaces.nursery.blocks = copier.young;
    copier.survival
}

#[inline]
fn may_refer_to_young(block: Block) -> bool {
    match block.kind() {
        Kind::Old => cards::any_marked(block.range()),
        Kind::OldLarge => block.large_object().shape() != Shape::PrimitiveArray && cards::any_marked(block.run()),
        _ => false,
    }
}

struct Copier<'a> {
    blocks: &'a mut Blocks,
    /// The blocks that are young after this collection.
    young: Vec<Block>,
    old: Destination,
    survivors: Destination,
    aging: bool,
    survivor_budget: usize,
    /// Slots that referred to young objects when they were pushed.
    slots: Vec<Slot>,
    /// Live large objects that are not scanned yet.
    large: Vec<Object>,
    /// Live weak and phantom references with young referents.
    references: Vec<Object>,
    survival: Survival,
}

impl Copier<'_> {
    fn pin(&mut self, object: Object) {
        if Kind::of(object.address()).is_nursery() {
            object.set_pinned(true);
            self.scan(object);
        } else {
            self.forward(object);
        }
    }

    #[inline(always)]
    fn push(&mut self, slot: Slot) {
        let target = slot.target();
        if Kind::of(target).is_young() {
            os::prefetch(target);
            self.slots.push(slot);
        }
    }

    #[inline(always)]
    fn scan(&mut self, object: Object) {
        if let Some(referent) = object.for_each_strong_slot(|slot| self.push(slot)) {
            self.discover(object, referent);
        }
    }

    #[cold]
    fn discover(&mut self, reference: Object, referent: Slot) {
        if reference.shape() == Shape::SoftReference {
            self.push(referent);
        } else if Kind::of(referent.target()).is_young() {
            self.references.push(reference);
        }
    }

    /// Keeps an object alive and returns its place.
    #[inline(always)]
    fn forward(&mut self, object: Object) -> Object {
        let kind = Kind::of(object.address());
        if !kind.is_nursery() {
            if matches!(kind, Kind::NewLarge | Kind::SurvivorLarge) {
                self.keep_large(object, kind);
            }
            return object;
        }
        if object.is_pinned_or_moved() {
            return object.moved_to().unwrap_or(object);
        }
        let size = object.size();
        let destination = if kind == Kind::Survivor {
            self.survival.tenured += size;
            &mut self.old
        } else if self.survivor_budget > 0 {
            &mut self.survivors
        } else {
            &mut self.old
        };
        let copy = match destination.receive(object, size) {
            Some(copy) => copy,
            None => self.copy_to_new_block(object, kind),
        };
        self.scan(copy);
        copy
    }

    #[cold]
    fn copy_to_new_block(&mut self, object: Object, kind: Kind) -> Object {
        let size = object.size();
        if kind == Kind::Eden && self.survival.aged < self.survivor_budget {
            self.survivors = Destination::open(self.blocks, Kind::Copied);
            self.young.push(self.survivors.block());
            self.survival.aged += BLOCK_SIZE;
            return self.survivors.receive(object, size).expect("a small object fits in a block");
        }
        if kind == Kind::Eden {
            self.survivor_budget = 0;
        }
        self.old.receive(object, size).unwrap_or_else(|| {
            self.old = Destination::open(self.blocks, Kind::Old);
            self.old.receive(object, size).expect("a small object fits in a block")
        })
    }

    #[cold]
    fn keep_large(&mut self, object: Object, kind: Kind) {
        let block = Block::of(object.address());
        if kind == Kind::NewLarge && self.aging {
            block.set_kind(Kind::KeptLarge);
            self.young.push(block);
        } else {
            block.set_kind(Kind::OldLarge);
            // Scanning cards must find this object and no earlier tenant of its blocks.
            let scanned = if object.shape() == Shape::PrimitiveArray { block.range() } else { block.run() };
            cards::clear(scanned.clone());
            starts::clear(scanned);
            starts::insert(object);
        }
        self.large.push(object);
    }

    /// Stores a reference, and keeps the slot's card dirty for as long as the target may be young.
    #[inline(always)]
    fn store(slot: Slot, object: Object) {
        slot.set(object);
        if Kind::of(object.address()).is_young() {
            mark_card(slot.address());
        }
    }

    #[inline(never)]
    fn drain(&mut self) {
        // The oldest prefetch is the likeliest to have arrived, and array elements keep their order.
        self.slots.reverse();
        while let Some(slot) = self.slots.pop() {
            // SAFETY: the slot was pushed with a reference to an object, and is only ever changed to its copy.
            let object = self.forward(unsafe { Object::at(slot.target()) });
            Self::store(slot, object);
        }
    }

    fn scan_cards(&mut self, range: Range<usize>) {
        let immortal = range.start < HEAP.start;
        let mut scan = CardScan::new(range, CARD_DIRTY);
        while let Some(run) = scan.next_run() {
            cards::clear(run.clone());
            if immortal {
                scan.for_each_slot(run, |slot| {
                    if slot.may_die() {
                        cards::mark_outgoing(slot);
                        self.push(slot);
                    }
                });
            } else {
                scan.for_each_slot(run, |slot| self.push(slot));
            }
            if self.slots.len() >= BATCH {
                self.drain();
            }
        }
    }

    fn finish_tracing(&mut self) {
        self.drain();
        while let Some(object) = self.large.pop() {
            if object.shape() == Shape::ReferenceArray {
                for start in object.extent().step_by(ARRAY_CHUNK_BYTES) {
                    object.for_each_slot_near(start..start + ARRAY_CHUNK_BYTES, |slot| self.push(slot));
                    self.drain();
                }
            } else {
                self.scan(object);
                self.drain();
            }
        }
    }

    fn clear_dead_referents(&mut self, cleared: &mut Vec<Object>) {
        for reference in take(&mut self.references) {
            let slot = reference.referent();
            let Some(referent) = slot.mortal() else { continue };
            let alive = match Kind::of(referent.address()) {
                Kind::Eden | Kind::Survivor => referent.is_pinned_or_moved(),
                Kind::NewLarge | Kind::SurvivorLarge => false,
                _ => true,
            };
            if alive {
                Self::store(slot, referent.moved_to().unwrap_or(referent));
            } else {
                slot.clear();
                cleared.push(reference);
            }
        }
    }

    /// A block with pins ages as a whole, and from now on holds only those objects.
    fn keep_pinned_blocks(&mut self, pins: &[Object]) {
        for pins in pins.chunk_by(|a, b| Block::of(a.address()) == Block::of(b.address())) {
            let block = Block::of(pins[0].address());
            match block.kind() {
                Kind::Eden if self.aging => {
                    block.set_kind(Kind::Copied);
                    self.young.push(block);
                }
                Kind::Eden | Kind::Survivor => block.set_kind(Kind::Old),
                _ => continue,
            }
            starts::clear(block.range());
            for &pin in pins {
                pin.set_pinned(false);
                starts::insert(pin);
            }
        }
    }

    fn free(&mut self, condemned: Vec<Block>) {
        for block in condemned {
            if matches!(block.kind(), Kind::Eden | Kind::Survivor | Kind::NewLarge | Kind::SurvivorLarge) {
                self.blocks.free(block);
            }
        }
        for &block in &self.young {
            block.set_kind(if block.kind() == Kind::Copied { Kind::Survivor } else { Kind::SurvivorLarge });
        }
        self.blocks.rewind();
    }
}
