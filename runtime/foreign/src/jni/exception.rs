//! Throwing and catching in C.

use std::ops::ControlFlow;

use jaot_vm::{KnownMethod, Object, Result, Thread, Throw, args, known, string};

use super::reference::Ref;
use super::{Env, Status, Text};

static PRINT_STACK_TRACE: KnownMethod = KnownMethod::new("java/lang/Throwable", "printStackTrace", "()V");
static THREAD_NAME: KnownMethod = KnownMethod::new("java/lang/Thread", "getName", "()Ljava/lang/String;");

pub extern "C" fn throw(env: &Env, exception: Ref) -> Status {
    env.enter(|| {
        env.throw(exception.to::<Object>()?.into());
        Ok(Status::OK)
    })
}

pub extern "C" fn throw_new(env: &Env, class: Ref, message: Text) -> Status {
    let make = || -> Result<Object> {
        let (class, message) = (class.class()?, message.get().map(|text| super::string::decode(text)).transpose()?);
        let descriptor = if message.is_some() { "(Ljava/lang/String;)V" } else { "()V" };
        let constructor = class.resolve_method("<init>".as_ref(), descriptor.as_ref())?;
        if class.is_abstract() {
            return jaot_natives::allocate_instance(class);
        }
        known::construct(constructor, &args![message][..usize::from(message.is_some())])
    };
    env.enter(|| {
        env.throw(make().map_or_else(|error| error, Throw::from));
        Ok(Status::OK)
    })
}

pub extern "C" fn occurred(env: &Env) -> Ref {
    if check(env) { env.enter_for(|| Ok(env.exception())) } else { Ref::default() }
}

pub extern "C" fn check(env: &Env) -> bool {
    env.has_exception.get()
}

pub extern "C" fn clear(env: &Env) {
    env.enter(|| env.take_exception().or(Ok(())));
}

pub extern "C" fn describe(env: &Env) {
    let print = |error: Throw| {
        let exception = error.into_object();
        let thread = string::to_rust(THREAD_NAME.call(args![Thread::current().java_thread()])?);
        eprint!("Exception in thread \"{thread}\" ");
        PRINT_STACK_TRACE.call(args![exception])
    };
    env.enter(|| env.take_exception().or_else(print).or(Ok(())));
}

pub extern "C" fn fatal_error(env: &Env, message: Text) -> ! {
    env.enter(|| {
        println!("FATAL ERROR in native method: {}", message.or_empty());
        Thread::current().walk(|frame| {
            println!("\tat {frame}");
            ControlFlow::Continue(())
        });
        Ok(())
    });
    std::process::abort()
}
