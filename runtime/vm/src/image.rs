//! Turning the running VM into an image.

use std::sync::atomic::Ordering::Relaxed;

use jaot_abi::address::METADATA;
use jaot_abi::call::Entry;
use jaot_classfile::Kind;
use jaot_heap::ImageHeap;
use rustc_hash::FxHashSet;

use crate::{Class, FromValue, Handle, Method, Object, Result, State, Stored, Value, arena, collect, compiler, root};

/// What an executable needs to resume its image.
pub(crate) struct Sealed {
    pub heap: ImageHeap,
    pub reference_offsets: (u32, u32),
    pub frame_table: usize,
    /// The address of what the launcher left for itself.
    pub launch: u32,
}

/// The heap of an image. From now on no Java code may run and no class may be loaded.
pub struct Snapshot {
    heap: ImageHeap,
    /// What goes at the start of the immortal space.
    pub heap_bytes: &'static [u8],
}

/// Initialises the classes that compiled code takes to be initialised.
pub fn initialize_promised_classes() -> Result<()> {
    loop {
        let loaded: Vec<_> = compiler::classes().filter(|class| !class.is_initialized()).collect();
        let promised: Vec<_> =
            loaded.into_iter().rev().filter(|class| compiler::is_initialized_in_image(class)).collect();
        if promised.is_empty() {
            return Ok(());
        }
        promised.into_iter().try_for_each(crate::Class::initialize)?;
    }
}

/// Makes a class that booting initialised uninitialised again, so that each run initialises it afresh.
pub fn forget_initialization(class: &Class) {
    class.fields().iter().filter(|field| field.is_static()).for_each(|field| field.set_static(Value(0)));
    class.set_state(State::Linked);
}

/// Visits every object that the image would keep for the static fields and mirrors of the loaded classes.
pub fn for_each_object(mut visit: impl FnMut(Object)) {
    let mut unvisited: Vec<Object> = root().main_thread.get().and_then(Handle::get).into_iter().collect();
    for class in compiler::classes() {
        let references = class.fields().iter().filter(|field| field.is_static() && field.kind == Kind::Reference);
        unvisited
            .extend(references.filter_map(|field| Object::from_value(field.get_static()).ok()).chain([class.mirror()]));
    }
    let mut seen = FxHashSet::default();
    while let Some(object) = unvisited.pop() {
        if seen.insert(object.address()) {
            visit(object);
            // SAFETY: nothing allocates meanwhile, and the collector names only slots that hold references.
            unsafe {
                jaot_heap::for_each_reference(object.address(), |slot| unvisited.extend(Option::<Object>::load(slot)))
            };
        }
    }
}

impl Snapshot {
    /// Moves every object that a handle or a class can reach to its final address. Objects on the stack go stale.
    pub fn take() -> std::result::Result<Self, String> {
        collect::snapshot().map(|(heap, heap_bytes)| Self { heap, heap_bytes })
    }

    /// Gives the methods their code, and returns what goes at the start of the metadata area.
    pub fn seal<T: 'static>(
        &self,
        code: impl IntoIterator<Item = (&'static Method, u32)>,
        frame_table: u32,
        launch: T,
    ) -> &'static [u8] {
        for (method, address) in code {
            method.entry.store(Entry::new(method.address(), address).0, Relaxed);
        }
        for class in compiler::classes() {
            class.refresh_tables();
            for method in class.methods() {
                method.body.store(std::ptr::null_mut(), Relaxed);
                method.call_sites.iter().for_each(crate::CallSite::refresh);
            }
        }
        root().sealed.set(arena::new(Sealed {
            heap: self.heap,
            reference_offsets: collect::reference_offsets(),
            frame_table: frame_table as usize,
            launch: arena::address(arena::new(launch)),
        }));
        // SAFETY: this is the used part of the arena, and nothing changes it any more.
        unsafe { std::slice::from_raw_parts(METADATA.start as *const u8, arena::top() - METADATA.start) }
    }
}

/// What was passed to [`Snapshot::seal`] as `launch`.
///
/// # Safety
/// The process must be an executable that jaot linked, and `T` the type that was passed.
pub unsafe fn launch_data<T>() -> &'static T {
    // SAFETY: the caller's contract.
    unsafe { arena::at(root().sealed.get().expect("an image").launch) }
}
