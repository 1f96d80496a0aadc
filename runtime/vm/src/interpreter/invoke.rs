//! Entering and leaving methods of every kind, and finding exception handlers.

use jaot_classfile::{Instruction, Kind};
use jaot_frames::ScopeState;

use super::body::{Body, Implementation};
use super::frame::Frame;
use super::run::run;
use crate::load::member_target;
use crate::threads::monitor;
use crate::{KnownField, Method, Object, Result, Thread, Throw, Value, native, throw};

static FORM: KnownField<Option<Object>> = KnownField::new("java/lang/invoke/MethodHandle", "form");
static VM_ENTRY: KnownField<Option<Object>> = KnownField::new("java/lang/invoke/LambdaForm", "vmentry");

/// Calls exactly this method, with one value for the receiver and each parameter. The values must fit the descriptor,
/// and the class must be initialised. Nothing collects before the callee has its arguments, so they may be anywhere.
pub fn call(method: &'static Method, arguments: &[Value]) -> Result<Value> {
    assert_eq!(arguments.len(), Body::of(method).arguments.len(), "the arguments of {method:?}");
    let mut arguments = arguments.iter();
    call_with(Thread::current(), method, |_| arguments.next().map_or(0, |value| value.0))
}

/// Like [`call`], taking each argument from `next`, which is told whether it is floating-point.
#[inline]
pub(crate) fn call_with(thread: &Thread, method: &'static Method, mut next: impl FnMut(bool) -> u64) -> Result<Value> {
    let body = Body::of(method);
    if let Implementation::Compiled = body.implementation {
        return call_compiled(thread, body, |kind, _| next(is_float(kind)));
    }
    thread.check_stack()?;
    let frame = thread.interpreter.push(body, thread.interpreter.free_registers())?;
    for (kind, slot) in body.argument_layout() {
        // SAFETY: the frame has room for its arguments.
        unsafe { frame.registers.add(slot).write(next(is_float(kind))) };
    }
    lock(thread, frame);
    match body.implementation {
        Implementation::Bytecode => run(thread, frame, None),
        _ => run_native(thread, frame),
    }
}

fn is_float(kind: Kind) -> bool {
    matches!(kind, Kind::Float | Kind::Double)
}

#[inline]
fn call_compiled(thread: &Thread, body: &Body, mut argument: impl FnMut(Kind, usize) -> u64) -> Result<Value> {
    let arguments = body.argument_layout().map(|(kind, slot)| (argument(kind, slot), is_float(kind)));
    // SAFETY: the method is compiled, and these are its arguments.
    let result = unsafe { jaot_c_shim::call_compiled(body.method.entry().0, arguments, is_float(body.method.result)) };
    // SAFETY: the unwinder leaves an exception there if one came out.
    match unsafe { Object::nullable(thread.head.exception.take()) } {
        Some(exception) => Err(exception.into()),
        None => Ok(Value(result)),
    }
}

/// What became of a call from the interpreter.
pub(super) enum Called {
    Returned(Value),
    /// The interpreter must run this frame.
    Entered(&'static Frame),
}

/// Calls a method that is not plain, on arguments in the caller's registers.
#[inline(never)]
pub(super) fn call_unusual(thread: &Thread, body: &'static Body, arguments: *mut u64) -> Result<Called> {
    if let Implementation::Compiled = body.implementation {
        // SAFETY: the arguments are there. They are the callee's now, and must not keep objects alive.
        return call_compiled(thread, body, |_, slot| unsafe { arguments.add(slot).replace(0) }).map(Called::Returned);
    }
    let frame = thread.interpreter.push(body, arguments)?;
    lock(thread, frame);
    match body.implementation {
        Implementation::Bytecode => Ok(Called::Entered(frame)),
        _ => run_native(thread, frame).map(Called::Returned),
    }
}

/// The first argument of a frame that has just been pushed.
fn receiver(frame: &Frame) -> Option<Object> {
    // SAFETY: an instance method's first register is its receiver.
    (!frame.body.method.is_static()).then(|| unsafe { Object::at(frame.registers.read() as usize) })
}

#[inline]
fn lock(thread: &Thread, frame: &Frame) {
    let method = frame.body.method;
    if method.is_synchronized() {
        let object = receiver(frame).unwrap_or_else(|| method.holder().mirror());
        monitor::enter(thread, object);
        frame.locked.set(Some(object));
    }
}

/// Releases the lock of a synchronized method.
#[inline(never)]
pub(super) fn unlock(thread: &Thread, frame: &Frame) -> Result<()> {
    frame.locked.take().map_or(Ok(()), |object| monitor::exit(thread, object))
}

/// Runs and pops the frame of a method that has no bytecode.
#[inline]
fn run_native(thread: &Thread, frame: &Frame) -> Result<Value> {
    let method = frame.body.method;
    // SAFETY: the frame's first registers are its arguments.
    let arguments = unsafe { std::slice::from_raw_parts(frame.registers.cast(), frame.body.argument_slots) };
    let outcome = match frame.body.implementation {
        Implementation::Native(native) => native(arguments),
        _ if let Some(receiver) = receiver(frame).filter(|_| method.is_abstract()) => {
            Err(receiver.class().lacks(method))
        }
        _ => native::call_foreign(method, arguments),
    };
    // The exception is made while the frame is still there to be seen in its trace.
    let mut outcome = outcome.map_err(|error| error.into_object().into());
    if frame.locked.get().is_some() {
        outcome = unlock(thread, frame).map_err(|error| error.into_object().into()).and(outcome);
    }
    thread.interpreter.pop(frame);
    outcome
}

/// Pops frames, from `frame` to `outermost`, until one handles the exception, and leaves that one at its handler.
#[cold]
#[inline(never)]
pub(super) fn unwind(
    thread: &Thread,
    mut frame: &'static Frame,
    outermost: &Frame,
    error: Throw,
) -> Result<&'static Frame> {
    frame.is_unwinding.set(true);
    let mut exception = error.into_object();
    loop {
        frame.is_unwinding.set(true);
        if enter_handler(frame, &mut exception) {
            return Ok(frame);
        }
        if let Err(error) = unlock(thread, frame) {
            exception = error.into_object();
        }
        thread.interpreter.pop(frame);
        if std::ptr::eq(frame, outermost) {
            return Err(exception.into());
        }
        // SAFETY: this frame is not the outermost, so its caller's record follows.
        frame = unsafe { &*thread.interpreter.innermost() };
    }
}

