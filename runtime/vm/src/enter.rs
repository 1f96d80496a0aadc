//! Where compiled code calls the VM: helpers, methods that have no code, and leaf functions.

use std::cell::Cell;

use jaot_abi::call::{Entry, Helper};
use jaot_c_shim::ExitFrame;
use jaot_frames::Registers;

use crate::stack::{Exit, site_of};
use crate::threads::monitor;
use crate::{Array, Class, FromValue, Method, Object, Result, Thread, Throw, Value, array, interpreter};

/// # Safety
/// Only the trampoline calls this.
#[unsafe(no_mangle)]
unsafe extern "C" fn jaot_vm_entry(machine: *mut ExitFrame) -> u64 {
    let thread = Thread::current();
    let exit = Exit {
        previous: thread.exit.get(),
        machine,
        interpreted: thread.interpreter.innermost(),
        deoptimized: Cell::new(0),
    };
    thread.exit.set(&raw const exit);
    // SAFETY: compiled code follows the ABI, in what it selects and in the arguments that it passes.
    let outcome = unsafe {
        match Entry((*machine).selector) {
            entry if entry.method() != 0 => {
                interpreter::call_with(thread, Method::at(entry.method()), (*machine).argument_reader())
            }
            entry => run_helper(thread, &exit, Helper::ALL[entry.code() as usize], (*machine).arguments.integers),
        }
    };
    let outcome = outcome.map_err(Throw::into_object);
    thread.exit.set(exit.previous);
    outcome.map_or_else(
        |exception| {
            thread.head.exception.set(exception.address());
            // SAFETY: these are the registers of the caller, whose frames are all still there.
            unsafe { unwind(&mut (*machine).caller) };
            0
        },
        |value| value.0,
    )
}

/// Moves to the nearest landing pad, or to the Rust code that called compiled code, which looks for the exception.
unsafe fn unwind(registers: &mut Registers) {
    while let Some(site) = site_of(registers) {
        if let Some(handler) = site.handler() {
            registers.pc = handler;
            return;
        }
        // SAFETY: the caller's contract.
        unsafe { site.pop(registers) };
    }
}

/// # Safety
/// The arguments must be what the helper's documentation says.
unsafe fn run_helper(thread: &Thread, exit: &Exit, helper: Helper, [first, second, ..]: [u64; 6]) -> Result<Value> {
    // SAFETY: the caller's contract, here and in the next two.
    let class = |word: u64| unsafe { Class::at(word as u32) };
    // SAFETY: as above.
    let method = |word: u64| unsafe { Method::at(word as u32) };
    // SAFETY: as above.
    let object = |word: u64| unsafe { Object::at(word as usize) };
    let clean = exit.machine as usize;
    Ok(match helper {
        Helper::NewInstance => {
            thread.allocate_below(clean, class(first), class(first).head.base_size as usize, 0)?.into()
        }
        Helper::NewArray => thread
            .allocate_below(clean, class(first), array::checked_size(class(first), second as i32)?, second as u32)?
            .into(),
        Helper::NewMultiArray => {
            let lengths: Vec<i32> = Array::from_value(Value(second))?.iter().collect();
            Object::new_multi_array(class(first), &lengths)?.into()
        }
        Helper::InitializeClass => class(first).initialize()?.into(),
        Helper::CheckStack => thread.check_stack().map(|()| thread.poll())?.into(),
        Helper::Poll => {
            thread.poll();
            Value(0)
        }
        Helper::Throw => return Err(object(first).into()),
        Helper::ThrowNullPointer => return Err(Throw::null_pointer()),
        Helper::ThrowIndexOutOfBounds => return Err(Throw::index_out_of_bounds(first as i32, second as i32)),
        Helper::ThrowDivisionByZero => return Err(Throw::division_by_zero()),
        Helper::ThrowClassCast => return Err(Throw::class_cast(object(first).class(), class(second))),
        Helper::ThrowArrayStore => return Err(Throw::array_store(object(first).class())),
        Helper::Lock => {
            monitor::enter(thread, object(first));
            Value(0)
        }
        Helper::Unlock => monitor::exit(thread, object(first))?.into(),
        Helper::SelectInterfaceMethod => Value(object(first).class().select(method(second))?.entry().0),
        Helper::LinkCall => method(first).call_site(second as u32).link().map(drop)?.into(),
        Helper::LoadConstant => method(first).pool().constant(second as u16)?,
        Helper::Deoptimize => deoptimize(thread, exit)?,
    })
}

/// Finishes each inlined method in turn, innermost first. The compiled frame keeps the outer ones' objects pinned.
fn deoptimize(thread: &Thread, exit: &Exit) -> Result<Value> {
    // SAFETY: the exit is under way.
    let registers = unsafe { (*exit.machine).caller };
    // SAFETY: the registers are those of a live frame at this site.
    let scopes = unsafe { site_of(&registers).expect("a site with a frame state").frame_state(&registers) };
    let mut outcome = None;
    for scope in &scopes {
        let callee = outcome.map(|outcome: Result<Value>| outcome.map_err(Throw::into_object));
        exit.deoptimized.set(exit.deoptimized.get() + 1);
        // SAFETY: the compiler recorded a state that fits the method at that position.
        outcome = Some(unsafe { interpreter::resume(thread, scope, callee) });
    }
    outcome.expect("at least one scope")
}

#[unsafe(no_mangle)]
extern "C" fn jaot_try_lock(object: Object) -> i32 {
    monitor::try_enter(Thread::current(), object).into()
}

#[unsafe(no_mangle)]
extern "C" fn jaot_try_unlock(object: Object) -> i32 {
    monitor::try_exit(Thread::current(), object).into()
}

#[unsafe(no_mangle)]
extern "C" fn jaot_is_subtype(class: &Class, supertype: &Class) -> i32 {
    class.is_subtype_of(supertype).into()
}

#[unsafe(no_mangle)]
extern "C" fn jaot_probe_interface(class: &Class, method: &Method) -> u64 {
    class.known_interface_entry(method).map_or(0, |entry| entry.0)
}

#[unsafe(no_mangle)]
extern "C" fn jaot_try_array_copy(
    source: Option<Object>,
    from: i32,
    destination: Option<Object>,
    to: i32,
    length: i32,
) -> i32 {
    source
        .zip(destination)
        .is_some_and(|(source, destination)| source.try_array_copy(from, destination, to, length))
        .into()
}

#[unsafe(no_mangle)]
extern "C" fn jaot_identity_hash(object: Option<Object>) -> i32 {
    object.map_or(0, Object::identity_hash)
}
