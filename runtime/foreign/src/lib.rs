//! Calls between Java and C: JNI and the foreign function API. Nothing here runs until a program uses one of them.

mod jni;
mod library;
mod linker;

use jaot_vm::Object;
use jaot_vm::native::Library;

pub static LIBRARIES: &[Library] = &[library::NATIVES, linker::NATIVES];

/// The address of an array's first element.
fn elements(array: Object) -> usize {
    array.address() + array.class().head.base_size as usize
}
