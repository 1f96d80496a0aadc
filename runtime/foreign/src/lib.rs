//! Calls between Java and C: JNI and the foreign function API. Nothing here runs until a program uses one of them.

mod jni;
mod library;
mod linker;

use jaot_vm::native::Library;

pub static LIBRARIES: &[Library] = &[library::NATIVES, linker::NATIVES];

/// One item for each argument of a call. Most calls need no allocation.
type Arguments<T> = smallvec::SmallVec<[T; 8]>;
