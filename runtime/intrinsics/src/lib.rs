//! Leaf routines that compiled code calls in place of JDK methods.
//!
//! None collects, blocks or throws. The caller has checked every range, and passes the address of its first element.

mod bignum;
mod codecs;
mod math;
mod text;

pub use bignum::*;
pub use codecs::*;
pub use math::*;
pub use text::*;

/// Exports functions to compiled code, which runs only on x86-64-v3, so that their loops may use its vectors.
macro_rules! routines {
    ($($(#[$doc:meta])* fn $name:ident($($parameter:ident: $type:ty),* $(,)?) $(-> $result:ty)? $body:block)*) => {$(
        $(#[$doc])*
        ///
        /// # Safety
        /// Each address must be that of as many elements as the counts say, and what is written must overlap nothing.
        #[unsafe(no_mangle)]
        #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,bmi1,bmi2"))]
        pub unsafe extern "C" fn $name($($parameter: $type),*) $(-> $result)? $body
    )*};
}
pub(crate) use routines;

/// The address of elements of a Java array. Other threads may write them meanwhile, which spoils only the values.
#[repr(transparent)]
pub struct Elements<T>(*mut T);

impl<T> From<&mut [T]> for Elements<T> {
    fn from(elements: &mut [T]) -> Self {
        Self(elements.as_mut_ptr())
    }
}

impl<T> Elements<T> {
    /// Only the routines call this, with the counts that their callers vouch for.
    #[inline(always)]
    fn read<'a>(&self, count: u32) -> &'a [T] {
        // SAFETY: the routines' contract.
        unsafe { std::slice::from_raw_parts(self.0, count as usize) }
    }

    #[inline(always)]
    fn write<'a>(self, count: u32) -> &'a mut [T] {
        // SAFETY: the routines' contract.
        unsafe { std::slice::from_raw_parts_mut(self.0, count as usize) }
    }
}

/// Does nothing, but the object is reachable until it is called.
#[unsafe(no_mangle)]
pub extern "C" fn jaot_keep_alive(_object: usize) {}
