//! Compiled methods: their cache, layout and linking. Nothing here knows LLVM or the VM.
//!
//! A back end makes a [`MachineCode`] for each method, which a [`Cache`] keeps between builds. [`CodeArea::new`] places
//! them and resolves their symbols, and [`Linker::link`] joins the result with the image and the runtime.

mod cache;
mod elf;
mod layout;
mod linker;
mod pack;
mod provenance;
mod record;
mod x86_64;

pub use cache::{Cache, Key};
pub use elf::{Contents, Image};
pub use layout::{CodeArea, ExternalReference, LayoutError, Method, PlacedCode};
pub use linker::{LinkError, Linker};
pub use provenance::{Caller, Executable, Provenance, Reason};
pub use record::{MachineCode, Relocation, RelocationKind, Site, Symbol, Target};
