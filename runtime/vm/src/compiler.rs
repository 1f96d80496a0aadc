//! What the compiler asks of the VM, beyond reading [`Class`], [`Method`], [`Field`] and [`crate::Pool`].
//!
//! Between booting for a build and taking the snapshot no Java code runs, so objects stay where they are and the set
//! of initialised classes does not change. In that time any thread may:
//! - load classes through the built-in loaders ([`Loader::load`]) and verify them ([`Class::link`]);
//! - resolve instructions: `Pool::class`, `instantiable_class`, `field`, `target` and `number`,
//!   [`Method::field_to_write`], and [`crate::CallSite::generated`] of [`Method::call_site`];
//! - select methods ([`Class::select_interface_method`], [`Class::virtual_method`]) and read objects.
//!
//! An error from any of these means that the instruction should be left to the interpreter, which will throw it.
//! Only the thread that booted may allocate, and so call [`intern`] and [`keep`]. It may collect, so it does that
//! while no other thread holds an [`Object`].
//!
//! Compiled code of a class may assume that the class is initialised, or being initialised by the running thread.
//! A [`crate::CallSite`] starts with its `LinkedCall`. For [`crate::Polymorphic`] calls, the `int` field
//! `MemberName.vmTarget` holds the address of a [`Method`], whose `vtable_index` and `hash` have fixed offsets;
//! `LinkToInterface` uses the interface table, and so does `LinkToVirtual` for a method that has no virtual-table slot.
//! The `int` field `Class.vmClass` holds a mirror's class.

use jaot_classfile::{Kind, Mutf8};

use crate::model::traits;
use crate::{Class, Field, Handle, Loader, Method, Object, Origin, Result, Value, root, string};

/// Every class loaded so far, hidden and array classes included, newest first.
pub fn classes() -> impl Iterator<Item = &'static Class> {
    root().classes.iter()
}

/// The class or array class that code on the class path or in the JDK means by `name`.
pub fn load(name: &Mutf8) -> Result<&'static Class> {
    Loader::application().load(name)
}

/// Whether the class will be initialised in the image, so that no code needs to check. That holds for those that
/// booting initialised, and for those whose initialisation runs no code that a program could notice.
/// For a class of the JDK the answer does not depend on the application.
pub fn is_initialized_in_image(class: &'static Class) -> bool {
    class.is_initialized()
        || (class.initializer().is_none() || matches!(class.origin, Origin::CallSite(..)))
            && class.link().is_ok()
            && class.state() == crate::State::Linked
            && class.initialized_before().into_iter().all(is_initialized_in_image)
}

/// The value of a static field, if it will be the same whenever the executable runs. The fields of a class that is
/// initialised only for the snapshot are not known yet; see [`Field::constant_value`] for those.
pub fn constant_static(field: &Field) -> Option<Value> {
    let value = (field.holder().is_initialized() && !field.has(traits::REASSIGNED)).then(|| field.get_static())?;
    let is_system_stream = field.holder().name() == "java/lang/System" && field.kind == Kind::Reference;
    (field.is_final() && !is_system_stream || field.has(traits::STABLE) && value.0 != 0).then_some(value)
}

/// The value of an instance field of an object in the image, if it will never change.
pub fn constant_field(object: Object, field: &Field) -> Option<Value> {
    let holder = field.holder();
    let value = (object.is_instance_of(holder) && !field.has(traits::REASSIGNED)).then(|| field.get(object))?;
    // As in HotSpot, the final fields of these packages are trusted although reflection could reach them.
    let is_trusted = field.is_trusted_final()
        || field.is_final() && matches!(&**holder.name().package(), b"java/lang" | b"java/lang/invoke" | b"sun/invoke");
    let is_stable = field.has(traits::STABLE) && value.0 != 0;
    (is_trusted || is_stable).then_some(value)
}

/// The interned string. Read its address from the handle after the snapshot.
pub fn intern(text: &Mutf8) -> Result<&'static Handle> {
    Handle::new(Some(string::intern_mutf8(text)?))
}

/// Keeps an object in the image. Read its address from the handle after the snapshot.
pub fn keep(object: Object) -> Result<&'static Handle> {
    Handle::new(Some(object))
}

/// The method that `invokeBasic` on this method handle calls, if its form has been prepared.
pub fn basic_target(method_handle: Object) -> Option<&'static Method> {
    crate::interpreter::basic_target(method_handle)
}