fn enter_handler(frame: &Frame, exception: &mut Object) -> bool {
    let (body, offset) = (frame.body, frame.position().offset);
    for (handler, start) in body.code.handlers.iter().filter(|(handler, _)| handler.covers(offset)) {
        match (handler.catch_type != 0).then(|| body.method.pool().class(handler.catch_type)) {
            Some(Ok(class)) if !exception.is_instance_of(class) => {}
            Some(Err(error)) => *exception = error.into_object(),
            _ => {
                // SAFETY: a method with a handler has an operand stack.
                unsafe { frame.registers.add(body.code.stack_base.into()).write(exception.address() as u64) };
                frame.op.set(&body.code.ops[*start as usize]);
                frame.is_unwinding.set(false);
                return true;
            }
        }
    }
    false
}

/// Finishes a method that compiled code had begun. With `callee`, the current instruction is a call that has ended so.
///
/// # Safety
/// The state must fit the method's bytecode.
pub(crate) unsafe fn resume(
    thread: &Thread,
    state: &ScopeState,
    callee: Option<std::result::Result<Value, Object>>,
) -> Result<Value> {
    // SAFETY: the caller's contract, as in the other block.
    let (method, locked) = unsafe { (Method::at(state.position.method), Object::nullable(state.locked)) };
    let offset = u32::from(state.position.offset);
    let code = method.code().ok_or_else(|| Throw::new(throw::INTERNAL, "a frame state without bytecode"))?;
    let body = Body::resumable(method, offset, Instruction::decode(code.bytecode, offset)?.1);
    let frame = thread.interpreter.push(body, thread.interpreter.free_registers()).inspect_err(|_| {
        locked.into_iter().for_each(|object| _ = monitor::try_exit(thread, object));
    })?;
    frame.locked.set(locked);
    let ([here, next], ops) = (body.code.entries.map(|index| index as usize), &body.code.ops);
    // SAFETY: as above. The compiler leaves out what it knows to be dead, and the collector may not know.
    unsafe {
        frame.registers.write_bytes(0, body.size);
        for &(slot, bits) in &state.slots {
            let on_stack = slot
                .checked_sub(code.max_locals.into())
                .map(|depth| usize::from(body.code.stack_base) + depth as usize);
            frame.registers.add(on_stack.unwrap_or_else(|| body.code.local(slot as u16).into())).write(bits);
        }
        // A call whose arguments are in place is a single operation.
        frame.op.set(&ops[here]);
        if let Some(Ok(result)) = callee {
            frame.registers.add(ops[here].a.into()).write(result.0);
            frame.op.set(&ops[next]);
        }
    }
    run(thread, frame, callee.and_then(std::result::Result::err).map(Throw::from))
}

/// The method that `invokeBasic` on this method handle calls, if its form has been prepared.
#[inline]
pub(crate) fn basic_target(method_handle: Object) -> Option<&'static Method> {
    // SAFETY: a form's entry is a resolved method.
    VM_ENTRY.get(FORM.get(method_handle)?).map(|member| unsafe { member_target(member) })
}
