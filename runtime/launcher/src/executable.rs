//! The start of a built executable.

use std::ffi::OsString;

use jaot_sources::EmbeddedSources;
use jaot_vm::Vm;

use crate::{LIBRARIES, boot, launch, options_for_run};

static SOURCES: EmbeddedSources = EmbeddedSources::new();

/// What the build leaves in the image for the start. The strings are in the image too.
pub struct Launch {
    pub main_class: &'static str,
    pub options: &'static [&'static str],
}

/// # Safety
/// Only the C entry point of an executable that jaot linked calls this.
#[unsafe(no_mangle)]
unsafe extern "C" fn jaot_main() -> i32 {
    // SAFETY: `image::Frozen::seal` passed this type.
    let Launch { main_class, options } = unsafe { jaot_vm::image::launch_data() };
    let mut words = std::env::args_os();
    let called_as = words.next().unwrap_or_default();
    let arguments: Vec<OsString> = words.collect();
    let executable = std::env::current_exe().unwrap_or_else(|_| called_as.into());
    // No file can be below the executable, so the JDK's files that it carries can appear there.
    let home = executable.join("jdk");
    jaot_os_natives::mount_home(home.as_os_str().as_encoded_bytes());
    let options =
        options_for_run(&home.to_string_lossy(), &executable.to_string_lossy(), main_class, options, &arguments);
    // SAFETY: the caller's contract.
    launch(unsafe { Vm::start_from_image(options, &SOURCES, &LIBRARIES) }, boot::resume, main_class, &arguments)
}
