//! Modules and packages, as far as loading and access checks need them. The JDK's `Module` keeps the VM informed.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use jaot_classfile::Mutf8;

use super::{Class, address_identity};
use crate::arena::{self, Chain, Ptr, Slot};
use crate::load::Loader;
use crate::table::Named;
use crate::{Handle, KnownField, Object, Result, root};

static VM_MODULE: KnownField<i32> = KnownField::new("java/lang/Module", "vmModule");
static MODULE_LOADER: KnownField<Option<Object>> = KnownField::new("java/lang/Module", "loader");
static UNNAMED_MODULE: KnownField<Option<Object>> = KnownField::new("java/lang/ClassLoader", "unnamedModule");

pub struct Module {
    /// `None` for a loader's unnamed module.
    pub name: Option<&'static str>,
    version: Slot<&'static str>,
    is_open: bool,
    loader: Ptr<Loader>,
    object: Slot<Handle>,
    reads: Chain<Module>,
    reads_all_unnamed: AtomicBool,
}

address_identity!(Module);

pub struct Package {
    name: &'static [u8],
    module: Ptr<Module>,
    exported_to_all: AtomicBool,
    exported_to_all_unnamed: AtomicBool,
    exported_to: Chain<Module>,
}

impl Named for Package {
    fn key(&self) -> &[u8] {
        self.name
    }
}

fn keep(text: &str) -> &'static str {
    std::str::from_utf8(arena::bytes(text.as_bytes())).expect("a copy of a string")
}

impl Module {
    pub(crate) fn new(loader: Ptr<Loader>, name: Option<&str>, is_open: bool) -> &'static Self {
        arena::new(Self {
            name: name.map(keep),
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
        let module = if is_base { root().java_base } else { Self::new(Ptr::new(loader), Some(name), is_open) };
        version.into_iter().for_each(|version| module.version.set(arena::new(keep(version))));
        module.attach(object)?;
        VM_MODULE.set(object, module.address() as i32);
        for name in packages {
            loader.packages.insert(arena::new(Package {
                name: arena::bytes(name),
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
        self.object.set(Handle::new(Some(object))?);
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
            Some(other) => self.reads.push(other),
            None => self.reads_all_unnamed.store(true, Relaxed),
        }
    }

    pub fn reads(&self, other: &Module) -> bool {
        self.name.is_none()
            || self == other
            || other == root().java_base
            || other.name.is_none() && self.reads_all_unnamed.load(Relaxed)
            || self.reads.iter().any(|read| read == other)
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
                    || package.exported_to.iter().any(|target| target == reader)
            })
    }

    /// As error messages name it.
    pub fn describe(&self) -> String {
        self.name.map_or_else(|| "unnamed module".to_owned(), |name| format!("module {name}"))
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
        self.exported_to.push(module);
    }

    pub fn export_to_all(&self) {
        self.exported_to_all.store(true, Relaxed);
    }

    pub fn export_to_all_unnamed(&self) {
        self.exported_to_all_unnamed.store(true, Relaxed);
    }
}
