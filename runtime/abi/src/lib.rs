//! The memory layouts and calls that compiled code, the collector and the VM agree on.
//!
//! Everything here is plain data, so that it means the same in the builder and in the executable.

pub mod address;
pub mod call;
pub mod class;
pub mod object;
pub mod thread;
