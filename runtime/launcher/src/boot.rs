//! Bringing up the JDK, from nothing or from an image.

use jaot_vm::{KnownMethod, KnownStatic, Loader, Result, Throw, Vm, args, threads, throw};

const SYSTEM: &str = "java/lang/System";
static FIRST_PHASE: KnownMethod = KnownMethod::new(SYSTEM, "initPhase1", "()V");
static MODULE_PHASE: KnownMethod = KnownMethod::new(SYSTEM, "initPhase2", "(ZZ)I");
static LAST_PHASE: KnownMethod = KnownMethod::new(SYSTEM, "initPhase3", "()V");
static WATCH_PROPERTIES: KnownMethod = KnownMethod::new(SYSTEM, "watchProperties", "()V");
pub static RESUME: KnownMethod = KnownMethod::new(SYSTEM, "resumeImage", "()V");

const UNSAFE_CONSTANTS: &str = "jdk/internal/misc/UnsafeConstants";
static ADDRESS_SIZE: KnownStatic<i32> = KnownStatic::new(UNSAFE_CONSTANTS, "ADDRESS_SIZE0");
static PAGE_SIZE: KnownStatic<i32> = KnownStatic::new(UNSAFE_CONSTANTS, "PAGE_SIZE");
static UNALIGNED_ACCESS: KnownStatic<bool> = KnownStatic::new(UNSAFE_CONSTANTS, "UNALIGNED_ACCESS");

pub fn initialize(class: &str) -> Result<()> {
    Loader::boot().load(class)?.initialize()
}

/// The system properties that come from the VM and the launcher.
pub fn properties(home: &str, class_path: &str, command: &str, library_path: Option<&str>) -> Vec<(String, String)> {
    const SYSTEM_LIBRARIES: &str = "/usr/java/packages/lib:/usr/lib64:/lib64:/lib:/usr/lib";
    let library_path =
        library_path.map_or_else(|| SYSTEM_LIBRARIES.to_owned(), |first| format!("{first}:{SYSTEM_LIBRARIES}"));
    let properties = [
        ("java.home", home),
        ("java.class.path", class_path),
        ("java.library.path", &library_path),
        ("sun.boot.library.path", &format!("{home}/lib")),
        ("sun.java.command", command),
        ("sun.java.launcher", "SUN_STANDARD"),
        ("java.vm.specification.name", "Java Virtual Machine Specification"),
        ("java.vm.specification.vendor", "Oracle Corporation"),
        ("java.vm.specification.version", "25"),
        ("java.vm.name", "jaot 64-Bit VM"),
        ("java.vm.vendor", "jaot"),
        ("java.vm.version", concat!("25+jaot-", env!("CARGO_PKG_VERSION"))),
        ("java.vm.info", "ahead of time"),
        ("jdk.debug", "release"),
    ];
    properties.map(|(key, value)| (key.to_owned(), value.to_owned())).into()
}

/// Boots in the order that HotSpot does, on which the JDK's initialisers depend.
pub fn boot() -> Result<()> {
    Vm::load_first_classes()?;
    initialize(UNSAFE_CONSTANTS)?;
    ADDRESS_SIZE.set(size_of::<usize>() as i32);
    PAGE_SIZE.set(jaot_abi::address::PAGE_SIZE as i32);
    UNALIGNED_ACCESS.set(true);
    ["java/lang/String", SYSTEM, "java/lang/Class"].into_iter().try_for_each(initialize)?;
    threads::become_main_thread()?;
    ["java/lang/Module", "java/lang/reflect/Method", "java/lang/ref/Finalizer"].into_iter().try_for_each(initialize)?;
    FIRST_PHASE.call::<()>(args![])?;
    if jaot_vm::vm().is_building {
        WATCH_PROPERTIES.call::<()>(args![])?;
    }
    throw::prepare_errors()?;
    ["java/lang/invoke/MethodHandle", "java/lang/invoke/MemberName", "java/lang/invoke/MethodHandleNatives"]
        .into_iter()
        .try_for_each(initialize)?;
    if MODULE_PHASE.call::<i32>(args![true, false])? != 0 {
        return Err(Throw::new(throw::INTERNAL, "the module system did not start"));
    }
    LAST_PHASE.call(args![])
}

pub fn resume() -> Result<()> {
    threads::become_main_thread()?;
    RESUME.call(args![])
}
