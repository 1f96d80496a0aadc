//! Java arrays.

use std::marker::PhantomData;
use std::ops::Range;

use jaot_abi::class::Shape;
use jaot_abi::object::{LENGTH_OFFSET, array_base, array_size};
use jaot_classfile::Kind;

use crate::{Class, FromValue, Object, Result, Stored, Thread, Throw, Value, known, throw};

/// The longest array that HotSpot allows.
const LONGEST: i32 = i32::MAX - 2;

/// An element type whose every bit pattern is valid. `u8` and `i8` both stand for `byte`.
pub trait Primitive: Stored {}

macro_rules! primitives {
    ($($type:ty),*) => { $(impl Primitive for $type {})* };
}
primitives!(u8, i8, u16, i16, i32, i64, f32, f64);

/// An array that is not null. `Array` alone is one of references.
#[derive(Clone, Copy)]
pub struct Array<T = Option<Object>>(Object, PhantomData<T>);

impl Object {
    /// A zeroed array of the array class `class`.
    #[inline]
    pub fn new_array(class: &'static Class, length: i32) -> Result<Self> {
        Thread::current().allocate(class, checked_size(class, length)?, length as u32)
    }

    /// Nested arrays, the outermost of class `class`.
    pub fn new_multi_array(class: &'static Class, lengths: &[i32]) -> Result<Self> {
        if let Some(negative) = lengths.iter().find(|&&length| length < 0) {
            return Err(Throw::new(throw::NEGATIVE_ARRAY_SIZE, negative));
        }
        let array = Self::new_array(class, lengths[0])?;
        if let (Some(component), [_, _, ..]) = (class.component(), lengths) {
            let rows: Array = Array(array, PhantomData);
            (0..rows.len()).try_for_each(|row| {
                Self::new_multi_array(component, &lengths[1..]).map(|it| rows.set(row, Some(it)))
            })?;
        }
        Ok(array)
    }

    /// `None` if this is no array.
    #[inline]
    pub fn array_length(self) -> Option<usize> {
        // SAFETY: an array has its length there.
        self.class().is_array().then(|| unsafe { i32::load(self.address() + LENGTH_OFFSET) } as usize)
    }

    /// Copies elements if all are in bounds and fit the destination, and says whether it did.
    #[inline]
    pub fn try_array_copy(self, from: i32, destination: Object, to: i32, length: i32) -> bool {
        let (class, target) = (self.class(), destination.class());
        let fits =
            |array: Object, start: i32| array.array_length().is_some_and(|it| start as usize + length as usize <= it);
        if (from | to | length) < 0 || !fits(self, from) || !fits(destination, to) {
            return false;
        }
        if class != target && !class.is_subtype_of(target) {
            return self.try_checked_copy(from as usize, destination, to as usize, length as usize);
        }
        let place = |array: Object, index: i32| {
            array.address() + class.head.base_size as usize + ((index as usize) << class.head.element_shift)
        };
        let (source, start, size) =
            (place(self, from), place(destination, to), (length as usize) << class.head.element_shift);
        // SAFETY: both ranges are in bounds and the elements are assignable.
        unsafe { std::ptr::copy(source as *const u8, start as *mut u8, size) };
        if class.head.shape == Shape::ReferenceArray && size > 0 {
            jaot_heap::mark_cards(start..start + size);
        }
        true
    }

    /// The arrays' classes differ, so they are different arrays.
    fn try_checked_copy(self, from: usize, destination: Object, to: usize, length: usize) -> bool {
        let (Some(source), Some(target)) = (<Array>::cast(self), <Array>::cast(destination)) else { return false };
        let fits = |element: &Option<Object>| {
            element.zip(destination.class().component()).is_none_or(|(it, class)| it.is_instance_of(class))
        };
        // Another thread may change the source, so each element is checked again as it is stored.
        let elements = || (from..from + length).map(|index| source.get(index));
        elements().all(|element| fits(&element))
            && elements().zip(to..).all(|(element, index)| fits(&element).then(|| target.set(index, element)).is_some())
    }
}

/// The size in bytes of an array of the array class `class`.
#[inline]
pub(crate) fn checked_size(class: &Class, length: i32) -> Result<usize> {
    match length {
        0..=LONGEST => Ok(array_size(class.head.element_shift.into(), length as usize)),
        ..0 => Err(Throw::new(throw::NEGATIVE_ARRAY_SIZE, length)),
        _ => Err(too_long()),
    }
}

