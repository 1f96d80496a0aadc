//! The SSA intermediate representation, its passes and its lowering. It knows neither LLVM nor the VM.
//!
//! A back end starts at [`Lowered`], which lists what it may rely on.

mod function;
mod java;
mod lowered;
mod op;

pub use function::*;
pub use java::*;
pub use lowered::*;
pub use op::*;
