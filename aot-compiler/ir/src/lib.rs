//! The SSA intermediate representation, its passes and its lowering. It knows neither LLVM nor the VM.
//!
//! A back end starts at [`Lowered`], which lists what it may rely on.

mod builder;
mod cfg;
mod function;
mod graph;
mod java;
mod knowledge;
mod lower;
mod lowered;
mod op;
pub mod passes;
mod ssa;
mod text;
mod verify;
mod world;

pub use builder::Builder;
pub use function::*;
pub use graph::*;
pub use java::*;
pub use knowledge::Knowledge;
pub use lower::lower;
pub use lowered::*;
pub use op::*;
pub use passes::{Budget, Template};
pub use text::SyntaxError;
pub use verify::{Malformed, verify};
pub use world::*;
