//! The JDK's native methods that concern the operating system. The whole crate is specific to Linux.

#[macro_use]
mod sys;

mod descriptor;
pub mod encoding;
mod home;
mod io;
mod locale;
mod path;
mod properties;
mod signal;
mod users;

pub use home::mount_home;
use jaot_vm::native::Library;
pub use signal::install_default_signals;

pub static LIBRARIES: &[Library] =
    &[io::streams::NATIVES, io::file_system::NATIVES, io::console::NATIVES, properties::NATIVES, signal::NATIVES];
