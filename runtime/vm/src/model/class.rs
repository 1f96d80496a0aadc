//! A loaded class, interface, array class or primitive type.

use std::fmt;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use jaot_abi::call::Entry;
use jaot_abi::class::{ClassHead, DISPLAY_DEPTH, INITIALIZED, flag, vtable_offset};
use jaot_classfile::{Kind, Mutf8, access};

use super::{Field, Method, Module};
use crate::arena::{self, Ptr, Slot, Span};
use crate::load::{Loader, Pool, SavedError};
use crate::table::Named;
use crate::{KnownField, Object};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum State {
    Initialized = INITIALIZED,
    Loaded,
    /// Verified.
    Linked,
    Initializing,
    Failed,
}

/// Where a class came from.
#[derive(Clone, Copy)]
pub enum Origin {
    /// A module of the JDK.
    Jdk,
    /// The class-path entry with this index.
    ClassPath(u32),
    /// Bytes that Java code handed over.
    Defined,
    /// Generated for the `invokedynamic` at this offset of this method.
    CallSite(Ptr<Method>, u16),
    Array,
    Primitive(Kind),
}

/// Static fields follow the mirror: an `Object[]` for the references, then a `long[]` for the rest.
#[derive(Clone, Copy, Default)]
pub(crate) struct StaticLayout {
    pub references: u32,
    pub words: u32,
}

#[repr(C)]
pub struct Class {
    pub head: ClassHead,
    pub access: u16,
    pub origin: Origin,
    pub(crate) name: Span<u8>,
    pub(crate) superclass: Option<Ptr<Class>>,
    pub(crate) interfaces: Span<Ptr<Class>>,
    pub(crate) secondaries: Span<Ptr<Class>>,
    pub(crate) loader: Ptr<Loader>,
    pub(crate) module: Ptr<Module>,
    pub(crate) pool: Option<Ptr<Pool>>,
    pub(crate) fields: Span<Field>,
    pub(crate) methods: Span<Method>,
    pub(crate) vtable_length: u32,
    /// Where a subclass's fields start.
    pub(crate) fields_end: u32,
    pub(crate) static_layout: StaticLayout,
    /// The address that the offsets of static fields count from.
    pub(crate) statics: AtomicU32,
    pub(crate) nest_host: Slot<Class>,
    /// Why linking or initialisation failed.
    pub(crate) failure: Slot<SavedError>,
}

/// Metadata is equal only to itself.
macro_rules! address_identity {
    ($type:ty) => {
        impl PartialEq for $type {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                std::ptr::eq(self, other)
            }
        }

        impl Eq for $type {}

        impl std::hash::Hash for $type {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                std::ptr::hash(self, state);
            }
        }

        impl $type {
            #[inline]
            pub fn address(&self) -> u32 {
                $crate::arena::address(self)
            }

            /// # Safety
            /// `address` must come from [`Self::address`].
            #[inline]
            pub unsafe fn at(address: u32) -> &'static Self {
                // SAFETY: the caller's contract.
                unsafe { $crate::arena::at(address) }
            }
        }
    };
}
pub(crate) use address_identity;

address_identity!(Class);

static VM_CLASS: KnownField<i32> = KnownField::new("java/lang/Class", "vmClass");

