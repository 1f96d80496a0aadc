//! The start of every class's metadata, which an object's header points to.

use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64};

pub const DISPLAY_DEPTH: usize = 8;

/// How the collector sizes and scans an object.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u8)]
pub enum Shape {
    #[default]
    Instance,
    ReferenceArray,
    PrimitiveArray,
    /// These three are instances of `java.lang.ref.Reference`. Their reference maps leave out `referent`.
    SoftReference,
    WeakReference,
    PhantomReference,
}

/// The value of [`ClassHead::state`] once the static initialiser has finished.
pub const INITIALIZED: u8 = 0;

/// Bits of [`ClassHead::flags`].
pub mod flag {
    pub const INTERFACE: u8 = 1;
    pub const PRIMITIVE: u8 = 2;
    pub const ARRAY: u8 = 4;
    pub const CLONEABLE: u8 = 8;
    /// Interfaces and abstract, array and primitive classes: `new` cannot make one.
    pub const ABSTRACT: u8 = 16;
    pub const HIDDEN: u8 = 32;
}

/// The virtual table lies below this structure: see [`vtable_offset`].
#[derive(Default)]
#[repr(C)]
pub struct ClassHead {
    pub shape: Shape,
    /// Arrays: log2 of the element size.
    pub element_shift: u8,
    pub state: AtomicU8,
    pub flags: u8,
    /// Instances: the aligned size in bytes. Arrays: the offset of element zero.
    pub base_size: u32,
    /// Bit `i` is set if there is a reference at offset `4 * i`.
    pub reference_bits: u64,
    /// The address of `far_reference_count` `u32` offsets: the references beyond the reach of `reference_bits`.
    pub far_references: u32,
    pub far_reference_count: u32,
    /// The interface table's address in the low half, and a mask in the high half. The [`InterfaceSlot`] to try first
    /// for a method is at `address + (Method::interface_hash & mask)`; if its key differs, ask the runtime.
    pub interface_table: AtomicU64,
    /// The primary supertypes by depth, with this class last if it is one; zero beyond.
    pub display: [u32; DISPLAY_DEPTH],
    /// Bit `h` is set if a secondary supertype has [`Self::secondary_hash`] `h`.
    pub secondary_bits: u64,
    /// The address of the secondary supertypes' `u32` addresses: one for each set bit in rising order, then those
    /// whose hash collided.
    pub secondaries: u32,
    /// This class's index in the displays of its subtypes. It is `DISPLAY_DEPTH` for a secondary type: an interface,
    /// an array of a secondary type, or a class too deep for the display.
    pub depth: u8,
    /// Below 64, and a function of the class's name alone.
    pub secondary_hash: u8,
    /// Arrays: the address of the component class.
    pub component: u32,
    /// The address of the class of arrays of this class, or zero until that is made.
    pub array_class: AtomicU32,
    /// The address (not compressed) of the immortal `java.lang.Class` object.
    pub mirror: AtomicU32,
}

/// Where, relative to its class, the [`crate::call::Entry`] of the virtual method with this index is.
pub const fn vtable_offset(index: u32) -> isize {
    -8 * (index as isize + 1)
}

/// One slot of an interface table. The runtime fills slots on first use, the entry before the key.
#[derive(Default)]
#[repr(C)]
pub struct InterfaceSlot {
    /// The address of the interface's method, or zero.
    pub key: AtomicU32,
    pub entry: AtomicU64,
}
