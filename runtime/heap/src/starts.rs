//! The bitmap of object starts. It leads from a card or an interior pointer to objects, and a major collection uses it
//! as its mark bits, so that dead objects vanish from it. Eden is entered only on demand.

use crate::object::Object;
use crate::tables::START_BITS;
use jaot_abi::address::CARD_SHIFT;
use jaot_abi::object::ALIGNMENT;
use std::ops::Range;

const _: () = assert!(1 << CARD_SHIFT == u64::BITS as usize * ALIGNMENT);

#[inline(always)]
fn bit(address: usize) -> u64 {
    1 << (address / ALIGNMENT % 64)
}

#[inline(always)]
fn object_at(card: usize, position: u32) -> Object {
    // SAFETY: callers pass a set bit, and only objects are inserted.
    unsafe { Object::at((card << CARD_SHIFT) + position as usize * ALIGNMENT) }
}

/// The indices of the cards that overlap a range.
#[inline(always)]
pub fn cards_of(range: Range<usize>) -> Range<usize> {
    range.start >> CARD_SHIFT..range.end.div_ceil(1 << CARD_SHIFT)
}

#[inline(always)]
pub fn contains(address: usize) -> bool {
    START_BITS.get(address >> CARD_SHIFT) & bit(address) != 0
}

#[inline(always)]
pub fn insert(object: Object) {
    let card = object.address() >> CARD_SHIFT;
    START_BITS.set(card, START_BITS.get(card) | bit(object.address()));
}

pub fn clear(range: Range<usize>) {
    START_BITS.fill(cards_of(range), 0);
}

/// Visits the objects that start in the cards that overlap a range.
#[inline(always)]
pub fn for_each(range: Range<usize>, mut visit: impl FnMut(Object)) {
    for card in cards_of(range) {
        let mut bits = START_BITS.get(card);
        while bits != 0 {
            visit(object_at(card, bits.trailing_zeros()));
            bits &= bits - 1;
        }
    }
}

/// The last object that starts at or before `address`, looking no further back than the card of `floor`.
#[inline]
pub fn last_up_to(address: usize, floor: usize) -> Option<Object> {
    let mut card = address >> CARD_SHIFT;
    let mut bits = START_BITS.get(card) & (bit(address) | (bit(address) - 1));
    while bits == 0 {
        if card <= floor >> CARD_SHIFT {
            return None;
        }
        card -= 1;
        bits = START_BITS.get(card);
    }
    Some(object_at(card, bits.ilog2()))
}
