//! The interpreter's operations.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU8, AtomicU32};

/// `a`, `b` and `c` are registers, and a result goes to `a`. `k` is the 64-bit constant in `x` and `y`. A branch goes
/// `x` bytes from its own address. The high half of an `int` means nothing, so `int` and `long` share what they can.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
#[rustfmt::skip]
pub(super) enum Code {
    Move,
    /// `a = k`
    Constant,
    // `a = b op c`
    Add, Sub, Mul, And, Or, Xor,
    IntDiv, IntRem, IntShl, IntShr, IntUshr,
    LongDiv, LongRem, LongShl, LongShr, LongUshr,
    FloatAdd, FloatSub, FloatMul, FloatDiv, FloatRem,
    DoubleAdd, DoubleSub, DoubleMul, DoubleDiv, DoubleRem,
    // `a = b op k`, where a divisor is positive and a distance is masked
    AddConstant, MulConstant, AndConstant, OrConstant, XorConstant, ShlConstant,
    IntDivConstant, IntRemConstant, IntShrConstant, IntUshrConstant, LongShrConstant, LongUshrConstant,
    // `a = b <=> c`, or `x` if they are unordered
    LongCompare, FloatCompare, DoubleCompare,
    // `a = b` converted
    IntToLong, IntToFloat, IntToDouble, LongToFloat, LongToDouble,
    FloatToInt, FloatToLong, FloatToDouble, DoubleToInt, DoubleToLong, DoubleToFloat,
    IntToByte, IntToShort,
    // Branches on `b` and `c`; the `Long` ones serve references too
    IfIntEq, IfIntNe, IfIntLt, IfIntGe, IfLongEq, IfLongNe, IfLongLt, IfLongGe,
    // Branches on the `int` `b` and `y`
    IfEqConstant, IfNeConstant, IfLtConstant, IfGeConstant, IfGtConstant, IfLeConstant,
    IfNull, IfNotNull, Goto,
    /// On `b`, by the body's switch number `x`.
    Switch,
    // `a = b[c]`
    LoadByte, LoadChar, LoadShort, Load32, Load64, LoadReference,
    // `b[c] = a`
    StoreByte, Store16, Store32, Store64, StoreReference,
    ArrayLength,
    // `a =` the field at offset `x` of `b`
    GetByte, GetChar, GetShort, Get32, Get64, GetReference,
    // The field at offset `x` of `b` `= a`; `PutField` has the field in `y`, and serves the rarer ones
    Put32, Put64, PutReference, PutField,
    // The field `y`, at address `x`. `GetStatic` and `PutStatic` initialise its class; the others need not
    GetStatic, PutStatic, GetStatic32, GetStatic64, GetStaticReference,
    // Calls with `c` argument slots from `b` on. `x` is the method or call site, and `y` a virtual-table index
    InvokeStatic, InvokeDirect, InvokeVirtual, InvokeInterface, InvokeLinked, InvokeBasic, LinkToDirect, LinkToSelected,
    /// Returns `b`.
    Return,
    // These have a class in `x`. `NewMultiArray` has `c` lengths from `b` on
    New, NewArray, NewMultiArray, CheckCast, InstanceOf,
    Throw, MonitorEnter, MonitorExit,
    /// Adds one to the counter at address `k`.
    Count,
    /// Resolves the instruction that this came from, and becomes one of the others.
    Resolve,
    /// A place that verified code cannot reach.
    Invalid,
}

/// Other threads may be running an operation while one rewrites it, so `code` changes last.
#[repr(C)]
pub(super) struct Op {
    code: AtomicU8,
    pub a: u16,
    pub b: u16,
    pub c: u16,
    x: AtomicU32,
    y: AtomicU32,
}

impl Op {
    pub fn new(code: Code, [a, b, c]: [u16; 3], k: u64) -> Self {
        Self {
            code: AtomicU8::new(code as u8),
            a,
            b,
            c,
            x: AtomicU32::new(k as u32),
            y: AtomicU32::new((k >> 32) as u32),
        }
    }

    #[inline(always)]
    pub fn code(&self) -> Code {
        // SAFETY: only values of `Code` are stored.
        unsafe { std::mem::transmute(self.code.load(Acquire)) }
    }

    #[inline(always)]
    pub fn x(&self) -> u32 {
        self.x.load(Relaxed)
    }

    #[inline(always)]
    pub fn y(&self) -> u32 {
        self.y.load(Relaxed)
    }

    #[inline(always)]
    pub fn k(&self) -> u64 {
        // SAFETY: `x` and `y` are adjacent, and do not change once the operation has a constant in them.
        unsafe { std::ptr::from_ref(self).byte_add(std::mem::offset_of!(Self, x)).cast::<u64>().read_unaligned() }
    }

    pub fn rewrite(&self, code: Code, x: u32, y: u32) {
        self.x.store(x, Relaxed);
        self.y.store(y, Relaxed);
        self.code.store(code as u8, Release);
    }
}
