//! How the VM reports the references that lie outside the heap.

use crate::blocks::{Block, Blocks, Kind};
use crate::object::{Object, for_each_packed};
use crate::starts;
use crate::units::UNIT_SPACE;
use jaot_abi::address::HEAP;
use jaot_abi::object::REFERENCE_SHIFT;
use std::cell::Cell;
use std::ops::Range;

/// Reports every root. A collection calls it several times, and it must report the same roots each time.
pub type RootSource<'a> = dyn FnMut(&mut Roots) + 'a;

/// Receives the roots in one pass of a collection.
pub struct Roots<'a>(Pass<'a>);

enum Pass<'a> {
    Pin { pins: &'a mut Vec<Object>, guesses: &'a mut Vec<Guess>, units: &'a mut UnitRoots, span: Range<usize> },
    Update(&'a mut dyn FnMut(Object) -> Object),
}

/// The units that roots keep alive.
#[derive(Default)]
pub struct UnitRoots {
    pub addresses: Vec<usize>,
    pub all: bool,
}

/// An address in the heap that came from an ambiguous word.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Guess {
    address: usize,
    may_be_interior: bool,
}

impl Roots<'_> {
    /// False in the passes that ignore pins, in which stacks that only pin need not be walked.
    pub fn wants_pins(&self) -> bool {
        matches!(self.0, Pass::Pin { .. })
    }

    /// Keeps the unit alive that the address is in, if it is in one.
    #[inline]
    pub fn keep_unit(&mut self, address: usize) {
        if let Pass::Pin { units, .. } = &mut self.0
            && UNIT_SPACE.contains(&address)
        {
            units.addresses.push(address);
        }
    }

    pub fn keep_all_units(&mut self) {
        if let Pass::Pin { units, .. } = &mut self.0 {
            units.all = true;
        }
    }

    /// Keeps an object alive and in place. `object` is its exact address, or zero.
    #[inline]
    pub fn pin(&mut self, object: usize) {
        self.keep_unit(object);
        if let Pass::Pin { pins, span, .. } = &mut self.0
            && object >= HEAP.start
        {
            assert!(span.contains(&object) && Kind::of(object) > Kind::Tail, "the root {object:#x} is no object");
            // SAFETY: the caller of the collection vouches for its precise roots.
            pins.push(unsafe { Object::at(object) });
        }
    }

    /// Pins whatever the words may refer to: as addresses within an object, or as compressed references in either half.
    /// A half may also be the address of metadata in a unit.
    pub fn pin_ambiguous(&mut self, words: &[usize]) {
        let Pass::Pin { guesses, units, span, .. } = &mut self.0 else { return };
        for &word in words {
            let halves = [word as u32 as usize, word >> 32];
            let [low, high] = halves.map(|half| half << REFERENCE_SHIFT);
            units.addresses.extend([halves[0], halves[1], low, high].into_iter().filter(|it| UNIT_SPACE.contains(it)));
            for (address, may_be_interior) in [(word, true), (low, false), (high, false)] {
                if span.contains(&address) {
                    guesses.push(Guess { address, may_be_interior });
                }
            }
        }
    }

    /// Keeps the slot's object alive, and stores its new address if it moves. The slot may hold zero.
    #[inline]
    pub fn update(&mut self, slot: &Cell<usize>) {
        if let Pass::Update(relocate) = &mut self.0
            && slot.get() >= HEAP.start
        {
            // SAFETY: the caller of the collection vouches for its precise roots.
            slot.set(relocate(unsafe { Object::at(slot.get()) }).address());
        }
    }
}

/// The mortal objects that must not move, in rising order.
pub fn find_pins(source: &mut RootSource, blocks: &Blocks) -> (Vec<Object>, UnitRoots) {
    let (mut pins, mut guesses, mut units) = (Vec::new(), Vec::new(), UnitRoots::default());
    source(&mut Roots(Pass::Pin { pins: &mut pins, guesses: &mut guesses, units: &mut units, span: blocks.span() }));
    guesses.sort_unstable();
    for guesses in guesses.chunk_by(|a, b| Block::of(a.address) == Block::of(b.address)) {
        let block = Block::of(guesses[0].address).head();
        if block.kind() == Kind::Eden {
            index_eden(block);
        }
        pins.extend(guesses.iter().filter_map(|guess| {
            let object = match block.kind() {
                Kind::Free => return None,
                kind if kind.is_large() => block.large_object(),
                _ => starts::last_up_to(guess.address, block.start())?,
            };
            let inside = guess.may_be_interior && object.extent().contains(&guess.address);
            (inside || object.address() == guess.address).then_some(object)
        }));
    }
    pins.sort_unstable();
    pins.dedup();
    (pins, units)
}

/// Enters an eden block's objects in the bitmap of starts.
pub fn index_eden(block: Block) {
    assert_eq!(block.kind(), Kind::Eden);
    starts::clear(block.range());
    // SAFETY: eden is zeroed before use, and threads write their objects' headers before they stop.
    unsafe { for_each_packed(block.range(), starts::insert) };
}

/// Passes the mortal object of each movable root through `relocate`.
pub fn update_roots(source: &mut RootSource, mut relocate: impl FnMut(Object) -> Object) {
    source(&mut Roots(Pass::Update(&mut relocate)));
}
