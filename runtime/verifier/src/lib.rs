//! Class-file format checks and bytecode verification.
