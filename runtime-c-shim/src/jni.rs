//! The Rust side of `jni_calls.c`, whose functions all end in the runtime's `jaot_jni_call`.

use std::ffi::c_void;

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub enum Dispatch {
    Virtual,
    Nonvirtual,
    Static,
    Construct,
}

/// Takes the next `jvalue`, given the first letter of its descriptor. Bits beyond that type's size mean nothing.
pub type Reader = unsafe extern "C" fn(source: *mut c_void, letter: u8) -> u64;

// Each is a run of the JNI function table.
unsafe extern "C" {
    #[link_name = "jaot_jni_virtual_calls"]
    pub safe static VIRTUAL_CALLS: [usize; 30];
    #[link_name = "jaot_jni_nonvirtual_calls"]
    pub safe static NONVIRTUAL_CALLS: [usize; 30];
    #[link_name = "jaot_jni_static_calls"]
    pub safe static STATIC_CALLS: [usize; 30];
    #[link_name = "jaot_jni_constructions"]
    pub safe static CONSTRUCTIONS: [usize; 3];
}
