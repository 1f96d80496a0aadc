//! The `jaot` command.

fn main() {}
