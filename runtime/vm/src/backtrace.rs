//! The stack trace inside a `Throwable`: a `long[]` with a method's address and a bytecode offset in each element.
//! If it names classes that can be unloaded, it is the first element of an `Object[]` that goes on with their mirrors.

use std::ops::ControlFlow;

use crate::arena::Arena;
use crate::{Array, KnownField, Method, Object, Result, StackFrame, Thread, known, traits};

static BACKTRACE: KnownField<Option<Object>> = KnownField::new("java/lang/Throwable", "backtrace");
static DEPTH: KnownField<i32> = KnownField::new("java/lang/Throwable", "depth");

/// HotSpot's default `MaxJavaStackTraceDepth`.
const DEEPEST: usize = 1024;

/// Set in the first element if the exception arose in a hidden frame above it.
const BELOW_HIDDEN: i64 = 1 << 31;

/// Records the current stack, less the frames that are making `throwable`.
pub fn fill(throwable: Object) -> Result<()> {
    let (mut frames, mut flag) = (Vec::with_capacity(32), 0);
    let (mut is_making, mut unloadable) = (true, Vec::new());
    Thread::current().walk(|StackFrame { method, offset }| {
        is_making = is_making
            && (method.is_constructor() || method.name() == "fillInStackTrace")
            && throwable.is_instance_of(method.holder());
        if method.has(traits::HIDDEN) {
            flag |= if frames.is_empty() && !is_making { BELOW_HIDDEN } else { 0 };
        } else if !is_making {
            frames.push(i64::from(method.address()) << 32 | i64::from(offset) | std::mem::take(&mut flag));
            if Arena::of(method) != Arena::PERMANENT && unloadable.last() != Some(&method.holder()) {
                unloadable.push(method.holder());
            }
        }
        if frames.len() < DEEPEST { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    let mut backtrace = Array::from_slice(&frames)?.object();
    if !unloadable.is_empty() {
        let parts = Array::of_references(known::OBJECT.get(), 1 + unloadable.len())?;
        parts.set(0, Some(backtrace));
        (1..).zip(unloadable).for_each(|(index, class)| parts.set(index, Some(class.mirror())));
        backtrace = parts.object();
    }
    BACKTRACE.set(throwable, Some(backtrace));
    DEPTH.set(throwable, frames.len() as i32);
    Ok(())
}

fn words(backtrace: Object) -> Option<Array<i64>> {
    Array::cast(backtrace).or_else(|| Array::cast(Array::<Option<Object>>::cast(backtrace)?.get(0)?))
}

/// The frames in the value of a `Throwable.backtrace` field, innermost first.
pub fn frames(backtrace: Object) -> Vec<StackFrame> {
    let decode = |word: i64| {
        // SAFETY: only `fill` makes backtraces.
        let method = unsafe { Method::at((word >> 32) as u32) };
        StackFrame { method, offset: (word as u16).into() }
    };
    words(backtrace).into_iter().flat_map(Array::iter).map(decode).collect()
}

pub fn of(throwable: Object) -> Vec<StackFrame> {
    BACKTRACE.get(throwable).map(frames).unwrap_or_default()
}

/// The frame that raised the exception, unless that is hidden.
pub fn origin(throwable: Object) -> Option<StackFrame> {
    let first = words(BACKTRACE.get(throwable)?)?.iter().next()?;
    of(throwable).into_iter().next().filter(|_| first & BELOW_HIDDEN == 0)
}
