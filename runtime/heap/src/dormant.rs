//! Stacks that have stopped running. Once all that a stack pins is old, minor collections can ignore it, and major
//! ones need only the list.

use crate::blocks::{Blocks, Kind};
use crate::object::Object;
use crate::roots::{RootSource, UnitRoots, find_pins};
use crate::starts;
use jaot_abi::address::HEAP;
use jaot_abi::object::REFERENCE_SHIFT;

/// How many collections it takes until a pinned object is old.
pub const COLLECTIONS_TO_TENURE: u8 = 2;

/// Old objects that stay alive and in place for as long as their owner is reachable.
pub struct PinSet {
    /// One of the objects, or `None` if they stay in any case.
    owner: Option<Object>,
    compressed: Box<[u32]>,
    /// Addresses in the units that stay alive with them.
    pub(crate) units: Box<[usize]>,
}

impl PinSet {
    /// `None` if one of the objects is still young.
    pub(crate) fn find(source: &mut RootSource, blocks: &Blocks, owner: usize) -> Option<Self> {
        let (pins, UnitRoots { addresses: mut units, .. }) = find_pins(source, blocks);
        units.dedup();
        let owner = pins.iter().copied().find(|pin| owner >= HEAP.start && pin.address() == owner);
        let compressed = pins.iter().map(|pin| (pin.address() >> REFERENCE_SHIFT) as u32);
        pins.iter().all(|pin| !Kind::of(pin.address()).is_young()).then(|| Self {
            owner,
            compressed: compressed.collect(),
            units: units.into(),
        })
    }

    pub(crate) fn objects(&self) -> impl Iterator<Item = Object> {
        // SAFETY: the objects have been kept alive and in place since the set was made.
        self.compressed.iter().map(|&word| unsafe { Object::at((word as usize) << REFERENCE_SHIFT) })
    }
}

/// The pin sets of all dormant stacks, by numbers that the VM chooses.
#[derive(Default)]
pub struct DormantStacks {
    sets: Vec<Option<PinSet>>,
    unreachable: Vec<usize>,
}

impl DormantStacks {
    pub const fn new() -> Self {
        Self { sets: Vec::new(), unreachable: Vec::new() }
    }

    pub fn insert(&mut self, number: usize, set: PinSet) {
        if number >= self.sets.len() {
            self.sets.resize_with(number + 1, || None);
        }
        self.sets[number] = Some(set);
    }

    pub fn remove(&mut self, number: usize) {
        self.sets.get_mut(number).and_then(Option::take);
    }

    /// The stacks that collections have removed because their owners died.
    pub fn take_unreachable(&mut self) -> Vec<usize> {
        std::mem::take(&mut self.unreachable)
    }

    pub(crate) fn objects(&self) -> impl Iterator<Item = Object> {
        self.sets.iter().flatten().flat_map(PinSet::objects)
    }

    /// Passes on the set of each stack whose owner is marked, until that marks no more owners, and removes the
    /// other stacks. `mark` must mark all that the set leads to.
    pub(crate) fn trace(&mut self, mut mark: impl FnMut(&PinSet)) {
        let mut unmarked: Vec<usize> = (0..self.sets.len()).collect();
        loop {
            let before = unmarked.len();
            unmarked.retain(|&number| {
                let Some(set) = &self.sets[number] else { return false };
                let is_live = set.owner.is_none_or(|owner| starts::contains(owner.address()));
                if is_live {
                    mark(set);
                }
                !is_live
            });
            if unmarked.len() == before {
                break;
            }
            // A chain of stacks, each holding the next one's owner, then takes two rounds in either direction.
            unmarked.reverse();
        }
        unmarked.iter().for_each(|&number| self.remove(number));
        self.unreachable.append(&mut unmarked);
    }
}
