//! Java objects: making them and reaching their fields.

use std::num::NonZeroUsize;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicU32, fence};

use jaot_abi::object::{HASH_SHIFT, HEADER_SIZE, LENGTH_OFFSET, REFERENCE_SHIFT, STATUS_OFFSET};
use jaot_classfile::Kind;

use crate::{Class, Field, Result, Thread, Value};

/// A reference that is not null. The crate's documentation says where one may be kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Object(NonZeroUsize);

/// A Rust type that stands for a field or array element.
pub trait Stored: Copy {
    const KIND: Kind;

    /// # Safety
    /// There must be a field or element of this kind at `address`, in an object that the caller keeps alive.
    unsafe fn load(address: usize) -> Self;

    /// # Safety
    /// As for [`Self::load`]; a reference must also fit the declared type.
    unsafe fn store(self, address: usize);
}

macro_rules! stored_primitives {
    ($($type:ty, $kind:ident;)*) => {$(
        impl Stored for $type {
            const KIND: Kind = Kind::$kind;

            #[inline]
            unsafe fn load(address: usize) -> Self {
                // SAFETY: the caller's contract. Java threads may race, so the compiler must assume nothing.
                unsafe { (address as *const Self).read_volatile() }
            }

            #[inline]
            unsafe fn store(self, address: usize) {
                // SAFETY: the caller's contract.
                unsafe { (address as *mut Self).write_volatile(self) }
            }
        }
    )*};
}

stored_primitives! { i8, Byte; u8, Byte; u16, Char; i16, Short; i32, Int; i64, Long; f32, Float; f64, Double; }

impl Stored for bool {
    const KIND: Kind = Kind::Boolean;

    #[inline]
    unsafe fn load(address: usize) -> Self {
        // SAFETY: the caller's contract.
        unsafe { u8::load(address) != 0 }
    }

    #[inline]
    unsafe fn store(self, address: usize) {
        // SAFETY: the caller's contract.
        unsafe { u8::from(self).store(address) }
    }
}

impl Stored for Option<Object> {
    const KIND: Kind = Kind::Reference;

    #[inline]
    unsafe fn load(address: usize) -> Self {
        // SAFETY: the caller's contract.
        unsafe { Object::decompress(AtomicU32::from_ptr(address as *mut u32).load(Acquire)) }
    }

    #[inline]
    unsafe fn store(self, address: usize) {
        // SAFETY: the caller's contract.
        unsafe { AtomicU32::from_ptr(address as *mut u32) }.store(Object::compress(self), Release);
        jaot_heap::mark_card(address);
    }
}

impl Value {
    /// # Safety
    /// As for [`Stored::load`].
    #[inline]
    pub unsafe fn load(kind: Kind, address: usize) -> Self {
        // SAFETY: the caller's contract.
        unsafe {
            match kind {
                Kind::Boolean | Kind::Byte | Kind::Void => i8::load(address).into(),
                Kind::Char => u16::load(address).into(),
                Kind::Short => i16::load(address).into(),
                Kind::Int | Kind::Float => i32::load(address).into(),
                Kind::Long | Kind::Double => i64::load(address).into(),
                Kind::Reference => Option::<Object>::load(address).into(),
            }
        }
    }

    /// # Safety
    /// As for [`Stored::store`].
    #[inline]
    pub unsafe fn store(self, kind: Kind, address: usize) {
        // SAFETY: the caller's contract.
        unsafe {
            match kind {
                Kind::Boolean | Kind::Void => (self.0 as u8 & 1).store(address),
                Kind::Byte => (self.0 as u8).store(address),
                Kind::Char | Kind::Short => (self.0 as u16).store(address),
                Kind::Int | Kind::Float => (self.0 as i32).store(address),
                Kind::Long | Kind::Double => (self.0 as i64).store(address),
                Kind::Reference => Object::nullable(self.0 as usize).store(address),
            }
        }
    }
}

impl Object {
    /// A zeroed instance of a concrete class, which this initialises. No constructor runs.
    pub fn new(class: &'static Class) -> Result<Self> {
        assert!(!class.is_abstract());
        class.initialize()?;
        Thread::current().allocate(class, class.head.base_size as usize, 0)
    }

