//! The beans of `java.management` and `jdk.management`.

pub mod machine;
pub mod memory;
pub mod runtime;
pub mod threads;

use jaot_vm::Throw;

fn unsupported(what: &str) -> Throw {
    Throw::new("java/lang/UnsupportedOperationException", format_args!("{what} is not supported by jaot"))
}
