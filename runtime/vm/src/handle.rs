//! Strong references from metadata and from Rust's heap.
//!
//! A handle is an element of an immortal `Object[]`. So its address is fixed, and the card table tells the collector
//! which handles it has to look at.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::AtomicU32;

use jaot_abi::object::{REFERENCE_SIZE, array_base, array_size};

use crate::arena::Arena;
use crate::{Array, Object, Result, Stored, known, lock};

const CHUNK_LENGTH: usize = 253;

#[repr(transparent)]
pub struct Handle(AtomicU32);

struct Unused {
    fresh: Range<usize>,
    released: Vec<usize>,
}

static UNUSED: Mutex<Unused> = Mutex::new(Unused { fresh: 0..0, released: Vec::new() });

impl Handle {
    /// Never collects.
    pub fn new(object: Option<Object>) -> Result<&'static Self> {
        let chunk_class = known::OBJECT.get().array_class()?;
        let mut unused = lock(&UNUSED);
        if unused.fresh.is_empty() && unused.released.is_empty() {
            // SAFETY: the memory is zeroed and has the array's size.
            let format = |start| _ = unsafe { Object::format(start, chunk_class, CHUNK_LENGTH as u32) };
            let first = Arena::PERMANENT.reserve_objects(array_size(2, CHUNK_LENGTH), format)? + array_base(2);
            unused.fresh = first..first + CHUNK_LENGTH * REFERENCE_SIZE;
        }
        let address = unused.released.pop().unwrap_or_else(|| {
            unused.fresh.start += REFERENCE_SIZE;
            unused.fresh.start - REFERENCE_SIZE
        });
        // SAFETY: this is an element of an immortal array that no other handle uses.
        let handle = unsafe { &*(address as *const Self) };
        handle.set(object);
        Ok(handle)
    }

    /// A handle that keeps its object alive only for as long as the arena lives. It must not be released.
    pub(crate) fn within(arena: Arena, object: Option<Object>) -> Result<&'static Self> {
        if arena == Arena::PERMANENT {
            return Self::new(object);
        }
        let cell = arena.object_cell()?;
        cell.set(0, object);
        // SAFETY: this is an element of an array that never moves.
        Ok(unsafe { &*(cell.place(0) as *const Self) })
    }

    #[inline]
    pub fn get(&self) -> Option<Object> {
        // SAFETY: a handle is an element of an `Object[]`.
        unsafe { Stored::load(self.0.as_ptr() as usize) }
    }

    pub fn set(&self, object: Option<Object>) {
        // SAFETY: a handle is an element of an `Object[]`.
        unsafe { object.store(self.0.as_ptr() as usize) }
    }

    /// Lets go of the object. A later [`Handle::new`] may return this handle again.
    pub fn release(&'static self) {
        self.set(None);
        lock(&UNUSED).released.push(self.0.as_ptr() as usize);
    }
}

impl Arena {
    /// An `Object[1]` in the arena.
    pub(crate) fn object_cell(self) -> Result<Array> {
        let class = known::OBJECT.get().array_class()?;
        // SAFETY: the memory is zeroed and has the array's size.
        let start = self.reserve_objects(array_size(2, 1), |start| _ = unsafe { Object::format(start, class, 1) })?;
        // SAFETY: its header was just written.
        Ok(Array::cast(unsafe { Object::at(start) }).expect("an array of references"))
    }

    /// Keeps a class from being unloaded before this arena is.
    pub(crate) fn keep(self, class: &crate::Class) -> Result<()> {
        let is_safe = [Self::PERMANENT, self].contains(&Self::of(class));
        if is_safe { Ok(()) } else { Handle::within(self, Some(class.mirror())).map(drop) }
    }
}
