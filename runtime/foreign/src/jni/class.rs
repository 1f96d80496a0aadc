//! Classes, reflection, and what every object has.

use std::ops::ControlFlow;

use jaot_classfile::descriptor;
use jaot_vm::threads::monitor;
use jaot_vm::{Array, Class, Field, KnownClass, KnownMethod, Loader, Method, Object, Result, Thread, args, string};

use super::reference::Ref;
use super::{Env, Status, Text, buffer};

const LIBRARIES: &str = "jdk/internal/loader/NativeLibraries";

static LOADING_CLASS: KnownMethod = KnownMethod::new(LIBRARIES, "getFromClass", "()Ljava/lang/Class;");
static SYSTEM_LOADER: KnownMethod =
    KnownMethod::new("java/lang/ClassLoader", "getSystemClassLoader", "()Ljava/lang/ClassLoader;");
static DEFINE: KnownMethod = KnownMethod::new(
    "java/lang/ClassLoader",
    "defineClass1",
    "(Ljava/lang/ClassLoader;Ljava/lang/String;[BIILjava/security/ProtectionDomain;Ljava/lang/String;)Ljava/lang/Class;",
);
static VIRTUAL_THREAD: KnownClass = KnownClass::new("java/lang/BaseVirtualThread");

pub fn innermost_method() -> Option<&'static Method> {
    let mut method = None;
    Thread::current().walk(|frame| {
        method = Some(frame.method);
        ControlFlow::Break(())
    });
    method
}

/// The loader of the running native method, or of the class that is loading the library, or else the system's.
fn context_loader() -> Result<&'static Loader> {
    let class = match innermost_method().map(Method::holder) {
        Some(class) if class.name() == LIBRARIES => LOADING_CLASS.call::<Option<&Class>>(args![])?,
        class => class,
    };
    class.map_or_else(|| Loader::of(SYSTEM_LOADER.call(args![])?), |class| Ok(class.loader()))
}

pub extern "C" fn find(env: &Env, name: Text) -> Ref {
    env.enter_for(|| {
        let name = name.or_empty();
        // HotSpot accepts a class's descriptor too, and libraries rely on that.
        let is_descriptor = name.starts_with(b"L") && name.ends_with(b";");
        let class = context_loader()?.load(if is_descriptor { descriptor::class_name(name) } else { name })?;
        class.initialize().map(|()| class.mirror())
    })
}

pub extern "C" fn define(env: &Env, name: Text, loader: Ref, bytes: *mut u8, length: i32) -> Ref {
    env.enter_for(|| {
        // SAFETY: JNI.
        let bytes = Array::from_slice(unsafe { buffer(bytes, length.max(0) as usize) })?;
        let (name, none) = (name.get().map(string::from_mutf8).transpose()?, None::<Object>);
        DEFINE.call::<Object>(args![loader.get(), name, bytes, 0, length, none, none])
    })
}

pub extern "C" fn superclass(env: &Env, class: Ref) -> Ref {
    env.enter_for(|| class.class().map(|class| class.superclass().filter(|_| !class.is_interface()).map(Class::mirror)))
}

pub extern "C" fn is_assignable(env: &Env, from: Ref, to: Ref) -> bool {
    env.enter(|| {
        let (from, to) = (from.class()?, to.class()?);
        Ok(if from.is_primitive() || to.is_primitive() { from == to } else { from.is_subtype_of(to) })
    })
}

pub extern "C" fn module(env: &Env, class: Ref) -> Ref {
    env.enter_for(|| Ok(class.class()?.module().object()))
}

pub extern "C" fn from_reflected_method(env: &Env, reflected: Ref) -> Option<&'static Method> {
    env.enter(|| {
        let method = jaot_natives::method_of(reflected.to()?);
        method.holder().initialize().map(|()| Some(method))
    })
}

pub extern "C" fn from_reflected_field(env: &Env, reflected: Ref) -> Option<&'static Field> {
    env.enter(|| {
        let field = jaot_natives::field_of(reflected.to()?);
        field.holder().initialize().map(|()| Some(field))
    })
}

pub extern "C" fn to_reflected_method(env: &Env, _class: Ref, method: &'static Method) -> Ref {
    env.enter_for(|| jaot_natives::reflect_method(method))
}

pub extern "C" fn to_reflected_field(env: &Env, _class: Ref, field: &'static Field) -> Ref {
    env.enter_for(|| jaot_natives::reflect_field(field))
}

pub extern "C" fn allocate(env: &Env, class: Ref) -> Ref {
    env.enter_for(|| jaot_natives::allocate_instance(class.class()?))
}

pub extern "C" fn of_object(env: &Env, object: Ref) -> Ref {
    env.enter_for(|| Ok(object.to::<Object>()?.class().mirror()))
}

pub extern "C" fn is_instance(env: &Env, object: Ref, class: Ref) -> bool {
    env.enter(|| object.get().map_or(Ok(true), |object| Ok(object.is_instance_of(class.class()?))))
}

pub extern "C" fn is_virtual_thread(env: &Env, object: Ref) -> bool {
    env.enter(|| Ok(object.get().is_some_and(|object| object.is_instance_of(VIRTUAL_THREAD.get()))))
}

pub extern "C" fn enter_monitor(env: &Env, object: Ref) -> Status {
    env.enter(|| {
        monitor::enter(Thread::current(), object.to()?);
        Ok(Status::OK)
    })
}

pub extern "C" fn exit_monitor(env: &Env, object: Ref) -> Status {
    env.enter(|| monitor::exit(Thread::current(), object.to()?).map(|()| Status::OK))
}
