//! The names of things in a module, by which they are found again in the object file.
//!
//! LLVM appends a dot and a number to a name that is taken.

use jaot_abi::call::Helper;
use jaot_code::Target;
use jaot_ir::{Lowered, SymbolId};

const SYMBOL: &str = "symbol.";
const HELPER: &str = "helper.";

pub fn function(index: usize) -> String {
    format!("method.{index}")
}

pub fn symbol(id: SymbolId) -> String {
    format!("{SYMBOL}{}", id.index())
}

pub fn helper(helper: Helper) -> String {
    format!("{HELPER}{}", helper as u32)
}

/// What an undefined symbol stands for.
pub fn target(name: &str) -> Target {
    let number = |prefix| name.strip_prefix(prefix)?.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
    number(SYMBOL)
        .map(Target::Symbol)
        .or(number(HELPER).map(Target::Helper))
        .unwrap_or_else(|| Target::Library(name.into()))
}

/// Adds to a line of assembly the meaning of the symbol in it.
pub fn annotate(line: &str, function: &Lowered) -> String {
    match line.find(SYMBOL).or(line.find(HELPER)).map(|start| target(&line[start..])) {
        Some(Target::Symbol(index)) => format!("{line}\t# {}", function.symbols[index as usize].name),
        Some(Target::Helper(number)) => format!("{line}\t# {:?}", Helper::ALL[number as usize]),
        _ => line.into(),
    }
}
