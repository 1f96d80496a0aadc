//! The virtual machine: classes, threads, exceptions and the interpreter.
//!
//! Two rules hold for all Rust code that runs on a Java thread:
//! - An [`Object`] on the stack or in a register is safe: the collector pins it. One in Rust's heap (a `Vec`, a `Box`,
//!   a `static`) is not, and needs a [`Handle`].
//! - Nothing allocates Java objects, calls Java code or blocks while it holds a Rust lock, and whatever may block goes
//!   through [`Thread::blocking`]. Otherwise a collection would wait for ever.

pub mod arena;
mod array;
pub mod backtrace;
pub mod boxing;
mod collect;
pub mod compiler;
mod enter;
mod handle;
pub mod image;
mod instance;
mod interpreter;
pub mod known;
pub mod load;
pub mod model;
pub mod native;
mod object;
mod options;
mod stack;
pub mod string;
mod table;
pub mod threads;
pub mod throw;
mod value;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use array::{Array, Primitive};
pub use collect::{collect_garbage, collect_garbage_from_native, pending_references};
pub use handle::Handle;
pub(crate) use instance::root;
pub use instance::{Vm, vm};
pub use interpreter::call;
pub use known::{KnownClass, KnownField, KnownMethod, KnownStatic};
pub use load::{CallSite, Loader, Polymorphic, Pool, Target};
pub use model::{Class, Field, Method, Module, Origin, State, traits};
pub use object::{Object, Stored};
pub use options::{AssertionRule, Options};
pub use stack::StackFrame;
pub use threads::Thread;
pub use throw::{Result, Throw};
pub use value::{FromValue, Value};

/// Ends the process as Java does. Other threads may still run, so nothing is torn down.
pub fn halt(status: i32) -> ! {
    interpreter::tally::report();
    // SAFETY: it has no preconditions.
    unsafe { libc::_exit(status) }
}

/// Ends the process when the VM itself cannot go on.
pub fn fatal(message: impl std::fmt::Display) -> ! {
    eprintln!("jaot: fatal error: {message}");
    std::process::exit(1)
}

/// Panics abort the process, so a poisoned lock means nothing.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
