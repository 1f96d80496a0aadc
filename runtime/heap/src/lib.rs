//! The Java heap and its generational, moving collector. It knows object layouts, but nothing of threads or frames.
//!
//! Addresses are plain `usize`s and null is zero. The address ranges are fixed, so a process has one [`Heap`] at a
//! time, and the free functions need it to exist. `docs/collector.md` explains the algorithms.

mod blocks;
mod cards;
mod collection;
mod dormant;
mod heap;
mod immortal;
mod major;
mod minor;
mod nursery;
mod object;
mod os;
mod policy;
mod roots;
mod snapshot;
mod starts;
mod tables;
mod units;
mod verify;

pub use cards::{mark_card, mark_cards};
pub use dormant::{COLLECTIONS_TO_TENURE, DormantStacks, PinSet};
pub use heap::{Config, Heap, Outcome, Request, Usage};
pub use immortal::ImageHeap;
pub use object::{for_each_reference, object_size};
pub use roots::Roots;
pub use units::{UNIT_SPACE, unit_of};
