//! Everything that looks at the stack: traces, `StackWalker` and callers.

use std::ops::ControlFlow;

use jaot_vm::load::LoaderKind;
use jaot_vm::native::Library;
use jaot_vm::threads::continuation;
use jaot_vm::{
    Array, Class, KnownClass, KnownField, KnownMethod, Method, Object, Result, StackFrame, Thread, args, backtrace,
    natives, string, traits,
};

use crate::class::init_class_name;

type Reference = KnownField<Option<Object>>;

const ELEMENT: &str = "java/lang/StackTraceElement";
static STACK_TRACE_ELEMENT: KnownClass = KnownClass::new(ELEMENT);
static CLASS_OBJECT: Reference = KnownField::new(ELEMENT, "declaringClassObject");
static CLASS_NAME: Reference = KnownField::new(ELEMENT, "declaringClass");
static LOADER_NAME: Reference = KnownField::new(ELEMENT, "classLoaderName");
static MODULE_NAME: Reference = KnownField::new(ELEMENT, "moduleName");
static MODULE_VERSION: Reference = KnownField::new(ELEMENT, "moduleVersion");
static METHOD_NAME: Reference = KnownField::new(ELEMENT, "methodName");
static FILE_NAME: Reference = KnownField::new(ELEMENT, "fileName");
static LINE_NUMBER: KnownField<i32> = KnownField::new(ELEMENT, "lineNumber");
static NAME_OF_LOADER: Reference = KnownField::new("java/lang/ClassLoader", "name");

const WALKER: &str = "java/lang/StackStreamFactory$AbstractStackWalker";
static ABSTRACT_WALKER: KnownClass = KnownClass::new(WALKER);
static DO_STACK_WALK: KnownMethod = KnownMethod::new(WALKER, "doStackWalk", "(JIIII)Ljava/lang/Object;");
static FRAME_MEMBER: Reference = KnownField::new("java/lang/ClassFrameInfo", "classOrMemberName");
static FRAME_FLAGS: KnownField<i32> = KnownField::new("java/lang/ClassFrameInfo", "flags");
static FRAME_OFFSET: KnownField<i32> = KnownField::new("java/lang/StackFrameInfo", "bci");
static FRAME_NAME: Reference = KnownField::new("java/lang/StackFrameInfo", "name");
static FRAME_TYPE: Reference = KnownField::new("java/lang/StackFrameInfo", "type");
const RESOLVED: &str = "java/lang/invoke/ResolvedMethodName";
static RESOLVED_METHOD: KnownClass = KnownClass::new(RESOLVED);
static RESOLVED_HOLDER: Reference = KnownField::new(RESOLVED, "vmholder");
static RESOLVED_TARGET: KnownField<i32> = KnownField::new(RESOLVED, "vmTarget");
static ACCESSORS: [KnownClass; 2] = [
    KnownClass::new("jdk/internal/reflect/MethodAccessorImpl"),
    KnownClass::new("jdk/internal/reflect/ConstructorAccessorImpl"),
];

/// Modes of a stack walk.
const CLASS_INFO_ONLY: i32 = 0x2;
const SHOW_HIDDEN_FRAMES: i32 = 0x20;

const NATIVE_LINE: i32 = -2;

pub const NATIVES: Library = natives! {
    "java/lang/Throwable" {
        "fillInStackTrace" => |this: Object, _: i32| backtrace::fill(this).map(|()| this),
    }
    "java/lang/NullPointerException" {
        "getExtendedNPEMessage" => null_pointer_message,
    }
    "java/lang/StackTraceElement" {
        "initStackTraceElements" => |elements: Array, trace: Object, _depth: i32| {
            elements.iter().flatten().zip(backtrace::frames(trace)).try_for_each(|(element, frame)| describe(element, frame))
        },
        "initStackTraceElement" => |element, info| describe(element, frame_of(info)?),
    }
    "java/lang/StackFrameInfo" {
        "expandStackFrameInfo" => expand,
    }
    "java/lang/StackStreamFactory" {
        "checkStackWalkModes" => || true,
    }
    "java/lang/StackStreamFactory$AbstractStackWalker" {
        "callStackWalk" => begin_walk,
        "fetchStackFrames" => |_: Object, mode, anchor: i64, _previous: i32, size, start, infos| {
            // SAFETY: the JDK passes the anchor only while `begin_walk` is running on this thread.
            fill_batch(unsafe { &mut *(anchor as *mut Unvisited) }, mode, size, start, infos)
        },
    }
    "jdk/internal/reflect/Reflection" {
        "getCallerClass" => caller_class,
    }
};

fn null_pointer_message(this: Object) -> Result<Option<Object>> {
    let message = backtrace::origin(this).and_then(|StackFrame { method, offset }| {
        jaot_verifier::null_pointer_message(
            method.pool().constants(),
            &method.code()?,
            method.is_static(),
            method.descriptor(),
            offset,
        )
    });
    message.map(|message| string::new(&message)).transpose()
}

