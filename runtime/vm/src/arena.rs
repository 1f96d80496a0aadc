//! The memory that class metadata lives in. It is at fixed addresses below 4 GiB and an image is a copy of it, so what
//! goes in may point only to the arena and to immortal objects.
//!
//! Metadata that can be unloaded is in units of the heap instead; see [`Arena`].

use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::ops::{Deref, Range};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicUsize};

use crate::{Class, Result, Throw, root, vm};

static NEXT: AtomicUsize = AtomicUsize::new(0);
static END: AtomicUsize = AtomicUsize::new(0);

pub(crate) fn open(range: Range<usize>) -> std::io::Result<()> {
    jaot_c_shim::linux::reserve(range.clone())?;
    NEXT.store(range.start, Relaxed);
    END.store(range.end, Relaxed);
    Ok(())
}

/// The address after the last allocation.
pub(crate) fn top() -> usize {
    NEXT.load(Relaxed)
}

/// Zeroed memory that is never freed, aligned to eight bytes.
pub(crate) fn reserve(size: usize) -> usize {
    let start = NEXT.fetch_add(size.next_multiple_of(8), Relaxed);
    if start + size > END.load(Relaxed) { exhausted() } else { start }
}

fn exhausted() -> ! {
    crate::fatal("out of memory for class metadata")
}

pub fn new<T>(value: T) -> &'static T {
    Arena::PERMANENT.put(value)
}

pub fn list<T>(items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>) -> &'static [T] {
    Arena::PERMANENT.list(items)
}

pub fn bytes(source: &[u8]) -> &'static [u8] {
    Arena::PERMANENT.bytes(source)
}

/// Where metadata goes: for good, or in a unit of the heap that dies with a custom loader or a hidden class.
///
/// References into a unit are `'static` only as an [`crate::Object`] is: one on the stack keeps the unit alive, and any
/// other needs something else that does. Metadata that points into another unit keeps it with a [`crate::Handle`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Arena(Option<usize>);

impl Arena {
    pub const PERMANENT: Self = Self(None);

    /// A unit starts with the list of its classes. Nothing in an image can be unloaded.
    pub(crate) fn unloadable() -> Self {
        let start = || vm().heap.allocate_in_unit(None, size_of::<Chain<Class>>()).unwrap_or_else(|| exhausted());
        Self((!vm().is_building).then(start))
    }

    /// # Safety
    /// `unit` must be the first address of a unit that has not been reclaimed.
    pub(crate) unsafe fn at(unit: usize) -> Self {
        Self(Some(unit))
    }

    /// The arena that some metadata is in.
    #[inline]
    pub fn of<T>(metadata: &T) -> Self {
        Self(jaot_heap::unit_of(std::ptr::from_ref(metadata) as usize))
    }

    pub(crate) fn classes(self) -> &'static Chain<Class> {
        // SAFETY: zeroed memory is an empty chain.
        self.0.map_or(&root().classes, |unit| unsafe { at(unit as u32) })
    }

    /// Zeroed memory, aligned to eight bytes.
    pub(crate) fn reserve(self, size: usize) -> usize {
        match self.0 {
            None => reserve(size),
            Some(unit) if size == 0 => unit,
            unit => vm().heap.allocate_in_unit(unit, size).unwrap_or_else(|| exhausted()),
        }
    }

    /// Zeroed memory for objects that never move and live as long as the arena. `format` writes their headers.
    pub(crate) fn reserve_objects(self, size: usize, format: impl FnOnce(usize)) -> Result<usize> {
        let start = match self.0 {
            None => vm().heap.allocate_immortal(size, format),
            Some(unit) => vm().heap.allocate_objects_in_unit(unit, size, format),
        };
        start.ok_or_else(|| Throw::out_of_memory("Metaspace"))
    }

    pub fn put<T>(self, value: T) -> &'static T {
        &self.list([value])[0]
    }

    pub fn list<T>(self, items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>) -> &'static [T] {
        const { assert!(align_of::<T>() <= 8 && !std::mem::needs_drop::<T>()) };
        let items = items.into_iter();
        let capacity = items.len();
        let start = self.reserve(size_of::<T>() * capacity) as *mut T;
        // SAFETY: the memory is fresh, aligned, and has room for `capacity` items.
        let write = |(index, item)| unsafe { start.add(index).write(item) };
        let length = items.take(capacity).enumerate().map(write).count();
        // SAFETY: `length` items were written, and the arena is never unmapped.
        unsafe { std::slice::from_raw_parts(start, length) }
    }

    pub fn bytes(self, source: &[u8]) -> &'static [u8] {
        self.list(source.iter().copied())
    }
}

