//! Class-file parser and bytecode decoder, with a small writer for generated classes.
//!
//! Everything borrows the class file's bytes. Parsing checks the structure only, and accessors return errors for
//! what they find malformed; the rules of well-formedness belong to the verifier.

pub mod access;
mod attribute;
mod class;
pub mod descriptor;
mod error;
pub mod instruction;
mod mutf8;
mod pool;
mod reader;
pub mod write;

pub use attribute::{Attribute, Attributes, BootstrapMethod, Code, ExceptionHandler, InnerClass, LocalVariable};
pub use class::{ClassFile, Member, NEWEST_VERSION, OLDEST_VERSION};
pub use descriptor::{Kind, MethodDescriptor};
pub use error::{FormatError, Result};
pub use instruction::{Instruction, Instructions};
pub use mutf8::Mutf8;
pub use pool::{Constant, ConstantPool, MemberRef, reference_kind};
pub use reader::Reader;
