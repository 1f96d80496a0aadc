//! Class loaders: finding a class by name (JVMS 5.3).
//!
//! The VM does the work of the JDK's three built-in loaders itself. So the builder can load classes from any thread
//! without running Java code, and a class has the same origin whether it is in an image or loaded late.

use std::borrow::Cow;
use std::ops::Range;

use jaot_classfile::{Kind, Mutf8, descriptor};

use super::define::check_circularity;
use super::{Definition, unload};
use crate::arena::{Arena, Ptr, Slot};
use crate::model::{Class, Module, Origin, Package, address_identity};
use crate::table::Table;
use crate::threads::monitor;
use crate::{Handle, KnownClass, KnownField, KnownMethod, Object, Result, Throw, args, root, string, throw, vm};

static VM_LOADER: KnownField<i32> = KnownField::new("java/lang/ClassLoader", "vmLoader");
static VM_ANCHOR: KnownField<Option<Object>> = KnownField::new("java/lang/ClassLoader", "vmAnchor");
static PARENT: KnownField<Option<Object>> = KnownField::new("java/lang/ClassLoader", "parent");
static PARALLEL_LOCKS: KnownField<Option<Object>> = KnownField::new("java/lang/ClassLoader", "parallelLockMap");
static NAME_AND_ID: KnownField<Option<Object>> = KnownField::new("java/lang/ClassLoader", "nameAndId");
static LOAD_CLASS: KnownMethod =
    KnownMethod::new("java/lang/ClassLoader", "loadClass", "(Ljava/lang/String;)Ljava/lang/Class;");
static CLASS_NOT_FOUND: KnownClass = KnownClass::new(throw::CLASS_NOT_FOUND);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoaderKind {
    Boot,
    Platform,
    Application,
    Custom,
}

pub struct Loader {
    pub kind: LoaderKind,
    object: Slot<Handle>,
    unnamed_module: Slot<Module>,
    /// The classes that this loader defined, and for a custom loader those that it got from another.
    pub(crate) classes: Table<Class>,
    /// The packages of its named modules.
    pub(crate) packages: Table<Package>,
}

address_identity!(Loader);

