//! What the passes ask about classes, members and constant objects.

use std::sync::Arc;

use crate::{Access, ClassId, Fault, FieldId, Graph, Knowledge, MethodId, ObjectId, Symbol, SymbolId, Template};

#[derive(Clone, Copy, Debug)]
pub struct ClassInfo {
    pub superclass: Option<ClassId>,
    /// The class of an array's elements, if they are references.
    pub component: Option<ClassId>,
    pub is_array: bool,
    pub is_interface: bool,
    /// No other class can ever be a subtype.
    pub is_final: bool,
    /// The bytes of an instance.
    pub size: u32,
    /// These two are as in `ClassHead`.
    pub depth: u8,
    pub secondary_hash: u8,
}

#[derive(Clone, Copy, Debug)]
pub struct FieldInfo {
    pub access: Access,
    /// `None` for a static field.
    pub holder: Option<ClassId>,
    /// What holds for every value of the field.
    pub knowledge: Knowledge,
    pub is_final: bool,
    /// No call changes the field once it has been read.
    pub immutable: bool,
    /// Loops are worth specialising for a value of zero.
    pub usually_zero: bool,
}

/// Where a call finds the method that the receiver selects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// Nothing overrides the method.
    Fixed,
    Virtual {
        index: u32,
    },
    Interface {
        hash: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inlining {
    Never,
    ByCost,
    Always,
}

#[derive(Clone, Copy, Debug)]
pub struct MethodInfo {
    pub holder: ClassId,
    pub slot: Slot,
    pub is_abstract: bool,
    pub inlining: Inlining,
    /// General-purpose code, of which a program runs a small part. It is inlined for its arguments' sake.
    pub is_library: bool,
    pub bytecode_size: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constant {
    /// As in [`crate::Op::Const`].
    Bits(u64),
    Object(ObjectId),
}

/// A likely outcome of a virtual call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guess {
    Receiver(ClassId),
    /// Only for a call with a [`Slot::Virtual`].
    Target(MethodId),
}

/// What is known at a virtual call whose target is not.
#[derive(Clone, Copy, Debug)]
pub struct VirtualCall {
    pub method: MethodId,
    /// A supertype of the receiver.
    pub bound: ClassId,
    /// The field that the receiver was read from.
    pub origin: Option<FieldId>,
    /// The method whose bytecode makes the call.
    pub caller: MethodId,
}

/// Something that has an address in the executable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Named {
    Class(ClassId),
    Method(MethodId),
    Code(MethodId),
    Object(ObjectId),
    External(&'static str),
}

/// The program around the function being compiled. Every answer holds in every run.
pub trait World {
    fn class(&self, class: ClassId) -> ClassInfo;
    fn is_subtype(&self, class: ClassId, supertype: ClassId) -> bool;
    /// Whether the function being compiled can run only once the class's initialisation has begun.
    fn is_initialized(&self, class: ClassId) -> bool;
    fn field(&self, field: FieldId) -> FieldInfo;
    fn method(&self, method: MethodId) -> MethodInfo;
    /// What a virtual call selects for this class, unless the call would fail to link.
    fn select(&self, class: ClassId, method: MethodId) -> Option<MethodId>;
    /// Whether a handler of the method at this bytecode index catches the fault, or has a monitor to leave.
    fn catches(&self, method: MethodId, bytecode_index: u16, fault: Fault) -> bool;

    /// The method's body, if it can be inlined.
    fn template(&self, method: MethodId) -> Option<Arc<Template>>;
    /// A hand-written body for a call with such arguments. Its nodes have no positions, and take the call's.
    fn intrinsic(&self, method: MethodId, args: &[Knowledge]) -> Option<Graph>;
    /// What the method returns when it is called at this place, if only the inlined frames, innermost first, decide.
    fn result_at(&self, method: MethodId, frames: &mut dyn Iterator<Item = MethodId>) -> Option<ObjectId>;
    /// The likeliest first. This alone may be wrong.
    fn guesses(&self, call: VirtualCall) -> Vec<Guess>;

    fn mirror(&self, class: ClassId) -> ObjectId;
    /// The class that the object is the mirror of.
    fn mirrored(&self, object: ObjectId) -> Option<ClassId>;
    /// Where a mirror holds its class's address.
    fn mirrored_offset(&self) -> i32;
    fn class_of(&self, object: ObjectId) -> ClassId;
    fn same_object(&self, a: ObjectId, b: ObjectId) -> Option<bool>;
    fn length_of(&self, array: ObjectId) -> Option<i32>;
    /// The value of the field, if it never changes.
    fn constant_field(&self, object: ObjectId, field: FieldId) -> Option<Constant>;
    fn constant_element(&self, array: ObjectId, index: i32) -> Option<Constant>;

    fn symbol_of(&self, named: Named) -> SymbolId;
    fn symbol(&self, symbol: SymbolId) -> Symbol;
}
