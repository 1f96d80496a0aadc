//! What is specific to x86-64 and Linux.

use std::ffi::CStr;

use inkwell::targets::{InitializationConfig, Target};
use jaot_code::RelocationKind;
use object::elf;

pub const TRIPLE: &str = "x86_64-unknown-linux-gnu";
pub const CPU: &str = "x86-64-v3";

pub const OPTIONS: [&CStr; 2] = [
    // Arguments that are pushed around a call would make the frame's size differ from site to site.
    c"-no-x86-call-frame-opt",
    c"-x86-asm-syntax=intel",
];

/// Addresses relative to `gs`.
pub const THREAD_ADDRESS_SPACE: u16 = 256;
pub const STACK_POINTER: &str = "rsp";
pub const DWARF_STACK_POINTER: gimli::Register = gimli::X86_64::RSP;
pub const SPIN_HINT: &str = "llvm.x86.sse2.pause";
pub const WORD_SIZE: i64 = 8;

pub fn initialize() {
    let config = InitializationConfig { asm_parser: false, disassembler: false, ..InitializationConfig::default() };
    Target::initialize_x86(&config);
}

pub fn relocation_kind(elf_type: elf::RelocationType) -> Option<RelocationKind> {
    match elf_type {
        elf::R_X86_64_32 | elf::R_X86_64_32S => Some(RelocationKind::Absolute32),
        elf::R_X86_64_64 => Some(RelocationKind::Absolute64),
        elf::R_X86_64_PC32 | elf::R_X86_64_PLT32 => Some(RelocationKind::Relative32),
        _ => None,
    }
}
