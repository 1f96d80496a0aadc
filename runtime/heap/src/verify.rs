//! Stress mode: frequent collections, and a check of the whole heap.
//!
//! The heap is sound if every object has a plausible class and no collector bits, every root and slot is null or the
//! start of an object, and the card of every slot that refers to a younger space says so.

use crate::blocks::Kind;
use crate::collection::{Cycle, Spaces};
use crate::object::Object;
use crate::roots::{index_eden, update_roots};
use crate::units::{UNIT_SPACE, unit_of};
use crate::{cards, starts};
use jaot_abi::address::{CARD_DIRTY, LATE_METADATA, METADATA};

/// Each allocation pays for verifying this much, which keeps a short interval usable with a large heap.
const VERIFIED_BYTES_PER_ALLOCATION: usize = 8 << 10;
const VERIFICATIONS_PER_MAJOR: usize = 8;

pub struct Stress {
    interval: usize,
    allocations: usize,
    credit: usize,
    verifications: usize,
}

/// What stress mode adds to a collection.
#[derive(Default)]
pub struct Checks {
    pub verify: bool,
    pub major: bool,
}

impl Stress {
    pub fn new(interval: u32) -> Option<Self> {
        (interval != 0).then_some(Self { interval: interval as usize, allocations: 0, credit: 0, verifications: 0 })
    }

    /// Counts an allocation, unless a collection has to come first.
    pub fn admit(&mut self) -> bool {
        let admitted = self.allocations < self.interval;
        self.allocations += usize::from(admitted);
        admitted
    }

    pub fn next_checks(&mut self, heap_bytes: usize) -> Checks {
        self.credit += std::mem::take(&mut self.allocations) * VERIFIED_BYTES_PER_ALLOCATION;
        if self.credit < heap_bytes {
            return Checks::default();
        }
        self.credit = 0;
        self.verifications += 1;
        Checks { verify: true, major: self.verifications.is_multiple_of(VERIFICATIONS_PER_MAJOR) }
    }
}

/// Panics at the first fault.
pub fn verify(spaces: &Spaces, cycle: &mut Cycle, when: &str) {
    let is_object = |address: usize| {
        if !spaces.blocks.span().contains(&address) {
            let fixed = [spaces.immortal.range(), spaces.units.range()];
            return fixed.iter().any(|space| space.contains(&address)) && starts::contains(address);
        }
        match Kind::of(address) {
            Kind::Free | Kind::Tail => false,
            kind if kind.is_large() => address.is_multiple_of(crate::blocks::BLOCK_SIZE),
            _ => starts::contains(address),
        }
    };
    let check_root = |root: Object| {
        assert!(is_object(root.address()), "{when} a collection, the root {:#x} is no object", root.address());
        root
    };
    let check_object = |object: Object| {
        let (address, class) = (object.address(), object.class_address());
        let is_permanent = METADATA.contains(&class) || (LATE_METADATA.start..UNIT_SPACE.start).contains(&class);
        let has_class = is_permanent || unit_of(class).is_some();
        assert!(has_class && !object.is_pinned_or_moved(), "{when} a collection, {address:#x} has a bad header");
        let holder = Kind::of(address);
        object.for_each_slot(|slot| {
            let target = slot.target();
            let fault = if target != 0 && !is_object(target) {
                "which is no object"
            } else if Kind::of(target).is_young() && !holder.is_young() && cards::state(slot) != CARD_DIRTY {
                "which is young, but its card is not dirty"
            } else if holder == Kind::Free && slot.may_die() && cards::state(slot) == 0 {
                "which is mortal, but its card is clean"
            } else {
                return;
            };
            let offset = slot.address() - address;
            panic!(
                "{when} a collection, {address:#x} (class {class:#x}) at offset {offset} holds {target:#x}, {fault}"
            );
        });
    };

    spaces.blocks.all().filter(|block| block.kind() == Kind::Eden).for_each(index_eden);
    cycle.pins.iter().copied().chain(cycle.dormant.objects()).for_each(|pin| _ = check_root(pin));
    update_roots(cycle.roots, check_root);
    starts::for_each(spaces.immortal.range(), check_object);
    starts::for_each(spaces.units.range(), check_object);
    for block in spaces.blocks.all() {
        match block.kind() {
            Kind::Free | Kind::Tail => {}
            kind if kind.is_large() => check_object(block.large_object()),
            _ => starts::for_each(block.range(), check_object),
        }
    }
}
