//! Class metadata: what loading makes and an image keeps.

mod class;
mod field;
mod method;
mod module;

pub use class::{Class, Origin, State};
pub(crate) use class::{StaticLayout, address_identity};
pub use field::Field;
pub use method::Method;
pub use module::{Module, Package};

/// What the VM knows of a member beyond its access flags. Annotations count only in the JDK's own classes.
pub mod traits {
    /// Added by a patch, and hidden from reflection.
    pub const INJECTED: u8 = 1;
    /// Methods: left out of stack traces.
    pub const HIDDEN: u8 = 2;
    pub const CALLER_SENSITIVE: u8 = 4;
    pub const FORCE_INLINE: u8 = 8;
    pub const DONT_INLINE: u8 = 16;
    /// Fields: `@Stable`.
    pub const STABLE: u8 = 32;
    /// Fields: start-up assigns it again, so it is no constant even if it is final or stable.
    pub const REASSIGNED: u8 = 64;
    /// Methods: `@IntrinsicCandidate`. The interpreter runs a native in its place if there is one.
    pub const INTRINSIC: u8 = 128;
}
