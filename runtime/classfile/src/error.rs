//! What can be wrong with a class file's structure.

pub type Result<T> = std::result::Result<T, FormatError>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FormatError {
    #[error("Truncated class file")]
    Truncated,
    #[error("Extra bytes at the end of class file")]
    TrailingBytes,
    #[error("Incompatible magic value {0}")]
    Magic(u32),
    #[error("Unsupported class file version {major}.{minor}")]
    Version { major: u16, minor: u16 },
    #[error("Unknown constant tag {0}")]
    ConstantTag(u8),
    #[error("Invalid constant pool index {index}: expected {expected}")]
    Constant { index: u16, expected: &'static str },
    #[error("Invalid descriptor")]
    Descriptor,
    #[error("Bad instruction {opcode:#04x} at offset {offset}")]
    Instruction { opcode: u8, offset: u32 },
}