fn describe(element: Object, StackFrame { method, offset }: StackFrame) -> Result<()> {
    let class = method.holder();
    let interned = |text: Option<&str>| text.map(|text| string::intern(string::new(text)?)).transpose();
    CLASS_OBJECT.set(element, Some(class.mirror()));
    CLASS_NAME.set(element, Some(init_class_name(class)?));
    LOADER_NAME.set(element, class.loader().object().and_then(|loader| NAME_OF_LOADER.get(loader)));
    MODULE_NAME.set(element, interned(class.module().name)?);
    MODULE_VERSION.set(element, interned(class.module().version())?);
    METHOD_NAME.set(element, Some(string::intern_mutf8(method.name())?));
    FILE_NAME.set(element, method.pool().source_file().map(string::intern_mutf8).transpose()?);
    LINE_NUMBER
        .set(element, if method.is_native() { NATIVE_LINE } else { method.line_number(offset).map_or(-1, i32::from) });
    Ok(())
}

pub fn stack_trace_elements(mut frames: Vec<StackFrame>) -> Result<Array> {
    frames.retain(|frame| !frame.method.has(traits::HIDDEN));
    Array::collect(STACK_TRACE_ELEMENT.get(), frames, |frame| {
        let element = Object::new(STACK_TRACE_ELEMENT.get())?;
        describe(element, frame).map(|()| element)
    })
}

type Unvisited = std::vec::IntoIter<StackFrame>;

#[expect(clippy::too_many_arguments, reason = "the JDK's signature")]
fn begin_walk(
    this: Object,
    mode: i32,
    skipped: i32,
    _scope: Option<Object>,
    continuation: Option<Object>,
    size: i32,
    start: i32,
    infos: Array,
) -> Result<Option<Object>> {
    let mut frames = continuation.map_or_else(|| Thread::current().frames(), continuation::frames);
    frames.retain(|frame| mode & SHOW_HIDDEN_FRAMES != 0 || !frame.method.has(traits::HIDDEN));
    let is_the_walker =
        |class: &Class| class.is_subtype_of(ABSTRACT_WALKER.get()) || class.name() == "java/lang/StackWalker";
    frames.drain(..frames.iter().take_while(|frame| is_the_walker(frame.method.holder())).count());
    let mut unvisited: Unvisited = frames.into_iter();
    let count = fill_batch(&mut unvisited, mode, size, start, infos)?;
    DO_STACK_WALK.call(args![this, (&raw mut unvisited) as i64, skipped, count, start, start + count])
}

fn fill_batch(unvisited: &mut Unvisited, mode: i32, size: i32, start: i32, infos: Array) -> Result<i32> {
    let mut count = 0;
    for (info, StackFrame { method, offset }) in
        infos.iter().take(size as usize).skip(start as usize).flatten().zip(unvisited)
    {
        const MEMBER_FLAGS: i32 = 0x00ff_ffff;
        FRAME_FLAGS.set(info, FRAME_FLAGS.get(info) & !MEMBER_FLAGS | crate::invoke::method_flags(method));
        if mode & CLASS_INFO_ONLY != 0 {
            FRAME_MEMBER.set(info, Some(method.holder().mirror()));
        } else {
            let resolved = Object::new(RESOLVED_METHOD.get())?;
            RESOLVED_HOLDER.set(resolved, Some(method.holder().mirror()));
            RESOLVED_TARGET.set(resolved, method.address() as i32);
            FRAME_MEMBER.set(info, Some(resolved));
            FRAME_OFFSET.set(info, offset as i32);
        }
        count += 1;
    }
    Ok(count)
}

fn frame_of(info: Object) -> Result<StackFrame> {
    let resolved = FRAME_MEMBER.get(info).ok_or_else(jaot_vm::Throw::null_pointer)?;
    // SAFETY: only `fill_batch` makes these objects.
    let method = unsafe { Method::at(RESOLVED_TARGET.get(resolved) as u32) };
    Ok(StackFrame { method, offset: FRAME_OFFSET.get(info) as u32 })
}

fn expand(info: Object) -> Result<()> {
    let method = frame_of(info)?.method;
    FRAME_NAME.set(info, Some(string::intern_mutf8(method.name())?));
    if FRAME_TYPE.get(info).is_none() {
        FRAME_TYPE.set(info, Some(string::from_mutf8(method.descriptor())?));
    }
    Ok(())
}

/// Whether a frame only passes on a reflective or method-handle call, and so is nobody's caller.
fn is_go_between(method: &Method) -> bool {
    let holder = method.holder();
    holder.loader().is_boot()
        && (holder.name() == "java/lang/reflect/Method" && method.name() == "invoke"
            || method.has(traits::HIDDEN)
                && matches!(&**holder.name().package(), b"java/lang/invoke" | b"jdk/internal/reflect")
            || ACCESSORS.iter().any(|accessor| holder.is_subtype_of(accessor.get())))
}

/// The first class on the stack, after `skipped` frames, that `accepts`.
fn find_caller(mut skipped: usize, accepts: impl Fn(&Class) -> bool) -> Option<&'static Class> {
    let mut found = None;
    Thread::current().walk(|StackFrame { method, .. }| {
        if skipped > 0 {
            skipped -= 1;
        } else if !is_go_between(method) && accepts(method.holder()) {
            found = Some(method.holder());
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(())
    });
    found
}

/// Beyond this native method and the caller-sensitive one that asks.
fn caller_class() -> Option<&'static Class> {
    find_caller(2, |_| true)
}

pub fn latest_user_defined_loader() -> Option<Object> {
    find_caller(0, |class| !matches!(class.loader().kind, LoaderKind::Boot | LoaderKind::Platform))?.loader().object()
}
