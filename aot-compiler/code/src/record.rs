//! One method's machine code, before it has an address.

use serde::{Deserialize, Serialize};

/// Code names symbols by their index in the method's list, so methods that differ only in names share one record.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MachineCode {
    /// The instructions, then their constants and jump tables.
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    pub instructions_size: u32,
    pub alignment: u32,
    pub relocations: Vec<Relocation>,
    pub sites: Vec<Site>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Symbol {
    /// Metadata or an immortal object.
    Data(String),
    /// The code of a method, whose metadata is the data symbol of the same name.
    Code(String),
    /// A C function of the runtime.
    External(String),
}

impl Symbol {
    pub fn name(&self) -> &str {
        let (Self::Data(name) | Self::Code(name) | Self::External(name)) = self;
        name
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Relocation {
    pub offset: u32,
    pub kind: RelocationKind,
    pub target: Target,
    pub addend: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RelocationKind {
    Absolute32,
    Absolute64,
    /// Relative to the relocation's own address.
    Relative32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Target {
    /// The start of [`MachineCode::bytes`].
    Own,
    Symbol(u32),
    /// A stub that enters the VM with this helper's number.
    Helper(u32),
    /// A function of the C library that the back end chose to call, such as `memmove`.
    Library(String),
}

/// A call that may collect or throw. Offsets count from the start of the code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Site {
    pub return_offset: u32,
    pub frame_size: u32,
    pub saved_registers: u8,
    pub handler_offset: Option<u32>,
    /// The symbol and the bytecode index of each active method, innermost first.
    pub positions: Vec<(u32, u16)>,
    /// The result of [`jaot_frames::encode_values`].
    #[serde(with = "serde_bytes")]
    pub values: Vec<u8>,
}
