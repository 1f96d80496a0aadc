//! The foreign function API's downcalls and upcalls: the natives of the JDK's linker that is built on libffi.

use std::ffi::{c_double, c_int, c_long, c_longlong, c_short, c_void};
use std::ptr::null_mut;

use jaot_c_shim::linux;
use jaot_vm::native::Library;
use jaot_vm::{Array, Handle, KnownField, KnownMethod, Object, Result, Thread, Throw, args, fatal, natives, threads};
use libffi_sys as ffi;

use crate::{Arguments, jni};

const UPCALL: &str = "jdk/internal/foreign/abi/fallback/Upcall";
static RUN_UPCALL: KnownMethod = KnownMethod::new(UPCALL, "run", "(JJ)V");
static CLOSURE: KnownField<i64> = KnownField::new(UPCALL, "closure");

pub const NATIVES: Library = natives! {
    // The question is whether the VM generates stubs for the platform's own linker.
    "jdk/internal/vm/ForeignLinkerSupport" {
        "isSupported0" => || false,
    }
    "jdk/internal/foreign/abi/fallback/Downcall" {
        "call" => downcall,
    }
    "jdk/internal/foreign/abi/fallback/Upcall" {
        "create" => create_closure,
        "cleanup" => free_closure,
    }
    "jdk/internal/foreign/abi/fallback/LibFallback" {
        "sizeofCif" => || size_of::<ffi::ffi_cif>() as i64,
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

/// `Downcall.call` explains the parameters.
fn downcall(cif: i64, function: i64, mut words: Array<i64>, bases: Option<Array>) -> i64 {
    let (thread, cif, words) = (Thread::current(), cif as *mut ffi::ffi_cif, words.as_mut_slice());
    let bases = || bases.into_iter().flat_map(Array::iter).enumerate().filter_map(|(index, it)| Some((index, it?)));
    for (index, base) in bases() {
        thread.lend(base);
        words[index] += base.address() as i64;
    }
    let (last, arguments) = words.split_last_mut().expect("a word for the result");
    let mut returned = 0;
    // SAFETY: the words are what `cif` describes, and the program vouches for the function.
    thread.blocking(|| unsafe {
        let place = |of: *mut ffi::ffi_type, word: &mut i64| match (*of).type_ {
            ffi::FFI_TYPE_STRUCT => *word as *mut c_void,
            _ => std::ptr::from_mut(word).cast(),
        };
        let mut places: Arguments<_> =
            arguments.iter_mut().enumerate().map(|(index, word)| place(*(*cif).arg_types.add(index), word)).collect();
        returned = *last;
        let function = std::mem::transmute::<i64, Option<unsafe extern "C" fn()>>(function);
        ffi::ffi_call(cif, function, place((*cif).rtype, &mut returned), places.as_mut_ptr());
        *last = linux::errno().into();
    });
    bases().for_each(|(_, base)| thread.take_back(base));
    returned
}

/// Returns the closure's code. Its user data is a handle to the `Upcall`.
fn create_closure(this: Object, cif: i64) -> Result<i64> {
    let (handle, mut code) = (Handle::new(Some(this))?, null_mut());
    // SAFETY: the closure is new, and the `Upcall` keeps the description alive.
    let closure = unsafe {
        let closure = ffi::ffi_closure_alloc(size_of::<ffi::ffi_closure>(), &mut code).cast::<ffi::ffi_closure>();
        if closure.is_null() {
            handle.release();
            return Err(Throw::out_of_memory("Failed to allocate upcall stub"));
        }
        let status = ffi::ffi_prep_closure_loc(closure, cif as _, Some(upcall), std::ptr::from_ref(handle) as _, code);
        assert_eq!(status, ffi::ffi_status_FFI_OK, "the description is for the default convention");
        closure
    };
    CLOSURE.set(this, closure as i64);
    Ok(code as i64)
}

fn free_closure(this: Object) {
    let closure = CLOSURE.get(this) as *mut ffi::ffi_closure;
    // SAFETY: it came from `create_closure`, and its arena frees it once.
    unsafe {
        (*(*closure).user_data.cast::<Handle>()).release();
        ffi::ffi_closure_free(closure.cast());
    }
}

unsafe extern "C" fn upcall(_: *mut ffi::ffi_cif, result: *mut c_void, arguments: *mut *mut c_void, data: *mut c_void) {
    // SAFETY: `create_closure` passed a handle.
    let this = unsafe { &*data.cast::<Handle>() };
    Thread::attached().unwrap_or_else(attach_until_exit).unblocked(|| {
        // The JDK ends the process if the target throws, so this is a failure to get that far.
        if let Err(error) = RUN_UPCALL.call::<()>(args![this.get(), result as i64, arguments as i64]) {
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
