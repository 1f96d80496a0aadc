//! Loading, linking and initialising classes, and resolving what their code refers to (JVMS 5).

mod access;
mod array;
mod call_site;
mod constant;
mod constraints;
mod define;
mod dispatch;
mod initialize;
mod layout;
mod link;
mod loader;
mod lookup;
mod mirror;
mod pool;
pub mod unload;

pub use call_site::CallSite;
pub use constant::{member_target, method_type, set_member_target};
pub(crate) use define::define_primitive;
pub use define::{Definition, Hidden};
pub use loader::{Loader, LoaderKind};
pub(crate) use mirror::make_first_mirrors;
pub use pool::{Polymorphic, Pool, SavedError, Target};
