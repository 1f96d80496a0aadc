//! Modules and packages, as far as loading and access checks need them. The JDK's `Module` keeps the VM informed.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use jaot_classfile::Mutf8;

use super::{Class, address_identity};
use crate::arena::{Arena, Chain, Ptr, Slot};
use crate::load::{Loader, LoaderKind};
use crate::table::Named;
use crate::{Handle, KnownField, Object, Result, Throw, root, throw};

static VM_MODULE: KnownField<i32> = KnownField::new("java/lang/Module", "vmModule");
static MODULE_LOADER: KnownField<Option<Object>> = KnownField::new("java/lang/Module", "loader");
static UNNAMED_MODULE: KnownField<Option<Object>> = KnownField::new("java/lang/ClassLoader", "unnamedModule");

/// Names a module without keeping it from being unloaded. Unlike its address, it is never used again.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Serial(u64);

impl Serial {
    fn next(arena: Arena) -> Self {
        static UNLOADABLE: AtomicU64 = AtomicU64::new(1 << 32);
        // The address of a permanent allocation is unique in an image too.
        Self(if arena == Arena::PERMANENT { arena.reserve(1) as u64 } else { UNLOADABLE.fetch_add(1, Relaxed) })
    }
}

pub struct Module {
    /// `None` for a loader's unnamed module.
    pub name: Option<&'static str>,
    version: Slot<&'static str>,
    serial: Serial,
    is_open: bool,
    loader: Ptr<Loader>,
    object: Slot<Handle>,
    reads: Chain<Serial>,
    reads_all_unnamed: AtomicBool,
}

address_identity!(Module);

pub struct Package {
    name: &'static [u8],
    module: Ptr<Module>,
    exported_to_all: AtomicBool,
    exported_to_all_unnamed: AtomicBool,
    exported_to: Chain<Serial>,
}

impl Named for Package {
    fn key(&self) -> &[u8] {
        self.name
    }
}

fn keep(arena: Arena, text: &str) -> &'static str {
    std::str::from_utf8(arena.bytes(text.as_bytes())).expect("a copy of a string")
}

/// A loader has each module and each package once.
fn check_definition(loader: &Loader, name: &str, packages: &[Vec<u8>]) -> Result<()> {
    let taken = |message: String| Err(Throw::new("java/lang/IllegalStateException", message));
    if loader.kind == LoaderKind::Custom {
        if let Some(package) = packages.iter().find(|it| *it == b"java" || it.starts_with(b"java/")) {
            let (loader, package) = (loader.describe(), Mutf8::from_bytes(package).dotted());
            let message =
                format!("Class loader (instance of): {loader} tried to define prohibited package name: {package}");
            return Err(Throw::new(throw::ILLEGAL_ARGUMENT, message));
        }
        if loader.packages.iter().any(|package| package.module().name == Some(name)) {
            return taken(format!("Module {name} is already defined"));
        }
    }
    if let Some(package) = packages.iter().find_map(|package| loader.packages.get(package)) {
        let (package, other) = (package.name(), package.module().name.unwrap_or_default());
        return taken(format!(
            "Package {package} for module {name} is already in another module, {other}, defined to the class loader"
        ));
    }
    let mut unnamed = loader.loaded_classes().filter(|class| class.module() == loader.unnamed_module());
    match unnamed.find(|class| packages.iter().any(|package| **class.name().package() == **package)) {
        Some(class) => taken(format!(
            "Package {} for module {name} is already in the unnamed module defined to the class loader",
            class.name().package()
        )),
        None => Ok(()),
    }
}

