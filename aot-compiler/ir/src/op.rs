//! Types and machine-level operations.

use jaot_abi::call::Helper;

use crate::{JavaOp, SiteId, SymbolId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// The type of an operation that has no result.
    Void,
    /// One bit. Never passed to or returned from a call.
    Bool,
    I32,
    I64,
    F32,
    F64,
    /// The address of a Java object, or zero.
    Ref,
    /// An address that the collector is not told about.
    Ptr,
}

/// An operation. Its operands and the type of its result are in its [`crate::Node`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A block's parameter.
    Param,
    /// The bits of a constant of any type, zero-extended. It belongs to no block.
    Const(u64),
    /// The address of a symbol, as an `I32`, `I64`, `Ptr` or `Ref`. It belongs to no block.
    Address(SymbolId),
    Unary(Unary),
    Binary(Binary),
    /// `(a, b) -> Bool`, on two operands of one type.
    Compare(Condition),
    Convert(Conversion),
    /// `(condition, if true, if false)`.
    Select,
    /// `(a, b, c)`: `a * b + c` with one rounding.
    FusedMultiplyAdd,
    /// `(base [, index])`.
    Load(Access),
    /// `(value, base [, index])`.
    Store(Access),
    /// `(operand, base [, index]) -> old value`, on `I32` or `I64`.
    Atomic(Update, Access),
    /// `(expected, new, base [, index]) -> old value`, on `I32` or `I64`. It never fails spuriously.
    CompareExchange(Access),
    Fence(Ordering),
    /// `()`: loads at the access's offset from the thread's state.
    LoadThread(Access),
    /// `(value)`.
    StoreThread(Access),
    /// `() -> I64`.
    StackPointer,
    /// `(destination: Ptr, source: Ptr, bytes: I64)`. The ranges may overlap.
    MoveBytes,
    /// `(destination: Ptr, byte: I32, bytes: I64)`.
    FillBytes,
    /// `()`: tells the processor that this is a busy wait.
    SpinHint,
    /// Calls a C function that never collects, blocks or throws.
    CallLeaf(SymbolId, Effects),
    /// A call that may collect. It has an exception edge if it is last in a block that exits by [`crate::Exit::Try`].
    Call(Callee, SiteId),
    /// Never in a lowered function.
    Java(JavaOp),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    /// A method's code.
    Direct(SymbolId),
    /// The first operand is an `Entry` as an `I64`; the method's arguments follow.
    Entry,
    Helper(Helper),
}

/// What a leaf function does to the memory that compiled code sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Effects {
    None,
    Reads,
    Writes,
}

/// The result has the operand's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    FNeg,
    FAbs,
    Sqrt,
    Floor,
    Ceil,
    /// To the nearest integer, ties to even.
    Rint,
    CountOnes,
    /// Like the next, gives the width for zero.
    LeadingZeros,
    TrailingZeros,
    SwapBytes,
    ReverseBits,
}

/// Both operands and the result have one type, except in [`Binary::Offset`]. Integers wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    /// A sum that is known not to overflow as a signed number.
    AddNoWrap,
    /// In these four the divisor is not zero, and the quotient does not overflow.
    Div,
    Rem,
    UDiv,
    URem,
    /// The high half of the double-width product.
    MulHigh,
    UMulHigh,
    /// These three also take `Bool`.
    And,
    Or,
    Xor,
    /// In these three the count is below the width.
    Shl,
    Shr,
    UShr,
    Min,
    Max,
    FAdd,
    FSub,
    FMul,
    FDiv,
    /// C's `fmod`.
    FRem,
    /// IEEE 754 `minimum` and `maximum`: a NaN wins, and -0 is below +0.
    FMin,
    FMax,
    CopySign,
    /// `(Ref or Ptr, bytes: I64) -> Ptr`.
    Offset,
}

/// Integers and addresses take the first ten; `Bool` takes `Eq` and `Ne`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    ULt,
    ULe,
    UGt,
    UGe,
    /// These three are false if an operand is NaN.
    FEq,
    FLt,
    FLe,
}

/// The operand's and the result's types say between what.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Conversion {
    /// `I32` to `I64`.
    SignExtend,
    /// `Bool` to `I32`, or `I32` to `I64`.
    ZeroExtend,
    /// `I64` to `I32`.
    Truncate,
    /// `I32` to `I32`: sign-extends the low 8 or 16 bits.
    Byte,
    Short,
    IntToFloat,
    /// Saturates, and gives zero for NaN.
    FloatToInt,
    /// `F32` to `F64` or back.
    FloatToFloat,
    /// The same bits: `I32` and `F32`, `I64` and `F64`, or any two of `I64`, `Ptr` and `Ref`.
    Bits,
    /// `Ref` to `I32`.
    Compress,
    /// `I32` to `Ref`.
    Decompress,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Update {
    Exchange,
    Add,
}

/// As in C++. `Plain` accesses may race: they are not torn when aligned, and may be merged, moved and vectorised.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Ordering {
    Plain,
    Relaxed,
    Acquire,
    Release,
    SeqCst,
}

/// How a value lies in memory. The first four are `I32` in registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Storage {
    I8,
    U8,
    I16,
    U16,
    I32,
    I64,
    F32,
    F64,
    /// A whole address: `Ptr` or `Ref` in registers.
    Address,
    /// A compressed reference. Never in a lowered function.
    Reference,
}

impl Storage {
    /// Log2 of the size in bytes.
    pub fn shift(self) -> u8 {
        match self {
            Self::I8 | Self::U8 => 0,
            Self::I16 | Self::U16 => 1,
            Self::I32 | Self::F32 | Self::Reference => 2,
            Self::I64 | Self::F64 | Self::Address => 3,
        }
    }

    pub fn value_type(self) -> Type {
        match self {
            Self::I8 | Self::U8 | Self::I16 | Self::U16 | Self::I32 => Type::I32,
            Self::I64 => Type::I64,
            Self::F32 => Type::F32,
            Self::F64 => Type::F64,
            Self::Address => Type::Ptr,
            Self::Reference => Type::Ref,
        }
    }
}

/// Accesses with different alias classes never overlap, unless one is [`Alias::ANY`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Alias(pub u32);

impl Alias {
    /// Such an access may also be unaligned if it is `Plain`.
    pub const ANY: Self = Self(0);
    /// Class metadata that never changes or moves. Only this may be loaded as invariant.
    pub const CONSTANT: Self = Self(1);
    pub const METADATA: Self = Self(2);
    pub const THREAD: Self = Self(3);
    pub const CARD: Self = Self(4);
    pub const HEADER: Self = Self(5);
    pub const LENGTH: Self = Self(6);
    /// A raw access that stays within an array. Lowering makes it [`Self::ANY`].
    pub const ELEMENTS: Self = Self(7);
    const FIRST_ELEMENT: u32 = 16;
    const FIRST_FIELD: u32 = 32;

    pub fn element(storage: Storage) -> Self {
        Self(Self::FIRST_ELEMENT + storage as u32)
    }

    /// The class of the field with this hash. Fields that collide merely seem to overlap.
    pub fn field(hash: u32) -> Self {
        Self(hash.max(Self::FIRST_FIELD))
    }
}

/// The address is `base + offset + (index << shift)`. The base is a `Ref` or `Ptr`, and the index an `I64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub storage: Storage,
    pub offset: i32,
    pub shift: u8,
    pub alias: Alias,
    pub ordering: Ordering,
}

impl Access {
    pub fn plain(storage: Storage, offset: i32, alias: Alias) -> Self {
        Self { storage, offset, shift: 0, alias, ordering: Ordering::Plain }
    }
}