fn too_long() -> Throw {
    Throw::out_of_memory("Requested array size exceeds VM limit")
}

impl<T: Stored> Array<T> {
    /// `None` unless the object is an array of this kind.
    #[inline]
    pub fn cast(object: Object) -> Option<Self> {
        (object.class().component()?.kind() == T::KIND).then_some(Self(object, PhantomData))
    }

    fn allocate(component: &'static Class, length: usize) -> Result<Self> {
        let array = Object::new_array(component.array_class()?, length.try_into().map_err(|_| too_long())?)?;
        Ok(Self(array, PhantomData))
    }

    #[inline]
    pub fn object(self) -> Object {
        self.0
    }

    #[inline]
    pub fn len(self) -> usize {
        // SAFETY: an array has its length there.
        unsafe { i32::load(self.0.address() + LENGTH_OFFSET) as usize }
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The address of an element, or of the end.
    #[inline]
    pub fn place(self, index: usize) -> usize {
        self.0.address() + array_base(T::KIND.size_shift()) + (index << T::KIND.size_shift())
    }

    #[inline]
    pub fn get(self, index: usize) -> T {
        assert!(index < self.len());
        // SAFETY: the element exists.
        unsafe { T::load(self.place(index)) }
    }

    /// A reference must fit the array's component type.
    #[inline]
    pub fn set(self, index: usize, value: T) {
        assert!(index < self.len());
        // SAFETY: the element exists.
        unsafe { value.store(self.place(index)) }
    }

    pub fn iter(self) -> impl ExactSizeIterator<Item = T> + DoubleEndedIterator {
        (0..self.len()).map(move |index| self.get(index))
    }

    /// The indices from `offset` on, or `ArrayIndexOutOfBoundsException`.
    pub fn range(self, offset: i32, length: i32) -> Result<Range<usize>> {
        let end = i64::from(offset) + i64::from(length);
        if offset < 0 || length < 0 || end as usize > self.len() {
            let message = format!("Array region {offset}..{end} out of bounds for length {}", self.len());
            return Err(Throw::new(throw::ARRAY_INDEX_OUT_OF_BOUNDS, message));
        }
        Ok(offset as usize..end as usize)
    }
}

impl<T: Primitive> Array<T> {
    pub fn new(length: usize) -> Result<Self> {
        Self::allocate(Class::primitive(T::KIND), length)
    }

    pub fn from_slice(elements: &[T]) -> Result<Self> {
        let mut array = Self::new(elements.len())?;
        array.as_mut_slice().copy_from_slice(elements);
        Ok(array)
    }

    /// The elements. Java code may change them meanwhile, so nothing unsafe may rest on reading one twice.
    #[inline]
    pub fn as_slice(&self) -> &[T] {
        // SAFETY: the slice points into the array, and so pins it.
        unsafe { std::slice::from_raw_parts(self.place(0) as *const T, self.len()) }
    }

    #[inline]
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        // SAFETY: as for `as_slice`.
        unsafe { std::slice::from_raw_parts_mut(self.place(0) as *mut T, self.len()) }
    }
}

impl Array {
    pub fn of_references(component: &'static Class, length: usize) -> Result<Self> {
        assert!(!component.is_primitive());
        Self::allocate(component, length)
    }

    /// An array with an element made from each item.
    pub fn collect<I, O: Into<Option<Object>>>(
        component: &'static Class,
        items: impl IntoIterator<Item = I, IntoIter: ExactSizeIterator>,
        mut make: impl FnMut(I) -> Result<O>,
    ) -> Result<Self> {
        let items = items.into_iter();
        let array = Self::of_references(component, items.len())?;
        for (index, item) in items.enumerate() {
            array.set(index, make(item)?.into());
        }
        Ok(array)
    }

    pub fn of_classes(classes: impl IntoIterator<Item = &'static Class, IntoIter: ExactSizeIterator>) -> Result<Self> {
        Self::collect(known::CLASS.get(), classes, |class| Ok(class.mirror()))
    }
}

impl<T> From<Array<T>> for Value {
    #[inline]
    fn from(array: Array<T>) -> Self {
        array.0.into()
    }
}

impl<T: Stored> FromValue for Array<T> {
    const LETTERS: &'static [u8] = &[Kind::Reference.letter()];

    #[inline]
    fn from_value(value: Value) -> Result<Self> {
        Self::cast(Object::from_value(value)?)
            .ok_or_else(|| Throw::new(throw::ILLEGAL_ARGUMENT, "argument type mismatch"))
    }
}
