//! The one VM of a process: the state that an image keeps, and the state of this run.

use std::io;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

use jaot_abi::address::{HEAP, LATE_METADATA, METADATA};
use jaot_abi::class::InterfaceSlot;
use jaot_classfile::Kind;
use jaot_frames::FrameTable;
use jaot_heap::{Config, Heap, ImageHeap};
use jaot_sources::Sources;

use crate::arena::{self, Chain, Ptr, Slot};
use crate::image::Sealed;
use crate::load::{self, LoaderKind};
use crate::native::Library;
use crate::{Class, Handle, Loader, Module, Options, Result};

/// Where all metadata is reached from. It is the first thing in the arena.
pub(crate) struct Root {
    /// By [`LoaderKind`].
    pub loaders: [&'static Loader; 3],
    pub java_base: &'static Module,
    /// By [`Kind`].
    pub primitives: [Slot<Class>; 10],
    pub classes: Chain<Class>,
    pub has_mirrors: AtomicBool,
    pub empty_interface_slot: InterfaceSlot,
    pub interned_strings: Slot<Handle>,
    pub interned_count: AtomicU32,
    /// What is thrown when there is no room even for an error.
    pub last_resort_error: Slot<Handle>,
    pub next_thread_id: AtomicU64,
    /// The `java.lang.Thread` that booted the JDK, which the main thread of an executable takes over.
    pub main_thread: Slot<Handle>,
    pub main_group: Slot<Handle>,
    pub system_group: Slot<Handle>,
    pub sealed: Slot<Sealed>,
}

#[inline]
pub(crate) fn root() -> &'static Root {
    // SAFETY: the root is written or mapped before anything else in this crate can run.
    unsafe { arena::at(METADATA.start as u32) }
}

pub struct Vm {
    pub heap: Heap,
    pub sources: &'static dyn Sources,
    pub options: Options,
    /// Whether this VM is booting to become an image, and so must not learn anything about this machine.
    pub is_building: bool,
    pub(crate) libraries: &'static [Library],
    pub(crate) frames: Option<FrameTable>,
}

static VM: OnceLock<Vm> = OnceLock::new();

#[inline]
pub fn vm() -> &'static Vm {
    VM.get().expect("the VM has started")
}

/// As in HotSpot: a quarter of the memory, or up to half where there is little.
fn default_max_heap() -> usize {
    let memory = jaot_c_shim::cgroup::memory();
    (memory / 4).max((memory / 2).min(128 << 20))
}

fn open_heap(options: &Options, image: Option<ImageHeap>) -> io::Result<Heap> {
    Heap::new(Config {
        max_bytes: options.max_heap.unwrap_or_else(default_max_heap).min(HEAP.len()),
        initial_bytes: options.initial_heap.unwrap_or(0),
        referent_offset: root().sealed.get().map_or(0, |sealed| sealed.reference_offsets.0),
        discovered_offset: root().sealed.get().map_or(0, |sealed| sealed.reference_offsets.1),
        stress: options.gc_stress,
        verbose: options.verbose_gc,
        image,
    })
}

impl Vm {
    /// Starts a VM that has nothing loaded. [`Vm::load_first_classes`] comes next.
    pub fn start_empty(
        options: Options,
        sources: &'static dyn Sources,
        libraries: &'static [Library],
        is_building: bool,
    ) -> io::Result<()> {
        arena::open(METADATA)?;
        let place = arena::reserve(size_of::<Root>()) as *mut Root;
        let loaders = [LoaderKind::Boot, LoaderKind::Platform, LoaderKind::Application]
            .map(|kind| Loader::new(kind, arena::Arena::PERMANENT));
        let root = Root {
            loaders,
            java_base: Module::new(Ptr::new(loaders[0]), Some("java.base"), false),
            primitives: Default::default(),
            classes: Chain::default(),
            has_mirrors: AtomicBool::new(false),
            empty_interface_slot: InterfaceSlot::default(),
            interned_strings: Slot::default(),
            interned_count: AtomicU32::new(0),
            last_resort_error: Slot::default(),
            next_thread_id: AtomicU64::new(crate::threads::FIRST_THREAD_ID),
            main_thread: Slot::default(),
            main_group: Slot::default(),
            system_group: Slot::default(),
            sealed: Slot::default(),
        };
        // SAFETY: the place was reserved for it.
        unsafe { place.write(root) };
        let heap = open_heap(&options, None)?;
        VM.get_or_init(|| Self { heap, sources, options, is_building, libraries, frames: None });
        Ok(())
    }

    /// Resumes the VM of the executable's image.
    ///
    /// # Safety
    /// The process must be an executable that jaot linked.
    pub unsafe fn start_from_image(
        options: Options,
        sources: &'static dyn Sources,
        libraries: &'static [Library],
    ) -> io::Result<()> {
        let sealed = root().sealed.get().ok_or(io::ErrorKind::InvalidData)?;
        arena::open(LATE_METADATA.start..jaot_heap::UNIT_SPACE.start)?;
        let heap = open_heap(&options, Some(sealed.heap))?;
        // SAFETY: the linker put the table there.
        let frames = Some(unsafe { FrameTable::at(sealed.frame_table) });
        VM.get_or_init(|| Self { heap, sources, options, is_building: false, libraries, frames });
        Ok(())
    }

    /// With the classes of the image and those since unloaded, and without arrays and primitives.
    pub fn class_count(&self) -> usize {
        let permanent = root().classes.iter().filter(|class| !class.is_array() && !class.is_primitive());
        permanent.count() + load::unload::defined_and_unloaded().0
    }

    /// The size of the class metadata, with that of the image.
    pub fn metadata_bytes(&self) -> usize {
        match (arena::top(), root().sealed.get()) {
            (top, Some(sealed)) if LATE_METADATA.contains(&top) => {
                arena::address(sealed) as usize - METADATA.start + top - LATE_METADATA.start
            }
            (top, _) => top - METADATA.start,
        }
    }

    /// Loads what the VM needs before any Java code can run.
    pub fn load_first_classes() -> Result<()> {
        for kind in Kind::PRIMITIVES {
            root().primitives[kind as usize].set(load::define_primitive(kind));
        }
        load::make_first_mirrors()?;
        let (referent, discovered) = crate::collect::reference_offsets();
        vm().heap.set_reference_offsets(referent, discovered);
        Ok(())
    }
}