/// The 32-bit address of something in the arena.
#[inline]
pub fn address<T>(value: &T) -> u32 {
    std::ptr::from_ref(value) as usize as u32
}

/// The value at a 32-bit address.
///
/// # Safety
/// A `T` must have been put there.
#[inline]
pub unsafe fn at<T>(address: u32) -> &'static T {
    // SAFETY: the caller's contract.
    unsafe { &*(address as usize as *const T) }
}

/// A `&'static T` into the arena, in 32 bits.
#[repr(transparent)]
pub struct Ptr<T: 'static>(NonZeroU32, PhantomData<&'static T>);

impl<T> Ptr<T> {
    pub fn new(value: &'static T) -> Self {
        // SAFETY: `value` is there already.
        unsafe { Self::promised(std::ptr::from_ref(value) as usize) }
    }

    /// # Safety
    /// A `T` must be at `address` before the pointer is followed.
    pub(crate) unsafe fn promised(address: usize) -> Self {
        Self(u32::try_from(address).ok().and_then(NonZeroU32::new).expect("an arena address"), PhantomData)
    }

    #[inline]
    pub fn get(self) -> &'static T {
        // SAFETY: guaranteed by the constructors.
        unsafe { at(self.0.get()) }
    }

    pub fn address(self) -> u32 {
        self.0.get()
    }
}

impl<T> Clone for Ptr<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Ptr<T> {}

impl<T> Deref for Ptr<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.get()
    }
}

/// A `&'static [T]` into the arena, in 64 bits.
pub struct Span<T: 'static>(u32, u32, PhantomData<&'static T>);

impl<T> Span<T> {
    pub fn new(items: &'static [T]) -> Self {
        Self(u32::try_from(items.as_ptr() as usize).expect("an arena address"), items.len() as u32, PhantomData)
    }

    #[inline]
    pub fn get(&self) -> &'static [T] {
        // SAFETY: these are the parts of a static slice.
        unsafe { std::slice::from_raw_parts(self.0 as usize as *const T, self.1 as usize) }
    }
}

/// An `Option<&'static T>` into the arena that any thread may set.
#[repr(transparent)]
pub struct Slot<T: 'static>(AtomicU32, PhantomData<fn(T) -> T>);

impl<T> Default for Slot<T> {
    fn default() -> Self {
        Self::empty()
    }
}

impl<T> Slot<T> {
    pub const fn empty() -> Self {
        Self(AtomicU32::new(0), PhantomData)
    }

    #[inline]
    pub fn get(&self) -> Option<&'static T> {
        NonZeroU32::new(self.0.load(Acquire)).map(|address| Ptr::<T>(address, PhantomData).get())
    }

    pub fn set(&self, value: &'static T) {
        self.0.store(Ptr::new(value).address(), Release);
    }

    /// Sets an empty slot, and returns what the slot then holds.
    pub fn fill(&self, value: &'static T) -> &'static T {
        let _ = self.0.compare_exchange(0, Ptr::new(value).address(), AcqRel, Acquire);
        self.get().unwrap_or(value)
    }
}

struct Link<T: 'static> {
    item: Ptr<T>,
    next: Option<Ptr<Link<T>>>,
}

/// A list that any thread may read or add to, newest first.
pub struct Chain<T: 'static>(Slot<Link<T>>);

impl<T> Default for Chain<T> {
    fn default() -> Self {
        Self(Slot::default())
    }
}

impl<T> Chain<T> {
    pub fn push(&self, item: &'static T) {
        let link = Arena::of(self).reserve(size_of::<Link<T>>());
        let _ = self.0.0.fetch_update(AcqRel, Acquire, |first| {
            let next = NonZeroU32::new(first).map(|address| Ptr(address, PhantomData));
            // SAFETY: the link is this call's alone until the exchange succeeds.
            unsafe { (link as *mut Link<T>).write(Link { item: Ptr::new(item), next }) };
            Some(link as u32)
        });
    }

    pub fn iter(&self) -> impl Iterator<Item = &'static T> + use<T> {
        std::iter::successors(self.0.get(), |link| link.next.map(Ptr::get)).map(|link| link.item.get())
    }
}
