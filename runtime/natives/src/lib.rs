//! The JDK's native methods that concern the virtual machine.

mod array;
mod class;
mod class_loader;
mod constant_pool;
mod invoke;
mod member;
mod memory;
mod module;
mod object;
mod proxy;
mod reflective_call;
mod sources;
mod stack;
mod system;
mod thread;

use jaot_vm::native::Library;
pub use member::{field_of, method_of, reflect_field, reflect_method};
pub use memory::allocate_instance;
pub use system::withdraw_placeholders;

pub static LIBRARIES: &[Library] = &[
    object::NATIVES,
    system::NATIVES,
    thread::NATIVES,
    memory::ACCESSORS,
    memory::NATIVES,
    class::NATIVES,
    class_loader::NATIVES,
    module::NATIVES,
    stack::NATIVES,
    array::NATIVES,
    member::NATIVES,
    reflective_call::NATIVES,
    constant_pool::NATIVES,
    invoke::NATIVES,
    proxy::NATIVES,
    sources::NATIVES,
];
