//! The card table: which parts of old and immortal objects may refer to younger ones.

use crate::object::{Object, Slot};
use crate::starts::{self, cards_of};
use crate::tables::{CARD_BYTES, CARD_WORDS};
use jaot_abi::address::{CARD_DIRTY, CARD_SHIFT};
use std::ops::Range;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// An immortal card that refers to old objects but not to young ones. Minor collections skip it.
pub const CARD_OUTGOING: u8 = 2;

/// The write barrier: call it with the slot's address after storing a reference.
#[inline(always)]
pub fn mark_card(slot: usize) {
    // SAFETY: the card is in bounds and mapped while the heap exists, and running threads only store to it.
    unsafe { AtomicU8::from_ptr(CARD_BYTES.pointer(slot >> CARD_SHIFT)) }.store(CARD_DIRTY, Relaxed);
}

/// The write barrier for a range of slot addresses.
#[inline]
pub fn mark_cards(slots: Range<usize>) {
    if !slots.is_empty() {
        cards_of(slots).for_each(|card| mark_card(card << CARD_SHIFT));
    }
}

pub fn state(slot: Slot) -> u8 {
    CARD_BYTES.get(slot.address() >> CARD_SHIFT)
}

/// Notes that an immortal slot refers to a mortal object.
pub fn mark_outgoing(slot: Slot) {
    if state(slot) == 0 {
        CARD_BYTES.set(slot.address() >> CARD_SHIFT, CARD_OUTGOING);
    }
}

/// Visits at least the slots that refer to objects that may die, in a range whose own objects never move.
pub fn for_each_outgoing(range: Range<usize>, mut visit: impl FnMut(Slot)) {
    let mut scan = CardScan::new(range, CARD_DIRTY | CARD_OUTGOING);
    while let Some(run) = scan.next_run() {
        scan.for_each_slot(run, &mut visit);
    }
}

pub fn clear(range: Range<usize>) {
    CARD_BYTES.fill(cards_of(range), 0);
}

/// Whether a range that is aligned to eight cards has a marked one.
#[inline(always)]
pub fn any_marked(range: Range<usize>) -> bool {
    let cards = cards_of(range);
    (cards.start / 8..cards.end / 8).fold(0, |marks, word| marks | CARD_WORDS.get(word)) != 0
}

/// Finds the slots under marked cards in a stretch of memory, in rising order.
pub struct CardScan {
    cards: Range<usize>,
    states: u8,
    /// The last object that starts below `searched`. It saves searching back through a long array again.
    previous: Option<Object>,
    searched: usize,
}

impl CardScan {
    /// Selects the cards that have one of the bits of `states`. No object crosses `range.start`.
    pub fn new(range: Range<usize>, states: u8) -> Self {
        Self { searched: range.start, cards: cards_of(range), states, previous: None }
    }

    /// The addresses under the next few adjacent marked cards.
    #[inline]
    pub fn next_run(&mut self) -> Option<Range<usize>> {
        const LONGEST_RUN: usize = 8;
        let selected = u64::from_ne_bytes([self.states; 8]);
        let mut first = self.cards.start;
        while first < self.cards.end {
            let marks = (CARD_WORDS.get(first / 8).to_le() & selected) >> (first % 8 * 8);
            if marks != 0 {
                first += marks.trailing_zeros() as usize / 8;
                break;
            }
            first = (first | 7) + 1;
        }
        if first >= self.cards.end {
            return None;
        }
        let limit = self.cards.end.min(first + LONGEST_RUN);
        let end = (first + 1..limit).find(|&card| CARD_BYTES.get(card) & self.states == 0).unwrap_or(limit);
        self.cards.start = end;
        Some(first << CARD_SHIFT..end << CARD_SHIFT)
    }

    /// Visits the slots in the latest run, and the other slots of the instances that overlap it.
    #[inline(always)]
    pub fn for_each_slot(&mut self, run: Range<usize>, mut visit: impl FnMut(Slot)) {
        if run.start > self.searched {
            self.previous = starts::last_up_to(run.start - 1, self.searched).or(self.previous);
            self.searched = run.start;
        }
        if let Some(object) = self.previous.filter(|object| object.extent().end > run.start) {
            object.for_each_slot_near(run.clone(), &mut visit);
        }
        starts::for_each(run.clone(), |object| object.for_each_slot_near(run.clone(), &mut visit));
    }
}
