//! Turns lowered IR into machine code with LLVM.
