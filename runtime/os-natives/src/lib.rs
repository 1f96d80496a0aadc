//! The JDK's native methods that concern the operating system. The whole crate is specific to Linux.

#[macro_use]
mod fields;
#[macro_use]
mod sys;

mod channel;
mod descriptor;
pub mod encoding;
mod fs;
mod home;
mod io;
mod locale;
mod management;
mod net;
mod path;
mod preferences;
mod process;
mod properties;
mod signal;
mod time_zone;
mod trust_store;
mod users;
mod zip;

pub use home::mount_home;
use jaot_vm::native::Library;
pub use signal::install_default_signals;

pub static LIBRARIES: &[Library] = &[
    io::streams::NATIVES,
    io::file_system::NATIVES,
    io::console::NATIVES,
    properties::NATIVES,
    signal::NATIVES,
    fs::dispatcher::NATIVES,
    fs::linux::NATIVES,
    channel::file::NATIVES,
    channel::select::NATIVES,
    zip::NATIVES,
    time_zone::NATIVES,
    process::spawn::NATIVES,
    process::handle::NATIVES,
    net::socket::NATIVES,
    net::options::NATIVES,
    net::datagram::NATIVES,
    net::unix_domain::NATIVES,
    net::inherited::NATIVES,
    net::names::NATIVES,
    net::interfaces::NATIVES,
    preferences::NATIVES,
    management::runtime::NATIVES,
    management::memory::NATIVES,
    management::threads::NATIVES,
    management::machine::NATIVES,
];
