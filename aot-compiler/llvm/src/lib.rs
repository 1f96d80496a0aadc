//! Turns lowered IR into machine code with LLVM.
//!
//! Functions are compiled in batches, since a module has a fixed cost. A function's code does not depend on its batch,
//! nor on any name: it has declarations of its own for its symbols, and only function passes run.

mod names;
mod pipeline;
mod split;
mod translate;
mod x86_64;

use inkwell::builder::BuilderError;
use inkwell::context::Context;
use inkwell::targets::FileType;
use jaot_code::{MachineCode, Symbol};
use jaot_ir::{Lowered, SymbolKind};

use crate::pipeline::Pipeline;

/// Each of these is a fault in jaot, not in the program.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the IR is not lowered: {0}")]
    NotLowered(String),
    #[error("LLVM: {0}")]
    Llvm(String),
    #[error("LLVM's output is not as expected: {0}")]
    Output(String),
}

impl From<BuilderError> for Error {
    fn from(error: BuilderError) -> Self {
        Self::Llvm(error.to_string())
    }
}

impl From<inkwell::values::InstructionValueError> for Error {
    fn from(error: inkwell::values::InstructionValueError) -> Self {
        Self::Llvm(error.to_string())
    }
}

impl From<inkwell::support::LLVMString> for Error {
    fn from(message: inkwell::support::LLVMString) -> Self {
        Self::Llvm(message.to_string_lossy().trim_end().into())
    }
}

type Result<T, E = Error> = std::result::Result<T, E>;

/// Changes whenever the same IR might compile to different code.
pub fn identity() -> String {
    format!("{} LLVM {:?}", env!("JAOT_BACK_END_SOURCES"), inkwell::support::get_llvm_version())
}

/// Compiles a batch on the calling thread. Any number of threads may do so at once.
pub fn compile(functions: &[&Lowered]) -> Result<Vec<MachineCode>> {
    let context = Context::create();
    let pipeline = Pipeline::new()?;
    let module = pipeline.optimized_module(&context, functions)?;
    split::split(&pipeline.emit(&module, FileType::Object)?, functions)
}

/// The list that a function's machine code refers to by index.
pub fn symbols(function: &Lowered) -> Vec<Symbol> {
    let convert = |symbol: &jaot_ir::Symbol| match symbol.kind {
        SymbolKind::Data => Symbol::Data(symbol.name.clone()),
        SymbolKind::Code => Symbol::Code(symbol.name.clone()),
        SymbolKind::External => Symbol::External(symbol.name.clone()),
    };
    function.symbols.iter().map(convert).collect()
}

/// A function's optimised LLVM IR.
pub fn llvm_ir(function: &Lowered) -> Result<String> {
    Ok(Pipeline::new()?.optimized_module(&Context::create(), &[function])?.to_string())
}

/// A function's assembly, without the tables that follow it.
pub fn assembly(function: &Lowered) -> Result<String> {
    let context = Context::create();
    let pipeline = Pipeline::new()?;
    let text = pipeline.emit(&pipeline.optimized_module(&context, &[function])?, FileType::Assembly)?;
    let text = String::from_utf8_lossy(&text);
    let lines = text.lines().take_while(|line| !line.starts_with(".Lfunc_end"));
    let lines = lines.filter(|line| !line.starts_with("\t.") && !line.starts_with(".Ltmp"));
    Ok(lines.map(|line| names::annotate(line, function) + "\n").collect())
}
