//! The interpreter.
//!
//! A method's bytecode is translated on its first call to operations on registers, which are its local variables and
//! stack slots. Loads and constants become operands of the operation that uses them, and a store becomes the
//! destination of the one before it. An operation that names a constant resolves it when first run and rewrites itself.

mod body;
mod frame;
mod invoke;
mod op;
mod quicken;
mod roots;
mod run;
pub mod tally;
mod translate;

pub(crate) use body::Body;
pub(crate) use frame::{Frame, InterpreterStack};
pub use invoke::call;
pub(crate) use invoke::{basic_target, call_with, resume};