impl Module {
    pub(crate) fn new(loader: Ptr<Loader>, name: Option<&str>, is_open: bool) -> &'static Self {
        let arena = Arena::of(loader.get());
        arena.put(Self {
            name: name.map(|name| keep(arena, name)),
            serial: Serial::next(arena),
            version: Slot::default(),
            is_open,
            loader,
            object: Slot::default(),
            reads: Chain::default(),
            reads_all_unnamed: AtomicBool::new(false),
        })
    }

    /// Records a named module and its packages (with slashes).
    pub fn define(
        object: Object,
        name: &str,
        version: Option<&str>,
        is_open: bool,
        packages: &[Vec<u8>],
    ) -> Result<()> {
        let loader = Loader::of(MODULE_LOADER.get(object))?;
        let is_base = loader.is_boot() && name == "java.base";
        if !is_base {
            check_definition(loader, name, packages)?;
        }
        let arena = Arena::of(loader);
        let module = if is_base { root().java_base } else { Self::new(Ptr::new(loader), Some(name), is_open) };
        version.into_iter().for_each(|version| module.version.set(arena.put(keep(arena, version))));
        module.attach(object)?;
        VM_MODULE.set(object, module.address() as i32);
        for name in packages {
            loader.packages.insert(arena.put(Package {
                name: arena.bytes(name),
                module: Ptr::new(module),
                exported_to_all: AtomicBool::new(false),
                exported_to_all_unnamed: AtomicBool::new(false),
                exported_to: Chain::default(),
            }));
        }
        if is_base {
            // Every class so far was loaded before there was a module to put in its mirror.
            root().classes.iter().for_each(Class::record_module);
        }
        Ok(())
    }

    /// Sets the `java.lang.Module` that stands for this module.
    pub fn attach(&self, object: Object) -> Result<()> {
        self.object.set(Handle::within(Arena::of(self), Some(object))?);
        Ok(())
    }

    pub fn of(object: Object) -> Result<&'static Self> {
        match VM_MODULE.get(object) {
            0 => Ok(Loader::of(MODULE_LOADER.get(object))?.unnamed_module()),
            // SAFETY: only `define` writes this field.
            address => Ok(unsafe { Self::at(address as u32) }),
        }
    }

    pub fn object(&self) -> Option<Object> {
        self.object.get().map_or_else(|| UNNAMED_MODULE.get(self.loader.object()?), Handle::get)
    }

    pub fn version(&self) -> Option<&'static str> {
        self.version.get().copied()
    }

    pub fn loader(&self) -> &'static Loader {
        self.loader.get()
    }

    /// `None` stands for all unnamed modules.
    pub fn add_reads(&self, other: Option<&'static Module>) {
        match other {
            Some(other) => self.reads.push(Arena::of(self).put(other.serial)),
            None => self.reads_all_unnamed.store(true, Relaxed),
        }
    }

    pub fn reads(&self, other: &Module) -> bool {
        self.name.is_none()
            || self == other
            || other == root().java_base
            || other.name.is_none() && self.reads_all_unnamed.load(Relaxed)
            || self.reads.iter().any(|&read| read == other.serial)
    }

    pub fn package(&self, name: &[u8]) -> Option<&'static Package> {
        self.loader.packages.get(name).filter(|package| package.module() == self)
    }

    pub fn exports(&self, package: &Mutf8, reader: &Module) -> bool {
        self.name.is_none()
            || self.is_open
            || self == reader
            || self.package(package).is_some_and(|package| {
                package.exported_to_all.load(Relaxed)
                    || reader.name.is_none() && package.exported_to_all_unnamed.load(Relaxed)
                    || package.exported_to.iter().any(|&target| target == reader.serial)
            })
    }

    /// As error messages name it.
    pub fn describe(&self) -> String {
        self.name.map_or_else(|| "unnamed module".to_owned(), |name| format!("module {name}"))
    }

    /// As the errors of access between modules name it. The builder's threads have no identity hashes to give.
    pub(crate) fn describe_with_identity(&self) -> String {
        match self.object().filter(|_| self.name.is_none() && !crate::vm().is_building) {
            Some(object) => format!("unnamed module @{:#x}", object.identity_hash()),
            None => self.describe(),
        }
    }
}

impl Package {
    pub fn name(&self) -> &'static Mutf8 {
        Mutf8::from_bytes(self.name)
    }

    pub fn module(&self) -> &'static Module {
        self.module.get()
    }

    pub fn export_to(&self, module: &'static Module) {
        self.exported_to.push(Arena::of(self).put(module.serial));
    }

    pub fn export_to_all(&self) {
        self.exported_to_all.store(true, Relaxed);
    }

    pub fn export_to_all_unnamed(&self) {
        self.exported_to_all_unnamed.store(true, Relaxed);
    }
}
