//! The table that describes compiled frames, keyed by return address.
//!
//! For each call that may collect or throw, it gives the frame's layout, the live references, the landing pad and the
//! bytecode positions. The collector, the unwinder and stack traces all walk frames with it.
//!
//! The table holds no address of its own, so it can be placed anywhere that is aligned to four bytes:
//!
//! ```text
//! header    first code address, number of buckets, number of sites     3 × u32
//! buckets   for each 256 bytes of code, the index of its first site    (buckets + 1) × u32
//! records   for each site, the offset of its record in `data`          sites × u32
//! low       for each site, the low byte of its offset in the code      sites × u8
//! data      records and inlining scopes, each stored once              variable-length numbers
//! ```

mod encoding;
mod read;
mod write;
mod x86_64;

pub use read::{FrameTable, ScopeState, Site};
pub use write::{Location, Operand, Scope, SiteDescription, TableWriter, encode_values};
pub use x86_64::{FrameLayout, Register, Registers};

/// A bytecode instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    /// The address of the method's metadata.
    pub method: u32,
    pub offset: u16,
}

const BUCKET_SHIFT: u32 = 8;
const HEADER_WORDS: usize = 3;
