//! The Java Native Interface.
//!
//! C code runs inside [`jaot_vm::Thread::blocking`], and each function of the table leaves that through [`Env::enter`].
//! As in HotSpot without `-Xcheck:jni`, what C code passes is taken on trust: that is the contract of every `unsafe`
//! block here that says "JNI". A `jmethodID` or `jfieldID` is the address of the member's metadata.

mod array;
mod bind;
mod call;
mod class;
mod env;
mod exception;
mod field;
mod invocation;
mod reference;
mod string;
mod table;

use std::ffi::{CStr, c_char};

pub use env::Env;
pub use invocation::{JAVA_VM, JavaVm};
use jaot_classfile::Mutf8;

/// The versions of JNI, oldest first.
pub const VERSIONS: [i32; 11] =
    [0x1_0001, 0x1_0002, 0x1_0004, 0x1_0006, 0x1_0008, 9 << 16, 10 << 16, 19 << 16, 20 << 16, 21 << 16, 24 << 16];

/// From now on, native methods are looked for in libraries.
pub fn enable() {
    jaot_vm::native::FOREIGN_CALL.get_or_init(|| bind::call);
}

/// A `jint` that reports success or failure.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Status(i32);

impl Status {
    const OK: Self = Self(0);
    const ERROR: Self = Self(-1);
    const DETACHED: Self = Self(-2);
    const BAD_VERSION: Self = Self(-3);
}

/// What a function returns when it throws.
impl Default for Status {
    fn default() -> Self {
        Self::ERROR
    }
}

/// A C string in modified UTF-8, or null.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Text(*const c_char);

impl Text {
    fn get(&self) -> Option<&Mutf8> {
        // SAFETY: JNI.
        (!self.0.is_null()).then(|| Mutf8::from_bytes(unsafe { CStr::from_ptr(self.0) }.to_bytes()))
    }

    fn or_empty(&self) -> &Mutf8 {
        self.get().unwrap_or(Mutf8::new(""))
    }
}

/// A place for a further result, or null if the caller does not want it.
#[repr(transparent)]
struct Out<T>(*mut T);

impl<T> Out<T> {
    fn set(&self, value: T) {
        if !self.0.is_null() {
            // SAFETY: JNI.
            unsafe { self.0.write(value) };
        }
    }
}

/// A copy of `items` and then a zero, for [`free`].
fn copy_out<T: Copy + Default>(items: &[T], is_copy: &Out<bool>) -> jaot_vm::Result<*mut T> {
    // SAFETY: the copy fills the new block, if there is one.
    unsafe {
        let copy = libc::malloc(size_of_val(items) + size_of::<T>()).cast::<T>();
        if copy.is_null() {
            return Err(jaot_vm::Throw::out_of_memory("C heap space"));
        }
        copy.copy_from_nonoverlapping(items.as_ptr(), items.len());
        copy.add(items.len()).write(T::default());
        is_copy.set(true);
        Ok(copy)
    }
}

fn free<T>(copy: *mut T) {
    // SAFETY: JNI gives back what `copy_out` returned, once.
    unsafe { libc::free(copy.cast()) };
}

/// The caller's buffer, which may be null if it is empty.
///
/// # Safety
/// It must have `length` elements.
unsafe fn buffer<'a, T>(start: *mut T, length: usize) -> &'a mut [T] {
    // SAFETY: the caller's contract.
    if length == 0 { &mut [] } else { unsafe { std::slice::from_raw_parts_mut(start, length) } }
}
