//! Arrays and direct buffers.

use std::ffi::c_void;
use std::ptr::null_mut;

use jaot_vm::{
    Array, Class, KnownClass, KnownField, KnownMethod, Object, Result, Stored, Thread, Throw, args, known, throw,
};

use super::reference::Ref;
use super::{Env, Out, buffer, copy_out, free};

static DIRECT_BUFFER: KnownClass = KnownClass::new("sun/nio/ch/DirectBuffer");
static NEW_BUFFER: KnownMethod = KnownMethod::new("java/nio/DirectByteBuffer", "<init>", "(JJ)V");
static ADDRESS: KnownField<i64> = KnownField::new("java/nio/Buffer", "address");
static CAPACITY: KnownField<i32> = KnownField::new("java/nio/Buffer", "capacity");

/// Modes of releasing elements: copy them back but keep them, and drop them.
const COMMIT: i32 = 1;
const ABORT: i32 = 2;

/// The address of an array's first element.
fn elements(array: Object) -> usize {
    array.address() + array.class().head.base_size as usize
}

fn length_of(array: Object) -> Result<usize> {
    array.array_length().ok_or_else(|| Throw::new(throw::ILLEGAL_ARGUMENT, "Argument is not an array"))
}

pub extern "C" fn length(env: &Env, array: Ref) -> i32 {
    env.enter(|| Ok(length_of(array.to()?)? as i32))
}

pub extern "C" fn new_of_objects(env: &Env, length: i32, component: Ref, initial: Ref) -> Ref {
    env.enter_for(|| {
        component.class()?.initialize()?;
        let object = Object::new_array(component.class()?.array_class()?, length)?;
        if let Some((array, initial)) = <Array>::cast(object).zip(initial.get()) {
            (0..array.len()).for_each(|index| array.set(index, Some(initial)));
        }
        Ok(object)
    })
}

fn checked_index(array: Array, index: i32) -> Result<usize> {
    let fitting = usize::try_from(index).ok().filter(|&index| index < array.len());
    fitting.ok_or_else(|| Throw::index_out_of_bounds(index, array.len() as i32))
}

pub extern "C" fn get_object(env: &Env, array: Ref, index: i32) -> Ref {
    env.enter_for(|| array.to().and_then(|array: Array| Ok(array.get(checked_index(array, index)?))))
}

pub extern "C" fn set_object(env: &Env, array: Ref, index: i32, value: Ref) {
    env.enter(|| {
        let (array, value): (Array, _) = (array.to()?, value.get());
        let (index, component) = (checked_index(array, index)?, array.object().class().component());
        let component = component.unwrap_or(known::OBJECT.get());
        if let Some(misfit) = value.filter(|value| !value.is_instance_of(component)) {
            let rest = "[]".repeat(component.name().iter().take_while(|&&byte| byte == b'[').count());
            let (from, to) = (misfit.class(), component.element());
            let message = format!("type mismatch: can not store {from} to {to}[{index}]{rest}");
            return Err(Throw::new(throw::ARRAY_STORE, message));
        }
        array.set(index, value);
        Ok(())
    });
}

pub extern "C" fn new<T: Stored>(env: &Env, length: i32) -> Ref {
    env.enter_for(|| Object::new_array(Class::primitive(T::KIND).array_class()?, length))
}

/// The contents of a primitive array. Only the size of `T` matters, here and in the functions that use this.
fn contents<'a, T>(array: Ref) -> Result<&'a mut [T]> {
    let array: Object = array.to()?;
    let size = length_of(array)? << array.class().head.element_shift;
    // SAFETY: JNI passes a primitive array. The slice points into it, and so pins it.
    Ok(unsafe { buffer(elements(array) as *mut T, size / size_of::<T>()) })
}

fn region<'a, T>(array: Ref, start: i32, length: i32) -> Result<&'a mut [T]> {
    let (all, end) = (contents(array)?, i64::from(start) + i64::from(length));
    let message = match () {
        () if length < 0 => format!("Length {length} is negative"),
        () if start >= 0 && end as usize <= all.len() => return Ok(&mut all[start as usize..end as usize]),
        () => format!("Array region {start}..{end} out of bounds for length {}", all.len()),
    };
    Err(Throw::new(throw::ARRAY_INDEX_OUT_OF_BOUNDS, message))
}

pub extern "C" fn get_region<T>(env: &Env, array: Ref, start: i32, length: i32, to: *mut T) {
    // SAFETY: JNI.
    env.enter(|| region(array, start, length).map(|from| unsafe { to.copy_from(from.as_ptr(), from.len()) }));
}

pub extern "C" fn set_region<T>(env: &Env, array: Ref, start: i32, length: i32, from: *const T) {
    // SAFETY: JNI.
    env.enter(|| region(array, start, length).map(|to| unsafe { from.copy_to(to.as_mut_ptr(), to.len()) }));
}

/// Always a copy, as in HotSpot: libraries count on `JNI_ABORT` to undo their changes.
pub extern "C" fn get_elements<T: Copy + Default>(env: &Env, array: Ref, is_copy: Out<bool>) -> *mut T {
    env.enter(|| {
        let contents = contents(array)?;
        copy_out(contents, &is_copy).inspect(|_| is_copy.set(!contents.is_empty()))
    })
}

pub extern "C" fn release_elements<T>(env: &Env, array: Ref, copy: *mut T, mode: i32) {
    if mode != ABORT {
        // SAFETY: JNI passes what `get_elements` returned for this array.
        env.enter(|| contents(array).map(|to| unsafe { copy.copy_to(to.as_mut_ptr(), to.len()) }));
    }
    if mode != COMMIT {
        free(copy);
    }
}

/// The array is pinned, so collections go on meanwhile.
pub extern "C" fn get_critical(env: &Env, array: Ref, is_copy: Out<bool>) -> *mut c_void {
    is_copy.set(false);
    env.enter(|| array.to().inspect(|&array| Thread::current().lend(array)).map(|array| elements(array) as _))
}

pub extern "C" fn release_critical(env: &Env, array: Ref, _elements: *mut c_void, _mode: i32) {
    env.enter(|| array.to().map(|array| Thread::current().take_back(array)));
}

pub extern "C" fn new_buffer(env: &Env, address: *mut c_void, capacity: i64) -> Ref {
    env.enter_for(|| NEW_BUFFER.construct(args![address as i64, capacity]))
}

fn direct(buffer: Ref) -> Option<Object> {
    buffer.get().filter(|buffer| buffer.is_instance_of(DIRECT_BUFFER.get()))
}

pub extern "C" fn buffer_address(env: &Env, buffer: Ref) -> *mut c_void {
    env.enter(|| Ok(direct(buffer).map_or(null_mut(), |buffer| ADDRESS.get(buffer) as _)))
}

pub extern "C" fn buffer_capacity(env: &Env, buffer: Ref) -> i64 {
    env.enter(|| Ok(direct(buffer).map_or(-1, |buffer| CAPACITY.get(buffer).into())))
}
