//! Opening shared libraries and finding their symbols.

use std::ffi::{CStr, CString, c_void};
use std::ptr::{NonNull, null_mut};

use jaot_os_natives::encoding;
use jaot_vm::native::Library;
use jaot_vm::{KnownField, Object, Result, Thread, Throw, natives, string};

use crate::jni::{self, Env, JavaVm};

const JNI_LIBRARY: &str = "jdk/internal/loader/NativeLibraries$NativeLibraryImpl";
const UNSATISFIED_LINK: &str = "java/lang/UnsatisfiedLinkError";

static HANDLE: KnownField<i64> = KnownField::new(JNI_LIBRARY, "handle");
static JNI_VERSION: KnownField<i32> = KnownField::new(JNI_LIBRARY, "jniVersion");
static RAW_HANDLE: KnownField<i64> =
    KnownField::new("jdk/internal/loader/RawNativeLibraries$RawNativeLibraryImpl", "handle");

pub const NATIVES: Library = natives! {
    "jdk/internal/loader/NativeLibraries" {
        "load" => load,
        "unload" => unload,
        // That is one which is linked into the executable and has a `JNI_OnLoad_name`.
        "findBuiltinLib" => |_name: Object| None::<Object>,
    }
    "jdk/internal/loader/RawNativeLibraries" {
        "load0" => load_raw,
        "unload0" => |_name: Object, handle| Shared(handle).close(),
    }
    "jdk/internal/loader/NativeLibrary" {
        "findEntry0" => find_entry,
    }
};

/// What `dlopen` returned. The loader has a lock and runs constructors, so every use may block.
#[derive(Clone, Copy)]
struct Shared(i64);

impl Shared {
    /// The inner error is the dynamic loader's message.
    fn open(path: Object) -> Result<std::result::Result<Self, String>> {
        jni::enable();
        let Ok(path) = CString::new(encoding::encode(path)?) else { return Ok(Err("invalid file name".to_owned())) };
        // SAFETY: the path is a C string, and `dlerror` returns one after a failure.
        Ok(Thread::current().blocking(|| unsafe {
            match libc::dlopen(path.as_ptr(), libc::RTLD_LAZY) as i64 {
                0 => Err(CStr::from_ptr(libc::dlerror()).to_string_lossy().into_owned()),
                handle => Ok(Self(handle)),
            }
        }))
    }

    fn symbol(self, name: &CStr) -> Option<NonNull<c_void>> {
        // SAFETY: the JDK keeps the library open while it uses the handle.
        NonNull::new(Thread::current().blocking(|| unsafe { libc::dlsym(self.0 as *mut c_void, name.as_ptr()) }))
    }

    fn close(self) {
        // SAFETY: the JDK closes each library once.
        Thread::current().blocking(|| unsafe { libc::dlclose(self.0 as *mut c_void) });
    }

    /// Runs `JNI_OnLoad` or `JNI_OnUnload` if the library has it. The result of the latter means nothing.
    fn run_hook(self, name: &CStr) -> Result<Option<i32>> {
        type Hook = unsafe extern "C" fn(&JavaVm, *mut c_void) -> i32;
        let Some(hook) = self.symbol(name) else { return Ok(None) };
        // SAFETY: JNI gives the functions with these names this type.
        let call = || unsafe { std::mem::transmute::<NonNull<c_void>, Hook>(hook)(&jni::JAVA_VM, null_mut()) };
        Env::current().run_c(call, Some)
    }
}

fn load(library: Object, path: Object, _is_built_in: bool, must_exist: bool) -> Result<bool> {
    let name = string::to_rust(path);
    let shared = match Shared::open(path)? {
        Ok(shared) => shared,
        Err(reason) if must_exist => return Err(Throw::new(UNSATISFIED_LINK, format!("{name}: {reason}"))),
        Err(_) => return Ok(false),
    };
    let version = shared.run_hook(c"JNI_OnLoad").and_then(|version| match version.unwrap_or(jni::VERSIONS[0]) {
        version if jni::VERSIONS.contains(&version) => Ok(version),
        version => {
            Err(Throw::new(UNSATISFIED_LINK, format!("unsupported JNI version 0x{version:08X} required by {name}")))
        }
    });
    JNI_VERSION.set(library, version.inspect_err(|_| shared.close())?);
    HANDLE.set(library, shared.0);
    Ok(true)
}

fn unload(_name: Object, _is_built_in: bool, handle: i64) -> Result<()> {
    let outcome = Shared(handle).run_hook(c"JNI_OnUnload");
    Shared(handle).close();
    outcome.map(drop)
}

fn load_raw(library: Object, path: Object) -> Result<bool> {
    Ok(Shared::open(path)?.map(|shared| RAW_HANDLE.set(library, shared.0)).is_ok())
}

fn find_entry(handle: i64, name: Object) -> i64 {
    let name = CString::new(string::to_mutf8(name)).expect("modified UTF-8 has no NUL");
    Shared(handle).symbol(&name).map_or(0, |address| address.as_ptr() as i64)
}
