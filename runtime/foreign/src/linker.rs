//! The foreign function API's downcalls and upcalls: the natives of the JDK's linker that is built on libffi.

use std::ffi::{c_double, c_int, c_long, c_longlong, c_short, c_void};
use std::ptr::null_mut;

use jaot_c_shim::linux;
use jaot_vm::native::Library;
use jaot_vm::{Array, Handle, KnownMethod, Object, Result, Thread, Throw, args, fatal, natives, threads};
use libffi_sys as ffi;

use crate::{elements, jni};

static DO_UPCALL: KnownMethod = KnownMethod::new(
    "jdk/internal/foreign/abi/fallback/LibFallback",
    "doUpcall",
    "(JJLjava/lang/invoke/MethodHandle;)V",
);

pub const NATIVES: Library = natives! {
    // The question is whether the VM generates stubs for the platform's own linker.
    "jdk/internal/vm/ForeignLinkerSupport" {
        "isSupported0" => || false,
    }
    "jdk/internal/foreign/abi/fallback/LibFallback" {
        "sizeofCif" => || size_of::<ffi::ffi_cif>() as i64,
        "createClosure" => create_closure,
        "freeClosure" => free_closure,
        "doDowncall" => downcall,
        "ffi_prep_cif" => prepare,
        "ffi_prep_cif_var" => prepare_variadic,
        "ffi_get_struct_offsets" => struct_offsets,
        "ffi_default_abi" => || ffi::ffi_abi_FFI_DEFAULT_ABI as i32,
        "ffi_type_struct" => || ffi::FFI_TYPE_STRUCT as i16,
        "ffi_type_void" => || &raw const ffi::ffi_type_void as i64,
        "ffi_type_uint8" => || &raw const ffi::ffi_type_uint8 as i64,
        "ffi_type_sint8" => || &raw const ffi::ffi_type_sint8 as i64,
        "ffi_type_uint16" => || &raw const ffi::ffi_type_uint16 as i64,
        "ffi_type_sint16" => || &raw const ffi::ffi_type_sint16 as i64,
        "ffi_type_uint32" => || &raw const ffi::ffi_type_uint32 as i64,
        "ffi_type_sint32" => || &raw const ffi::ffi_type_sint32 as i64,
        "ffi_type_uint64" => || &raw const ffi::ffi_type_uint64 as i64,
        "ffi_type_sint64" => || &raw const ffi::ffi_type_sint64 as i64,
        "ffi_type_float" => || &raw const ffi::ffi_type_float as i64,
        "ffi_type_double" => || &raw const ffi::ffi_type_double as i64,
        "ffi_type_pointer" => || &raw const ffi::ffi_type_pointer as i64,
        "ffi_sizeof_short" => || size_of::<c_short>() as i32,
        "ffi_sizeof_int" => || size_of::<c_int>() as i32,
        "ffi_sizeof_long" => || size_of::<c_long>() as i32,
        "ffi_sizeof_wchar" => || size_of::<libc::wchar_t>() as i32,
        "alignof_long_long" => || align_of::<c_longlong>() as i32,
        "alignof_double" => || align_of::<c_double>() as i32,
    }
};

fn prepare(cif: i64, abi: i32, count: i32, result: i64, parameters: i64) -> i32 {
    // SAFETY: the linker passes room for a description, and types that outlive it.
    unsafe { ffi::ffi_prep_cif(cif as _, abi as _, count as _, result as _, parameters as _) as i32 }
}

fn prepare_variadic(cif: i64, abi: i32, fixed: i32, count: i32, result: i64, parameters: i64) -> i32 {
    // SAFETY: as in `prepare`.
    unsafe { ffi::ffi_prep_cif_var(cif as _, abi as _, fixed as _, count as _, result as _, parameters as _) as i32 }
}

fn struct_offsets(abi: i32, struct_type: i64, offsets: i64) -> i32 {
    // SAFETY: the linker passes a struct's type, and room for an offset for each member.
    unsafe { ffi::ffi_get_struct_offsets(abi as _, struct_type as _, offsets as _) as i32 }
}

