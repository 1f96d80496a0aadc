//! The entry point and the trampolines between compiled code and Rust.
