//! Calls between compiled code and the runtime.
//!
//! Java methods use the System V C convention: the receiver first, types narrower than `int` as `int`, references as
//! addresses. A callee roots its own arguments. An indirect call also passes the whole [`Entry`] in `r10`.

use std::sync::atomic::{AtomicU32, AtomicU64};

/// What a call through a table needs: a code address in the low half and the method's address in the high half.
/// The code of a method that was not compiled is [`VM_ENTRY_SYMBOL`], which finds the method in `r10`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Entry(pub u64);

impl Entry {
    pub const fn new(method: u32, code: u32) -> Self {
        Self((method as u64) << 32 | code as u64)
    }

    pub const fn method(self) -> u32 {
        (self.0 >> 32) as u32
    }

    pub const fn code(self) -> u32 {
        self.0 as u32
    }
}

/// The one trampoline from compiled code into the VM. `r10` holds either an [`Entry`], or a [`Helper`]'s number with
/// zero in the high half. It returns its result in both `rax` and `xmm0`, or unwinds to a landing pad.
pub const VM_ENTRY_SYMBOL: &str = "jaot_enter_vm";

/// The first bytes of the code area are a jump to [`VM_ENTRY_SYMBOL`], so that its address is known before linking.
pub const VM_ENTRY_ADDRESS: u32 = crate::address::CODE.start as u32;

/// Where a method's [`Entry`] is in its metadata.
pub const METHOD_ENTRY_OFFSET: usize = 0;

/// The state of an `invokedynamic` or signature-polymorphic call that the JDK links at run time.
#[derive(Default)]
#[repr(C)]
pub struct LinkedCall {
    /// The [`Entry`] to call, or zero before `Helper::LinkCall`. It takes the instruction's arguments and then the
    /// appendix; a target that has no appendix ignores that argument.
    pub entry: AtomicU64,
    /// The address of a heap slot that holds the appendix as a compressed reference. Set before `entry`.
    pub appendix: AtomicU32,
}

macro_rules! helpers {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// Runtime services that may collect, block or throw. Each call needs a site in the frame table.
        /// Classes, methods and linked calls are passed as addresses.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u32)]
        pub enum Helper { $($(#[$doc])* $name,)* }

        impl Helper {
            /// Every helper, at the index of its number.
            pub const ALL: &[Helper] = &[$(Helper::$name,)*];
        }
    };
}

helpers! {
    /// `(class) -> object`, for an initialised concrete class. It is young, as is a small array, so stores to it
    /// need no card marks before the next safepoint.
    NewInstance,
    /// `(array class, length: i32) -> array`. Throws for a negative length.
    NewArray,
    /// `(array class, lengths: int[]) -> array`.
    NewMultiArray,
    /// `(class)`. Returns at once to the thread that is initialising the class.
    InitializeClass,
    /// `()`: throws `StackOverflowError` or stops at a safepoint.
    CheckStack,
    /// `()`: stops at a safepoint. Never throws.
    Poll,
    /// `(throwable)`, not null. The `Throw` helpers never return.
    Throw,
    /// `()`. The message comes from the site's bytecode position.
    ThrowNullPointer,
    /// `(index: i32, length: i32)`.
    ThrowIndexOutOfBounds,
    /// `()`.
    ThrowDivisionByZero,
    /// `(object, class)`.
    ThrowClassCast,
    /// `(value)`.
    ThrowArrayStore,
    /// `(object)`, after [`leaf::TRY_LOCK`] failed.
    Lock,
    /// `(object)`, after [`leaf::TRY_UNLOCK`] failed. Throws if the thread does not own the monitor.
    Unlock,
    /// `(receiver, interface method) -> Entry`, after [`leaf::PROBE_INTERFACE`] gave zero.
    SelectInterfaceMethod,
    /// `(method, bytecode index: i32)`: fills that instruction's [`LinkedCall`].
    LinkCall,
    /// `(method, pool index: i32) -> value`: a method type, method handle or dynamic constant.
    LoadConstant,
    /// `() -> value`: finishes the calling function in the interpreter, from the site's frame state. The caller
    /// returns the value as its own, and the site has no handler.
    Deoptimize,
}

/// Runtime functions that never collect, block or throw. Compiled code calls them as plain C functions.
pub mod leaf {
    /// `(object) -> i32`: one if the monitor was entered.
    pub const TRY_LOCK: &str = "jaot_try_lock";
    /// `(object) -> i32`: one if the monitor was left.
    pub const TRY_UNLOCK: &str = "jaot_try_unlock";
    /// `(class, supertype) -> i32`.
    pub const IS_SUBTYPE: &str = "jaot_is_subtype";
    /// `(receiver's class, interface method) -> Entry`, or zero if the table does not have it yet.
    pub const PROBE_INTERFACE: &str = "jaot_probe_interface";
    /// `(source, position: i32, destination, position: i32, length: i32) -> i32`: one if the elements were copied,
    /// zero (with nothing changed) if the native `System.arraycopy` has to check elements or throw.
    pub const TRY_ARRAY_COPY: &str = "jaot_try_array_copy";
    /// `(object) -> i32`: the identity hash, assigned if need be.
    pub const IDENTITY_HASH: &str = "jaot_identity_hash";
}
