//! A method of a loaded class.

use std::fmt;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicPtr, AtomicU64};

use jaot_abi::call::{Entry, METHOD_ENTRY_OFFSET, VM_ENTRY_ADDRESS};
use jaot_abi::class::InterfaceSlot;
use jaot_classfile::{Attributes, Code, Kind, MethodDescriptor, Mutf8, access, descriptor};

use super::{Class, address_identity};
use crate::arena::{Chain, Ptr, Span};
use crate::interpreter::Body;
use crate::load::{CallSite, Pool};
use crate::table::stable_hash;

#[repr(C)]
pub struct Method {
    pub(crate) entry: AtomicU64,
    /// What the interpreter made of the bytecode. It is outside the arena, so an image has null here.
    pub(crate) body: AtomicPtr<Body>,
    /// The slot in the virtual table, or [`Self::NOT_VIRTUAL`] for a method that is not called through one.
    pub vtable_index: u32,
    /// A function of the name and descriptor alone.
    pub hash: u32,
    pub access: u16,
    /// Bits of [`super::traits`].
    pub traits: u8,
    pub result: Kind,
    pub(crate) holder: Ptr<Class>,
    pub(crate) pool: Ptr<Pool>,
    pub(crate) call_sites: Chain<CallSite>,
    pub(crate) name: Span<u8>,
    pub(crate) descriptor: Span<u8>,
    pub attributes: Attributes<'static>,
}

const _: () = assert!(std::mem::offset_of!(Method, entry) == METHOD_ENTRY_OFFSET);

address_identity!(Method);

impl Method {
    pub const NOT_VIRTUAL: u32 = u32::MAX;

    pub(crate) fn signature_hash(name: &Mutf8, descriptor: &Mutf8) -> u32 {
        stable_hash(name) ^ stable_hash(descriptor).rotate_left(7)
    }

    /// The value that compiled code combines with the mask of an interface table. The holder counts, or a method that
    /// an interface declares again, such as `List.size`, would always want the same slot as the first.
    #[inline]
    pub fn interface_hash(&self) -> u32 {
        self.hash ^ (u32::from(self.holder().head.secondary_hash) * size_of::<InterfaceSlot>() as u32)
    }

    #[inline]
    pub fn entry(&self) -> Entry {
        Entry(self.entry.load(Relaxed))
    }

    #[inline]
    pub fn is_compiled(&self) -> bool {
        self.entry().code() != VM_ENTRY_ADDRESS
    }

    #[inline]
    pub fn holder(&self) -> &'static Class {
        self.holder.get()
    }

    /// The pool that the method's code and attributes refer to. A patch's methods have their own.
    pub fn pool(&self) -> &'static Pool {
        self.pool.get()
    }

    pub fn name(&self) -> &'static Mutf8 {
        Mutf8::from_bytes(self.name.get())
    }

    pub fn descriptor(&self) -> &'static Mutf8 {
        Mutf8::from_bytes(self.descriptor.get())
    }

    pub fn signature(&self) -> MethodDescriptor<'static> {
        MethodDescriptor::parse(self.descriptor()).expect("checked when the class was defined")
    }

    /// The kinds of the receiver, if there is one, and of the parameters.
    pub fn argument_kinds(&self) -> impl Iterator<Item = Kind> + Clone + use<> {
        (!self.is_static()).then_some(Kind::Reference).into_iter().chain(self.signature().parameter_kinds())
    }

    /// `None` for an abstract or native method.
    pub fn code(&self) -> Option<Code<'static>> {
        self.attributes.code(self.pool().constants()).ok().flatten()
    }

    pub fn line_number(&self, offset: u32) -> Option<u16> {
        self.code()?.line_number(self.pool().constants(), offset)
    }

    pub fn has_signature_of(&self, other: &Method) -> bool {
        self.hash == other.hash && self.name() == other.name() && self.descriptor() == other.descriptor()
    }

    pub fn has(&self, wanted: u8) -> bool {
        self.traits & wanted != 0
    }

    pub fn is_static(&self) -> bool {
        self.access & access::STATIC != 0
    }

    pub fn is_public(&self) -> bool {
        self.access & access::PUBLIC != 0
    }

    pub fn is_private(&self) -> bool {
        self.access & access::PRIVATE != 0
    }

    pub fn is_abstract(&self) -> bool {
        self.access & access::ABSTRACT != 0
    }

    pub fn is_native(&self) -> bool {
        self.access & access::NATIVE != 0
    }

    pub fn is_synchronized(&self) -> bool {
        self.access & access::SYNCHRONIZED != 0
    }

    pub fn is_constructor(&self) -> bool {
        self.name() == "<init>"
    }

    /// Whether a subclass could select another method in its place.
    pub fn is_overridable(&self) -> bool {
        self.access & (access::STATIC | access::PRIVATE | access::FINAL) == 0
            && self.holder().access & access::FINAL == 0
            && !self.name().starts_with(b"<")
    }

    /// JVMS 2.9.3.
    pub fn is_signature_polymorphic(&self) -> bool {
        let holder = self.holder().name();
        self.is_native()
            && self.access & access::VARARGS != 0
            && (holder == "java/lang/invoke/MethodHandle" || holder == "java/lang/invoke/VarHandle")
    }

    /// A method as error messages show it: `int a.B.c(long, java.lang.String)`.
    pub fn describe(holder: Option<&Class>, name: &Mutf8, descriptor: &Mutf8) -> String {
        let holder = holder.map(|class| format!("{class}.")).unwrap_or_default();
        let Ok(signature) = MethodDescriptor::parse(descriptor) else { return format!("{holder}{name}{descriptor}") };
        let parameters: Vec<String> = signature.parameters().map(descriptor::source_name).collect();
        format!("{} {holder}{name}({})", descriptor::source_name(signature.result), parameters.join(", "))
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&Self::describe(Some(self.holder()), self.name(), self.descriptor()))
    }
}

impl fmt::Debug for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}{}", self.holder(), self.name(), self.descriptor())
    }
}
