//! The few instructions and ELF constants that are specific to x86-64.

use jaot_abi::call::Entry;
use object::{Architecture, elf};

use crate::RelocationKind;

pub const ARCHITECTURE: Architecture = Architecture::X86_64;

/// `int3`, which fills the gaps between functions.
pub const TRAP: u8 = 0xcc;
pub const STUB_ALIGNMENT: usize = 16;

/// `jmp` with a 32-bit displacement, which counts from the end of the instruction.
pub const JUMP: [u8; 5] = [0xe9, 0, 0, 0, 0];
pub const JUMP_DISPLACEMENT_OFFSET: usize = 1;
pub const JUMP_ADDEND: i64 = -4;

/// `mov r10d, number`
pub fn load_helper_number(number: u32) -> Vec<u8> {
    [&[0x41, 0xba], &number.to_le_bytes()[..]].concat()
}

/// `movabs r10, entry`
pub fn load_entry(entry: Entry) -> Vec<u8> {
    [&[0x49, 0xba], &entry.0.to_le_bytes()[..]].concat()
}

/// The type of a relocation against a function, which may be in a shared library.
pub fn elf_relocation_type(kind: RelocationKind) -> elf::RelocationType {
    match kind {
        RelocationKind::Absolute32 => elf::R_X86_64_32,
        RelocationKind::Absolute64 => elf::R_X86_64_64,
        RelocationKind::Relative32 => elf::R_X86_64_PLT32,
    }
}