impl Loader {
    pub(crate) fn new(kind: LoaderKind, arena: Arena) -> &'static Self {
        let (classes, packages) = (Table::default(), Table::default());
        let loader =
            arena.put(Self { kind, object: Slot::default(), unnamed_module: Slot::default(), classes, packages });
        loader.unnamed_module.set(Module::new(Ptr::new(loader), None, true));
        loader
    }

    pub fn boot() -> &'static Self {
        root().loaders[LoaderKind::Boot as usize]
    }

    pub fn platform() -> &'static Self {
        root().loaders[LoaderKind::Platform as usize]
    }

    pub fn application() -> &'static Self {
        root().loaders[LoaderKind::Application as usize]
    }

    /// The VM's side of a `java.lang.ClassLoader`. Null is the boot loader.
    pub fn of(object: Option<Object>) -> Result<&'static Self> {
        let Some(object) = object else { return Ok(Self::boot()) };
        if VM_LOADER.get(object) == 0 {
            Self::meet(object)?;
        }
        // SAFETY: the field is written only above.
        Ok(unsafe { Self::at(VM_LOADER.get(object) as u32) })
    }

    #[cold]
    fn meet(object: Object) -> Result<()> {
        let loader = match (object.class().loader().is_boot(), &**object.class().name()) {
            (true, b"jdk/internal/loader/ClassLoaders$PlatformClassLoader") => Self::platform(),
            (true, b"jdk/internal/loader/ClassLoaders$AppClassLoader") => Self::application(),
            _ => unload::make_room().map(|()| Self::new(LoaderKind::Custom, Arena::unloadable()))?,
        };
        let arena = Arena::of(loader);
        loader.object.set(Handle::within(arena, Some(object))?);
        let anchor = arena.object_cell()?;
        VM_LOADER.fill(object, loader.address() as i32);
        if VM_LOADER.get(object) == loader.address() as i32 {
            VM_ANCHOR.set(object, Some(anchor.object()));
        }
        Ok(())
    }

    pub fn object(&self) -> Option<Object> {
        self.object.get()?.get()
    }

    pub fn is_boot(&self) -> bool {
        self.kind == LoaderKind::Boot
    }

    pub fn unnamed_module(&self) -> &'static Module {
        self.unnamed_module.get().expect("set on creation")
    }

    /// The module that this loader's class `name` belongs to.
    pub fn module_of(&self, name: &Mutf8) -> &'static Module {
        match self.packages.get(name.package()) {
            Some(package) => package.module(),
            None if self.is_boot() && root().java_base.object().is_none() => root().java_base,
            None => self.unnamed_module(),
        }
    }

    /// As error messages name it.
    pub fn describe(&self) -> String {
        describe(self.object())
    }

    pub(super) fn describe_parent(&self) -> Option<String> {
        self.object().filter(|_| self.kind == LoaderKind::Custom).map(|object| describe(PARENT.get(object)))
    }

    /// A class that this loader has been recorded for, without loading anything.
    pub fn loaded(&self, name: &Mutf8) -> Option<&'static Class> {
        self.classes.get(name)
    }

    pub fn loaded_classes(&self) -> impl Iterator<Item = &'static Class> + use<> {
        self.classes.iter()
    }

    /// The class or array class `name`, or `NoClassDefFoundError`.
    pub fn load(&'static self, name: impl AsRef<Mutf8>) -> Result<&'static Class> {
        let name = name.as_ref();
        let missing = || Throw::new(throw::NO_CLASS_DEF_FOUND, name);
        match self.find(name) {
            Ok(Some(class)) => Ok(class),
            Ok(None) => {
                let element = descriptor::class_name(Mutf8::from_bytes(&name[dimensions(name)..]));
                Err(missing().caused_by(Throw::new(throw::CLASS_NOT_FOUND, element.dotted())))
            }
            Err(error) if error.is_instance_of(CLASS_NOT_FOUND.get()) => Err(missing().caused_by(error)),
            Err(error) => Err(error),
        }
    }

    /// The type that a field or return descriptor names.
    pub fn load_type(&'static self, descriptor: &Mutf8) -> Result<&'static Class> {
        match Kind::of(descriptor) {
            Kind::Reference => self.load(descriptor::class_name(descriptor)),
            kind => Ok(Class::primitive(kind)),
        }
    }

    /// The class or array class `name`. A custom loader's `ClassNotFoundException` passes through.
    pub fn find(&'static self, name: &Mutf8) -> Result<Option<&'static Class>> {
        if let Some(class) = self.loaded(name) {
            return Ok(Some(class));
        }
        check_circularity(self, name)?;
        match self.kind {
            _ if name.starts_with(b"[") => self.find_array(name),
            LoaderKind::Custom => self.ask_java_in_turn(name),
            _ => self.find_built_in(name),
        }
    }

    fn find_array(&'static self, name: &Mutf8) -> Result<Option<&'static Class>> {
        if descriptor::field_length(name) != Some(name.len()) || dimensions(name) > 255 {
            return Ok(None);
        }
        let component = Mutf8::from_bytes(&name[1..]);
        let component = match Kind::of(component) {
            Kind::Reference if component.starts_with(b"L[") => None,
            Kind::Reference => self.find(descriptor::class_name(component))?,
            kind => Some(Class::primitive(kind)),
        };
        component.map(Class::array_class).transpose()
    }

    /// A loader that is not parallel capable may count on being locked.
    fn ask_java_in_turn(&'static self, name: &Mutf8) -> Result<Option<&'static Class>> {
        let Some(object) = self.object().filter(|&object| PARALLEL_LOCKS.get(object).is_none()) else {
            return self.ask_java(name);
        };
        let thread = crate::Thread::current();
        monitor::enter(thread, object);
        let outcome = self.loaded(name).map_or_else(|| self.ask_java(name), |class| Ok(Some(class)));
        monitor::exit(thread, object).and(outcome)
    }

    fn ask_java(&'static self, name: &Mutf8) -> Result<Option<&'static Class>> {
        let dotted = name.utf16().map(|unit| if unit == u16::from(b'/') { u16::from(b'.') } else { unit });
        // The caller may be in the midst of defining a class, which uses a thread-local.
        let mirror: Option<Object> =
            crate::Thread::current().pinned(|| LOAD_CLASS.call(args![self.object(), string::from_utf16(dotted)?]))?;
        let class = mirror.map(Class::of_mirror).filter(|class| class.name() == name && !class.is_hidden());
        class.map(|class| self.record(class)).transpose()
    }

    fn find_built_in(&'static self, name: &Mutf8) -> Result<Option<&'static Class>> {
        let visible = &root().loaders[..if self.is_boot() { 1 } else { 3 }];
        if let Some(module) =
            visible.iter().find_map(|loader| Some((loader.module_of(name), loader.module_of(name).name?)))
        {
            return find_in_module(module.0, module.1, name);
        }
        let parents = &root().loaders[..self.kind as usize];
        if let Some(class) = parents.iter().find_map(|parent| parent.loaded(name)) {
            return Ok(Some(class));
        }
        if self.kind != LoaderKind::Application {
            return Ok(None);
        }
        self.find_in_entries(name, vm().options.module_path_length..usize::MAX)
    }

    fn find_in_entries(&'static self, name: &Mutf8, entries: Range<usize>) -> Result<Option<&'static Class>> {
        let sources = vm().sources;
        let find = || match sources.class_path_class(name)? {
            Some((first, _)) if first < entries.start => {
                let file = [name, &b".class"[..]].concat();
                let Some(entry) = sources.class_path_resource(&file)?.into_iter().find(|it| entries.contains(it))
                else {
                    return Ok(None);
                };
                Ok(sources.read_class_path_resource(entry, &file)?.map(|bytes| (entry, bytes)))
            }
            found => Ok(found.filter(|(entry, _)| entries.contains(entry))),
        };
        let found = find().map_err(|error: std::io::Error| unreadable(name, &error))?;
        found.map(|(entry, bytes)| self.define_found(name, &bytes, Origin::ClassPath(entry as u32))).transpose()
    }

    fn define_found(&'static self, name: &Mutf8, bytes: &[u8], origin: Origin) -> Result<&'static Class> {
        Definition { name: Some(name), origin, ..Definition::new(self, bytes) }.define()
    }
}

fn find_in_module(module: &Module, module_name: &str, name: &Mutf8) -> Result<Option<&'static Class>> {
    if let Some(class) = module.loader().loaded(name) {
        return Ok(Some(class));
    }
    let sources = &vm().sources;
    let module_path = 0..vm().options.module_path_length;
    if !module_path.is_empty() && module.loader().kind == LoaderKind::Application && !sources.has_module(module_name) {
        return module.loader().find_in_entries(name, module_path);
    }
    let bytes = match jaot_jdk_subset::added_class(name) {
        Some(bytes) => Some(Cow::Borrowed(bytes)),
        None => {
            let file = [name, &b".class"[..]].concat();
            sources.module_resource(module_name, &file).map_err(|error| unreadable(name, &error))?
        }
    };
    // The JDK also defines modules at run time, for proxies; only those with a version come from its image.
    if bytes.is_none() && module.version().is_some() && !sources.has_module(module_name) {
        let advice =
            format!("{name} (module {module_name} is not in this executable: build with --add-modules {module_name})");
        return Err(Throw::new(throw::NO_CLASS_DEF_FOUND, advice));
    }
    bytes.map(|bytes| module.loader().define_found(name, &bytes, Origin::Jdk)).transpose()
}

fn describe(loader: Option<Object>) -> String {
    loader.and_then(|object| NAME_AND_ID.get(object)).map_or_else(|| "'bootstrap'".to_owned(), string::to_rust)
}

fn dimensions(name: &Mutf8) -> usize {
    name.iter().take_while(|&&byte| byte == b'[').count()
}

fn unreadable(name: &Mutf8, error: &std::io::Error) -> Throw {
    Throw::new(throw::NO_CLASS_DEF_FOUND, format!("{name} ({error})"))
}