impl Class {
    /// The name with slashes, or an array's descriptor. A hidden class has the name in its class file.
    pub fn name(&self) -> &'static Mutf8 {
        Mutf8::from_bytes(self.name.get())
    }

    /// What `Class.getName` returns.
    pub fn java_name(&self) -> String {
        let (name, element) = (self.name().dotted(), self.element());
        match name.strip_suffix(';') {
            _ if !element.is_hidden() => name,
            Some(open) if self.is_array() => format!("{open}/{:#018x};", element.address()),
            _ => format!("{name}/{:#018x}", self.address()),
        }
    }

    pub fn descriptor(&self) -> Vec<u8> {
        match self.origin {
            Origin::Primitive(kind) => vec![kind.letter()],
            Origin::Array => self.name().to_vec(),
            _ => [b"L", &**self.name(), b";"].concat(),
        }
    }

    pub fn kind(&self) -> Kind {
        if let Origin::Primitive(kind) = self.origin { kind } else { Kind::Reference }
    }

    /// `java.lang.Object` for an interface or an array.
    pub fn superclass(&self) -> Option<&'static Class> {
        self.superclass.map(Ptr::get)
    }

    /// This class and then its superclasses.
    pub fn lineage(&'static self) -> impl Iterator<Item = &'static Class> + Clone {
        std::iter::successors(Some(self), |class| class.superclass())
    }

    /// The direct superinterfaces.
    pub fn interfaces(&self) -> impl ExactSizeIterator<Item = &'static Class> + Clone + use<> {
        self.interfaces.get().iter().map(|interface| interface.get())
    }

    /// Every superinterface, and this class if it is an interface, in no particular order.
    pub fn all_interfaces(&self) -> impl Iterator<Item = &'static Class> + Clone + use<> {
        self.secondaries.get().iter().map(|class| class.get()).filter(|class| class.is_interface())
    }

    pub fn loader(&self) -> &'static Loader {
        self.loader.get()
    }

    pub fn module(&self) -> &'static Module {
        self.module.get()
    }

    /// The constant pool and attributes. Arrays and primitive types have none.
    pub fn pool(&self) -> Option<&'static Pool> {
        self.pool.map(Ptr::get)
    }

    pub fn fields(&self) -> &'static [Field] {
        self.fields.get()
    }

    pub fn methods(&self) -> &'static [Method] {
        self.methods.get()
    }

    pub fn declared_field(&self, name: &Mutf8, descriptor: &Mutf8) -> Option<&'static Field> {
        self.fields().iter().find(|field| field.name() == name && field.descriptor() == descriptor)
    }

    pub fn field_named(&self, name: impl AsRef<Mutf8>) -> Option<&'static Field> {
        self.fields().iter().find(|field| field.name() == name.as_ref())
    }

    pub fn declared_method(&self, name: impl AsRef<Mutf8>, descriptor: impl AsRef<Mutf8>) -> Option<&'static Method> {
        let (name, descriptor) = (name.as_ref(), descriptor.as_ref());
        let hash = Method::signature_hash(name, descriptor);
        self.methods().iter().find(|it| it.hash == hash && it.name() == name && it.descriptor() == descriptor)
    }

    pub fn is_interface(&self) -> bool {
        self.head.flags & flag::INTERFACE != 0
    }

    pub fn is_array(&self) -> bool {
        self.head.flags & flag::ARRAY != 0
    }

    pub fn is_primitive(&self) -> bool {
        self.head.flags & flag::PRIMITIVE != 0
    }

    pub fn is_hidden(&self) -> bool {
        self.head.flags & flag::HIDDEN != 0
    }

    /// Whether `new` cannot make an instance.
    pub fn is_abstract(&self) -> bool {
        self.head.flags & flag::ABSTRACT != 0
    }

    /// Whether no other class can be a subtype of this one.
    pub fn is_leaf(&'static self) -> bool {
        self.element().access & access::FINAL != 0
    }

    pub fn is_record(&self) -> bool {
        self.superclass().is_some_and(|parent| parent.name() == "java/lang/Record")
            && self.access & access::FINAL != 0
            && self.pool().is_some_and(|pool| pool.attribute("Record").is_some())
    }

    /// Whether its code is taken on trust: neither verified nor checked for access.
    pub fn is_trusted(&self) -> bool {
        self.loader().is_boot() || matches!(self.origin, Origin::CallSite(..))
    }

    #[inline]
    pub fn component(&self) -> Option<&'static Class> {
        // SAFETY: a non-zero component is a class's address.
        (self.head.component != 0).then(|| unsafe { Class::at(self.head.component) })
    }

    /// The innermost component of an array class; any other class itself.
    pub fn element(&self) -> &Class {
        self.component().map_or(self, Class::element)
    }

    #[inline]
    pub fn state(&self) -> State {
        const STATES: [State; 5] =
            [State::Initialized, State::Loaded, State::Linked, State::Initializing, State::Failed];
        STATES[usize::from(self.head.state.load(Acquire))]
    }

    #[inline]
    pub fn is_initialized(&self) -> bool {
        self.head.state.load(Acquire) == INITIALIZED
    }

    pub(crate) fn set_state(&self, state: State) {
        self.head.state.store(state as u8, Release);
    }

    /// Whether a value of this type can be assigned to `other`.
    #[inline]
    pub fn is_subtype_of(&self, other: &Class) -> bool {
        let depth = usize::from(other.head.depth);
        if depth < DISPLAY_DEPTH {
            return self.head.display[depth] == other.address();
        }
        let bit = 1 << other.head.secondary_hash;
        if self.head.secondary_bits & bit == 0 {
            return false;
        }
        let (secondaries, is_other) = (self.secondaries.get(), |it: &Ptr<Class>| it.address() == other.address());
        is_other(&secondaries[(self.head.secondary_bits & (bit - 1)).count_ones() as usize])
            || secondaries[self.head.secondary_bits.count_ones() as usize..].iter().any(is_other)
    }

    /// The same loader and the same package name.
    pub fn shares_package_with(&self, other: &Class) -> bool {
        self.loader() == other.loader() && self.element().name().package() == other.element().name().package()
    }

    #[inline]
    pub fn mirror(&self) -> Object {
        // SAFETY: a class gets its mirror before Java code can meet it.
        unsafe { Object::at(self.head.mirror.load(Relaxed) as usize) }
    }

    /// The class that a `java.lang.Class` object stands for.
    #[inline]
    pub fn of_mirror(mirror: Object) -> &'static Class {
        // SAFETY: only `set_mirror` writes this field.
        unsafe { Class::at(VM_CLASS.get(mirror) as u32) }
    }

    pub(crate) fn set_mirror(&self, mirror: Object) {
        VM_CLASS.set(mirror, self.address() as i32);
        self.head.mirror.store(mirror.address() as u32, Release);
    }

    pub fn vtable_length(&self) -> u32 {
        self.vtable_length
    }

    pub(crate) fn vtable_slot(&self, index: u32) -> *mut Entry {
        (self.address() as usize).wrapping_add_signed(vtable_offset(index)) as *mut Entry
    }

    /// The method at `index` of the virtual table.
    #[inline]
    pub fn virtual_method(&self, index: u32) -> &'static Method {
        assert!(index < self.vtable_length);
        // SAFETY: the table lies below the class and each of its entries names a method.
        unsafe { arena::at(self.vtable_slot(index).read().method()) }
    }
}

impl Named for Class {
    fn key(&self) -> &[u8] {
        self.name.get()
    }
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.java_name())
    }
}

impl fmt::Debug for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
