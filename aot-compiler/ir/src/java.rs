//! Operations that carry Java's semantics, which lowering expands.

use crate::{Binary, Effects, Op, Ordering, Storage, entity};

entity!(
    /// This and the next three mean something only to the [`crate::World`]. No output depends on their numbers.
    ClassId,
    "class"
);
entity!(MethodId, "method");
entity!(FieldId, "field");
entity!(ObjectId, "object");
entity!(
    /// One of a graph's [`crate::FrameState`]s.
    StateId,
    "state"
);

/// A class or a method, as a value, is the `I32` address of its metadata. Operations do not check their operands:
/// a [`JavaOp::Guard`] comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum JavaOp {
    /// These three are constants, and belong to no block.
    Object(ObjectId),
    Class(ClassId),
    Method(MethodId),
    /// The exception in flight. It belongs to no block, and is only ever an argument of an exception edge.
    Caught,
    /// `(value)`: what is left of a replaced node until the graph is tidied.
    Copy,
    /// What is left of a removed node until the graph is tidied.
    Removed,
    /// `(object)`: states that the object is an instance of the class.
    Assume(ClassId),
    /// `(condition, details...)`: throws unless the condition holds.
    Guard(Fault),
    /// `(object) -> class`.
    ClassOf,
    /// `(array) -> I32`.
    Length,
    /// `(class) -> java.lang.Class`.
    MirrorOf,
    /// `(java.lang.Class) -> class`.
    Mirrored,
    /// `(object) -> Bool`.
    InstanceOf(ClassId, OnNull),
    /// `(class, supertype) -> Bool`.
    IsSubtype,
    /// `(array, value [, the array that the value came from]) -> Bool`.
    CanStore,
    /// `(class) -> method`: what a virtual call of the method selects.
    Selected(MethodId),
    /// `() -> Bool`: whether the initialiser has finished.
    IsInitialized(ClassId),
    Initialize(ClassId),
    /// `(object)`. A static field's object is its class's mirror.
    GetField(FieldId),
    /// `(value, object)`. The value already fits the field.
    PutField(FieldId),
    /// `(array, index)`.
    GetElement(Storage),
    /// `(value, array, index)`.
    PutElement(Storage),
    New(ClassId),
    /// `(array class, length)`. Throws for a negative length.
    NewArray(Storage),
    /// `(primitive)`: a call of a `valueOf` method that may be dropped, and whose result holds the operand in the field.
    Box(MethodId, FieldId),
    Invoke(MethodId, Dispatch),
    /// `(object)`. Neither ever has an exception edge.
    Lock,
    Unlock,
    /// `(throwable)`.
    Throw,
    /// `(values of the state...) -> the function's result`.
    Deoptimize(StateId),
}

/// What a type test says of null.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OnNull {
    False,
    True,
    /// The object is not null at this point.
    Impossible,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fault {
    NullPointer,
    /// Details: the index and the length.
    IndexOutOfBounds,
    DivisionByZero,
    /// Details: the object and the class.
    ClassCast,
    /// Details: the value.
    ArrayStore,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dispatch {
    Direct,
    /// Direct, and never to be inlined: the slow path of an intrinsic.
    Outline,
    /// Selected by the receiver, which the bytecode declares to be of this type.
    Virtual(ClassId),
    /// Virtual, after the guesses at the receiver have failed.
    Fallback,
}

impl Op {
    /// Whether the node belongs to no block.
    pub fn floats(self) -> bool {
        use JavaOp::{Caught, Class, Method, Object};
        matches!(self, Op::Const(_) | Op::Address(_) | Op::Java(Object(_) | Class(_) | Method(_) | Caught))
    }

    /// Whether the result depends on the operands alone, and nothing else happens.
    pub fn is_pure(self) -> bool {
        use JavaOp::{CanStore, ClassOf, InstanceOf, IsSubtype, Length, MirrorOf, Mirrored, Selected};
        match self {
            Op::Unary(_) | Op::Compare(_) | Op::Select | Op::FusedMultiplyAdd | Op::CallLeaf(_, Effects::None) => true,
            // An address within an object holds only until the next collection, so it is never shared or moved.
            Op::Binary(op) => op != Binary::Offset,
            Op::Convert(_) => true,
            Op::Load(access) => access.alias == crate::Alias::CONSTANT,
            Op::Java(op) => {
                matches!(
                    op,
                    ClassOf | Length | MirrorOf | Mirrored | InstanceOf(..) | IsSubtype | CanStore | Selected(_)
                )
            }
            _ => false,
        }
    }

    /// Whether the operation is pure and also harmless on any operands.
    pub fn is_speculable(self) -> bool {
        match self {
            Op::Binary(Binary::Div | Binary::Rem | Binary::UDiv | Binary::URem) => false,
            Op::Java(JavaOp::InstanceOf(_, on_null)) => on_null != OnNull::Impossible,
            Op::Java(_) | Op::Load(_) => false,
            other => other.is_pure(),
        }
    }

    /// Whether the operation may be dropped if its result is unused. Fields and arrays need a closer look.
    pub fn is_droppable(self) -> bool {
        use JavaOp::{Box, Copy, GetElement, IsInitialized, New, Removed};
        match self {
            Op::Load(access) | Op::LoadThread(access) => access.ordering == Ordering::Plain,
            Op::CallLeaf(_, Effects::Reads) | Op::StackPointer | Op::Binary(_) => true,
            Op::Java(Copy | Removed | GetElement(_) | IsInitialized(_) | New(_) | Box(..)) => true,
            other => other.is_pure(),
        }
    }

    /// Whether the operation may have an exception edge.
    pub fn throws(self) -> bool {
        use JavaOp::{Box, Guard, Initialize, Invoke, New, NewArray, Throw};
        matches!(
            self,
            Op::Call(..) | Op::Java(Guard(_) | Initialize(_) | New(_) | NewArray(_) | Box(..) | Invoke(..) | Throw)
        )
    }

    /// Whether a collection may happen before the next instruction runs.
    pub fn may_collect(self) -> bool {
        match self {
            Op::Java(JavaOp::Guard(_)) => false,
            Op::Java(JavaOp::Lock | JavaOp::Unlock | JavaOp::Deoptimize(_)) => true,
            other => other.throws(),
        }
    }

    pub fn allocates(self) -> bool {
        matches!(self, Op::Java(JavaOp::New(_) | JavaOp::NewArray(_)))
    }
}

impl From<JavaOp> for Op {
    fn from(op: JavaOp) -> Self {
        Op::Java(op)
    }
}
