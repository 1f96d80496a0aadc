//! The function table, in the order of `JNINativeInterface_` in `jni.h`.

use std::sync::LazyLock;

use jaot_c_shim::jni::{CONSTRUCTIONS, NONVIRTUAL_CALLS, STATIC_CALLS, VIRTUAL_CALLS};

use super::field::Boolean;
use super::reference::Ref;
use super::{array, bind, call, class, exception, field, invocation, reference, string};

macro_rules! functions {
    ($($function:expr),* $(,)?) => { &[$($function as *const () as usize),*] };
}

/// A generic function for each primitive type, after those for the types given.
macro_rules! each_type {
    ($module:ident::$function:ident: $($first:ty),*) => {
        each_type!(@all $module::$function: $($first,)* i8, u16, i16, i32, i64, f32, f64)
    };
    (@all $module:ident::$function:ident: $($type:ty),*) => { functions![$($module::$function::<$type>),*] };
}

pub static FUNCTIONS: LazyLock<[usize; 236]> = LazyLock::new(|| {
    let runs: &[&[usize]] = &[
        &[0; 4],
        functions![
            invocation::version,
            class::define,
            class::find,
            class::from_reflected_method,
            class::from_reflected_field,
            class::to_reflected_method,
            class::superclass,
            class::is_assignable,
            class::to_reflected_field,
            exception::throw,
            exception::throw_new,
            exception::occurred,
            exception::describe,
            exception::clear,
            exception::fatal_error,
            reference::push_frame,
            reference::pop_frame,
            reference::new_global,
            reference::delete_global_or_weak,
            reference::delete_local,
            reference::is_same,
            reference::new_local,
            reference::ensure_capacity,
            class::allocate,
        ],
        &CONSTRUCTIONS,
        functions![class::of_object, class::is_instance, call::find::<false>],
        &VIRTUAL_CALLS,
        &NONVIRTUAL_CALLS,
        functions![field::find::<false>],
        each_type!(field::get: Ref, Boolean),
        each_type!(field::set: Ref, Boolean),
        functions![call::find::<true>],
        &STATIC_CALLS,
        functions![field::find::<true>],
        each_type!(field::get: Ref, Boolean),
        each_type!(field::set: Ref, Boolean),
        functions![string::new, string::length, string::chars, string::release],
        functions![string::new_utf, string::utf_length, string::utf_chars, string::release],
        functions![array::length, array::new_of_objects, array::get_object, array::set_object],
        each_type!(array::new: bool),
        each_type!(array::get_elements: u8),
        each_type!(array::release_elements: u8),
        each_type!(array::get_region: u8),
        each_type!(array::set_region: u8),
        functions![
            bind::register,
            bind::unregister,
            class::enter_monitor,
            class::exit_monitor,
            invocation::get_java_vm,
            string::region,
            string::utf_region,
            array::get_critical,
            array::release_critical,
            string::chars,
            string::release,
            reference::new_weak,
            reference::delete_global_or_weak,
            exception::check,
            array::new_buffer,
            array::buffer_address,
            array::buffer_capacity,
            reference::kind,
            class::module,
            class::is_virtual_thread,
            string::long_utf_length,
        ],
    ];
    runs.concat().try_into().expect("the size of the table in jni.h")
});
