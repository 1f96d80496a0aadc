//! Class-file format checks and bytecode verification.
//!
//! The rules are those of chapter 4 of the JVM specification. Where HotSpot reads them in a way of its own, or where
//! it matters which classes get loaded, this crate follows HotSpot 25.

mod class_set;
mod code;
mod format;
mod hierarchy;
mod null_message;
mod rejection;

pub use class_set::{ClassSet, LoadError};
pub use code::verify;
pub use format::{FormatRules, check_format};
pub use hierarchy::{ClassFacts, Hierarchy};
pub use null_message::null_pointer_message;
pub use rejection::{Failure, Rejection};

/// The major class-file versions at which rules change.
mod version {
    pub const JAVA_1_4: u16 = 48;
    pub const JAVA_5: u16 = 49;
    pub const JAVA_6: u16 = 50;
    pub const JAVA_7: u16 = 51;
    pub const JAVA_8: u16 = 52;
    pub const JAVA_9: u16 = 53;
    pub const JAVA_11: u16 = 55;
    pub const JAVA_12: u16 = 56;
    pub const JAVA_16: u16 = 60;
    pub const JAVA_17: u16 = 61;
}

const OBJECT: &str = "java/lang/Object";