    /// # Safety
    /// An object must be at `address`.
    #[inline]
    pub unsafe fn at(address: usize) -> Self {
        // SAFETY: no object is at zero.
        Self(unsafe { NonZeroUsize::new_unchecked(address) })
    }

    /// # Safety
    /// `address` must be zero or an object's.
    #[inline]
    pub unsafe fn nullable(address: usize) -> Option<Self> {
        NonZeroUsize::new(address).map(Self)
    }

    /// # Safety
    /// `bits` must be a reference as the heap stores it.
    #[inline]
    pub unsafe fn decompress(bits: u32) -> Option<Self> {
        NonZeroUsize::new((bits as usize) << REFERENCE_SHIFT).map(Self)
    }

    #[inline]
    pub fn compress(object: Option<Self>) -> u32 {
        (object.map_or(0, Self::address) >> REFERENCE_SHIFT) as u32
    }

    /// Writes a header, and the length if it is not zero.
    ///
    /// # Safety
    /// `address` must start zeroed heap memory of the object's size.
    #[inline]
    pub(crate) unsafe fn format(address: usize, class: &Class, length: u32) -> Self {
        // SAFETY: the caller's contract.
        unsafe {
            (address as *mut u32).write(class.address());
            if length != 0 {
                ((address + LENGTH_OFFSET) as *mut u32).write(length);
            }
            Self::at(address)
        }
    }

    #[inline]
    pub fn address(self) -> usize {
        self.0.get()
    }

    #[inline]
    pub fn class(self) -> &'static Class {
        // SAFETY: an object starts with its class's address.
        unsafe { Class::at((self.address() as *const u32).read()) }
    }

    #[inline]
    pub fn is_instance_of(self, class: &Class) -> bool {
        self.class().is_subtype_of(class)
    }

    /// The word with the lock bits and the hash. It stays valid while the caller holds the object.
    #[inline]
    pub(crate) fn status(&self) -> &AtomicU32 {
        // SAFETY: every object has this word.
        unsafe { AtomicU32::from_ptr((self.address() + STATUS_OFFSET) as *mut u32) }
    }

    pub fn identity_hash(self) -> i32 {
        let mut status = self.status().load(Relaxed);
        if status >> HASH_SHIFT == 0 {
            let hash = Thread::current().next_hash() << HASH_SHIFT;
            let install = |status: u32| (status >> HASH_SHIFT == 0).then_some(status | hash);
            status = self.status().fetch_update(AcqRel, Acquire, install).map_or_else(|first| first, |_| hash);
        }
        (status >> HASH_SHIFT) as i32
    }

    /// A shallow copy, whether or not the class is `Cloneable`.
    pub fn duplicate(self) -> Result<Self> {
        // SAFETY: this is an object.
        let size = unsafe { jaot_heap::object_size(self.address()) };
        let copy = Thread::current().allocate(self.class(), size, 0)?;
        let (from, to) = (self.address() + HEADER_SIZE, copy.address() + HEADER_SIZE);
        // SAFETY: both objects have that size, and the copy is new.
        unsafe { std::ptr::copy_nonoverlapping(from as *const u64, to as *mut u64, (size - HEADER_SIZE) / 8) };
        if size > HEADER_SIZE && self.class().head.shape != jaot_abi::class::Shape::PrimitiveArray {
            jaot_heap::mark_cards(to..copy.address() + size);
        }
        Ok(copy)
    }
}

impl Field {
    fn place_in(&self, object: Object) -> usize {
        assert!(!self.is_static() && object.is_instance_of(self.holder()));
        object.address() + self.offset as usize
    }

    pub fn get(&self, object: Object) -> Value {
        // SAFETY: the object has this field.
        unsafe { Value::load(self.kind, self.place_in(object)) }
    }

    pub fn get_static(&self) -> Value {
        // SAFETY: that is where the field is.
        unsafe { Value::load(self.kind, self.static_address()) }
    }

    /// The value must be of the field's type.
    pub(crate) fn set_static(&self, value: Value) {
        // SAFETY: that is where the field is.
        unsafe { self.write(self.static_address(), value) };
    }

    /// # Safety
    /// This field must be at `address`, and the value of its type.
    pub(crate) unsafe fn write(&self, address: usize, value: Value) {
        // SAFETY: the caller's contract.
        unsafe { value.store(self.kind, address) };
        if self.is_volatile() {
            fence(SeqCst);
        }
    }
}
