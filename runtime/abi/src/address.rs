//! The fixed address map. Code, metadata and immortal objects lie below 2 GiB, where instructions can name them.

use std::ops::Range;

/// Compiled Java code with its constants and frame table. The runtime's own code lies below it.
pub const CODE: Range<usize> = 0x0200_0000..0x1000_0000;

/// One byte for each card of the first 32 GiB: the card of `address` is at `CARDS.start + (address >> CARD_SHIFT)`.
pub const CARDS: Range<usize> = 0x1000_0000..0x1400_0000;
pub const CARD_SHIFT: u32 = 9;
/// What a reference store writes to the card of the slot (not of the object's header). Clean cards are zero.
pub const CARD_DIRTY: u8 = 1;

/// Objects that never move or die. An executable maps its image heap at the start.
pub const IMMORTAL: Range<usize> = 0x1400_0000..0x3800_0000;

/// Class metadata made at build time, and all metadata of a VM that has no image.
pub const METADATA: Range<usize> = 0x3800_0000..0x7800_0000;

/// Class metadata that an executable makes at run time. The kernel may put the `brk` heap anywhere in the gigabyte
/// after the executable's last segment, so nothing is fixed in between.
pub const LATE_METADATA: Range<usize> = 0xC000_0000..0x1_0000_0000;

/// The collected heap.
pub const HEAP: Range<usize> = 0x1_0000_0000..0x8_0000_0000;

pub const PAGE_SIZE: usize = 4096;