/// An argument that points into one of `arrays` arrives as an offset, and so does `errno` if it has an array.
#[expect(clippy::too_many_arguments, reason = "the JDK's signature")]
fn downcall(
    cif: i64,
    function: i64,
    result: i64,
    arguments: i64,
    errno_array: Option<Object>,
    errno: i64,
    captured: i32,
    arrays: Option<Array>,
    _count: i32,
) {
    let (thread, cif, arguments) = (Thread::current(), cif as *mut ffi::ffi_cif, arguments as *mut *mut c_void);
    let arrays = || arrays.into_iter().flat_map(Array::iter).enumerate().filter_map(|(index, it)| Some((index, it?)));
    for (index, array) in arrays() {
        thread.lend(array);
        // SAFETY: the argument at that index is an offset.
        unsafe { *arguments.add(index).read().cast::<usize>() += elements(array) };
    }
    // SAFETY: the linker laid out the arguments and the result as `cif` says, and the program vouches for the function.
    let error = thread.blocking(|| unsafe {
        // libffi widens a small integer to a word, for which the linker leaves no room.
        let (mut word, returned) = (0u64, &*(*cif).rtype);
        let is_scalar = result != 0 && returned.type_ != ffi::FFI_TYPE_STRUCT;
        let place = if is_scalar { (&raw mut word).cast() } else { result as *mut c_void };
        ffi::ffi_call(cif, std::mem::transmute::<i64, Option<unsafe extern "C" fn()>>(function), place, arguments);
        if is_scalar {
            place.copy_to_nonoverlapping(result as _, returned.size);
        }
        linux::errno()
    });
    arrays().for_each(|(_, array)| thread.take_back(array));
    if captured != 0 {
        // SAFETY: the linker checked that the segment has room for it.
        unsafe { ((errno_array.map_or(0, elements) + errno as usize) as *mut i32).write_unaligned(error) };
    }
}

/// Fills `made` with the closure, its code and the handle of its target.
fn create_closure(cif: i64, target: Object, made: Array<i64>) -> Result<i32> {
    let (handle, mut code) = (Handle::new(Some(target))?, null_mut());
    // SAFETY: `code` is valid for writing.
    let closure = unsafe { ffi::ffi_closure_alloc(size_of::<ffi::ffi_closure>(), &mut code) };
    if closure.is_null() {
        handle.release();
        return Err(Throw::out_of_memory("Failed to allocate upcall stub"));
    }
    let data = std::ptr::from_ref(handle).cast_mut().cast();
    // SAFETY: the closure is new, and the target keeps the description alive.
    let status = unsafe { ffi::ffi_prep_closure_loc(closure.cast(), cif as _, Some(upcall), data, code) };
    if status != ffi::ffi_status_FFI_OK {
        free_closure(closure as i64, data as i64);
    }
    [closure, code, data].into_iter().enumerate().for_each(|(index, pointer)| made.set(index, pointer as i64));
    Ok(status as i32)
}

fn free_closure(closure: i64, target: i64) {
    // SAFETY: both came from `create_closure`, and are freed once.
    unsafe {
        (*(target as *const Handle)).release();
        ffi::ffi_closure_free(closure as _);
    }
}

unsafe extern "C" fn upcall(_: *mut ffi::ffi_cif, result: *mut c_void, arguments: *mut *mut c_void, data: *mut c_void) {
    // SAFETY: `create_closure` passed a handle.
    let target = unsafe { &*data.cast::<Handle>() };
    Thread::attached().unwrap_or_else(attach_until_exit).unblocked(|| {
        // The JDK ends the process if the target throws, so this is a failure to get that far.
        if let Err(error) = DO_UPCALL.call::<()>(args![result as i64, arguments as i64, target.get()]) {
            fatal(format_args!("an upcall failed: {error:?}"));
        }
    });
}

#[cold]
fn attach_until_exit() -> &'static Thread {
    struct Attachment;

    impl Drop for Attachment {
        fn drop(&mut self) {
            jni::JAVA_VM.detach();
        }
    }

    thread_local!(static ATTACHMENT: Attachment = const { Attachment });
    // A thread that is already running its destructors stays attached, as a daemon with nothing on its stack.
    let _ = ATTACHMENT.try_with(|_| ());
    threads::attach_foreign(true, || Ok((None, None)))
        .unwrap_or_else(|error| fatal(format_args!("cannot attach a thread for an upcall: {error}")))
}
