//! The virtual machine: classes, threads, exceptions and the interpreter.
