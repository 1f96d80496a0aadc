//! Other processes.

pub mod handle;
pub mod spawn;
