//! The operations for each instruction.

use jaot_classfile::instruction::{Arithmetic, Condition, Invoke};
use jaot_classfile::{Instruction as I, Kind, MethodDescriptor, Mutf8};

use super::{Place, SwitchTable, Translator};
use crate::Value;
use crate::interpreter::op::Code;

impl Translator<'_> {
    /// Translates one instruction, or two that fuse, and returns the next offset. `None` means malformed code.
    pub(super) fn instruction(&mut self, instruction: I, next: u32) -> Option<u32> {
        let constant = |value: Value| Place::Constant(value.0);
        match instruction {
            I::Nop => {}
            I::Null => self.push(Kind::Reference, Place::Constant(0)),
            I::Int(value) => self.push(Kind::Int, constant(value.into())),
            I::Long(value) => self.push(Kind::Long, constant(value.into())),
            I::Float(value) => self.push(Kind::Float, constant(value.into())),
            I::Double(value) => self.push(Kind::Double, constant(value.into())),
            I::Constant(index) | I::WideConstant(index) => match self.pool.number(index) {
                Some(value) => self.push(self.pool.constant_kind(index), constant(value)),
                None => self.compute(self.pool.constant_kind(index), Code::Resolve, [0; 2], 0),
            },
            I::Load(kind, local) => self.push(kind, Place::Register(self.out.local(local))),
            I::Store(kind, local) => self.store(kind, local)?,
            I::Increment(local, amount) => {
                let register = self.out.local(local);
                self.release(register);
                self.emit(Code::AddConstant, [register, register, 0], amount as u64);
            }
            I::ArrayLoad(kind) => {
                let (index, array) = (self.pop(Kind::Int)?, self.pop(Kind::Reference)?);
                self.compute(kind, element_codes(kind).0, [array, index], 0);
            }
            I::ArrayStore(kind) => {
                let (value, index, array) = (self.pop(kind)?, self.pop(Kind::Int)?, self.pop(Kind::Reference)?);
                self.emit(element_codes(kind).1, [value, array, index], 0);
            }
            I::Shuffle(shuffle) => self.shuffle(shuffle)?,
            I::Arithmetic(kind, operation) => self.arithmetic(kind, operation)?,
            I::Negate(kind @ Kind::Float) => self.unary(kind, kind, Code::XorConstant, 1 << 31)?,
            I::Negate(kind @ Kind::Double) => self.unary(kind, kind, Code::XorConstant, 1 << 63)?,
            I::Negate(kind) => self.unary(kind, kind, Code::MulConstant, u64::MAX)?,
            I::Convert { from, to } => self.convert(from, to)?,
            I::Compare { kind, unordered } => return self.compare(kind, unordered, next),
            I::IfZero(Kind::Int, condition, target) => self.branch_on_constant(condition, 0, target)?,
            I::IfZero(kind, condition, target) => {
                let (value, code) =
                    (self.pop(kind)?, if condition == Condition::Eq { Code::IfNull } else { Code::IfNotNull });
                self.branch(code, [0, value, 0], target, 0);
            }
            I::If(kind, condition, target) => match self.pop_constant(kind, |_| kind == Kind::Int) {
                Some(bits) => self.branch_on_constant(condition, bits as u32, target)?,
                None => self.branch_on_pair(kind, condition, target)?,
            },
            I::Goto(target) => self.branch(Code::Goto, [0; 3], target, 0),
            I::Jsr(target) => {
                self.reach_from_here(next);
                self.push(Kind::Int, Place::Constant(next.into()));
                self.branch(Code::Goto, [0; 3], target, 0);
            }
            I::Ret(local) => {
                self.settle_all();
                let labels = (0..).zip(&self.is_label).filter(|(_, is_label)| **is_label);
                let cases = labels.map(|(offset, _)| (offset as i32, offset)).collect();
                self.switch(self.out.local(local), SwitchTable { cases, is_dense: false, default: u32::MAX });
            }
            I::Switch(switch) => {
                let key = self.pop(Kind::Int)?;
                self.settle_all();
                instruction.for_each_target(|target| self.reach_from_here(target));
                self.switch(
                    key,
                    SwitchTable {
                        cases: switch.cases().collect(),
                        is_dense: switch.low.is_some(),
                        default: switch.default,
                    },
                );
            }
            I::Return(Kind::Void) => self.emit(Code::Return, [0; 3], 0),
            I::Return(kind) => {
                // JVMS 6.5: `ireturn` narrows to the method's return type.
                if kind != self.method.result {
                    self.convert(kind, self.method.result)?;
                }
                let value = self.pop(kind)?;
                self.emit(Code::Return, [0, value, 0], 0);
            }
            I::GetStatic(index) => self.compute(self.field_kind(index)?, Code::Resolve, [0; 2], 0),
            I::GetField(index) => self.unary(Kind::Reference, self.field_kind(index)?, Code::Resolve, 0)?,
            I::PutStatic(index) => {
                let value = self.pop(self.field_kind(index)?)?;
                self.emit(Code::Resolve, [value, 0, 0], 0);
            }
            I::PutField(index) => {
                let (value, object) = (self.pop(self.field_kind(index)?)?, self.pop(Kind::Reference)?);
                self.emit(Code::Resolve, [value, object, 0], 0);
            }
            I::Invoke(invoke, index) => {
                self.invoke(self.pool.constants().member(index).ok()?.descriptor, invoke != Invoke::Static)?
            }
            I::InvokeDynamic(index) => self.invoke(self.pool.constants().name_and_type(index).ok()?.1, false)?,
            I::New(_) => self.compute(Kind::Reference, Code::Resolve, [0; 2], 0),
            I::NewPrimitiveArray(_) | I::NewReferenceArray(_) => {
                self.unary(Kind::Int, Kind::Reference, Code::Resolve, 0)?
            }
            I::NewMultiArray { dimensions, .. } => self.with_arguments(dimensions.into(), Kind::Reference)?,
            I::ArrayLength => self.unary(Kind::Reference, Kind::Int, Code::ArrayLength, 0)?,
            I::InstanceOf(_) => self.unary(Kind::Reference, Kind::Int, Code::Resolve, 0)?,
            I::CheckCast(_) => {
                let object = self.register(self.top(Kind::Reference)?);
                self.emit(Code::Resolve, [0, object, 0], 0);
            }
            I::Throw => self.consume(Code::Throw)?,
            I::MonitorEnter => self.consume(Code::MonitorEnter)?,
            I::MonitorExit => self.consume(Code::MonitorExit)?,
        }
        Some(next)
    }

    fn field_kind(&self, index: u16) -> Option<Kind> {
        Some(Kind::of(self.pool.constants().member(index).ok()?.descriptor)).filter(|&kind| kind != Kind::Void)
    }

    fn consume(&mut self, code: Code) -> Option<()> {
        self.pop(Kind::Reference).map(|object| self.emit(code, [0, object, 0], 0))
    }

    fn unary(&mut self, from: Kind, to: Kind, code: Code, k: u64) -> Option<()> {
        self.pop(from).map(|operand| self.compute(to, code, [operand, 0], k))
    }

    fn invoke(&mut self, descriptor: &Mutf8, has_receiver: bool) -> Option<()> {
        let signature = MethodDescriptor::parse(descriptor).ok()?;
        self.with_arguments(signature.parameter_slots() + usize::from(has_receiver), signature.result_kind())
    }

    fn with_arguments(&mut self, slots: usize, result: Kind) -> Option<()> {
        let first = self.stack.len().checked_sub(slots)?;
        (first..self.stack.len()).for_each(|position| self.settle(position));
        if self.roots.is_some() {
            let references = (first..self.stack.len()).filter(|&position| self.stack[position].kind == Kind::Reference);
            self.popped = references.map(|position| self.own(position)).collect();
        }
        self.stack.truncate(first);
        self.compute(result, Code::Resolve, [self.own(first), slots as u16], 0);
        Some(())
    }

    fn arithmetic(&mut self, kind: Kind, operation: Arithmetic) -> Option<()> {
        use Arithmetic::{Add, And, Div, Mul, Or, Rem, Shl, Shr, Sub, Ushr, Xor};
        let (code, with_constant) = match (kind, operation) {
            (Kind::Float, Add) => (Code::FloatAdd, None),
            (Kind::Float, Sub) => (Code::FloatSub, None),
            (Kind::Float, Mul) => (Code::FloatMul, None),
            (Kind::Float, Div) => (Code::FloatDiv, None),
            (Kind::Float, _) => (Code::FloatRem, None),
            (Kind::Double, Add) => (Code::DoubleAdd, None),
            (Kind::Double, Sub) => (Code::DoubleSub, None),
            (Kind::Double, Mul) => (Code::DoubleMul, None),
            (Kind::Double, Div) => (Code::DoubleDiv, None),
            (Kind::Double, _) => (Code::DoubleRem, None),
            (_, Add) => (Code::Add, Some(Code::AddConstant)),
            (_, Sub) => (Code::Sub, Some(Code::AddConstant)),
            (_, Mul) => (Code::Mul, Some(Code::MulConstant)),
            (_, And) => (Code::And, Some(Code::AndConstant)),
            (_, Or) => (Code::Or, Some(Code::OrConstant)),
            (_, Xor) => (Code::Xor, Some(Code::XorConstant)),
            (Kind::Int, Div) => (Code::IntDiv, Some(Code::IntDivConstant)),
            (Kind::Int, Rem) => (Code::IntRem, Some(Code::IntRemConstant)),
            (Kind::Int, Shl) => (Code::IntShl, Some(Code::ShlConstant)),
            (Kind::Int, Shr) => (Code::IntShr, Some(Code::IntShrConstant)),
            (Kind::Int, Ushr) => (Code::IntUshr, Some(Code::IntUshrConstant)),
            (_, Div) => (Code::LongDiv, None),
            (_, Rem) => (Code::LongRem, None),
            (_, Shl) => (Code::LongShl, Some(Code::ShlConstant)),
            (_, Shr) => (Code::LongShr, Some(Code::LongShrConstant)),
            (_, Ushr) => (Code::LongUshr, Some(Code::LongUshrConstant)),
        };
        let is_shift = matches!(operation, Shl | Shr | Ushr);
        let right_kind = if is_shift { Kind::Int } else { kind };
        let is_usable = |bits: u64| with_constant.is_some() && !(matches!(operation, Div | Rem) && bits as i32 <= 0);
        if let Some(bits) = self.pop_constant(right_kind, is_usable) {
            let k = match operation {
                Sub => bits.wrapping_neg(),
                _ if is_shift => bits & if kind == Kind::Int { 31 } else { 63 },
                _ => bits,
            };
            return self.unary(kind, kind, with_constant?, k);
        }
        let (right, left) = (self.pop(right_kind)?, self.pop(kind)?);
        self.compute(kind, code, [left, right], 0);
        Some(())
    }

    fn convert(&mut self, from: Kind, to: Kind) -> Option<()> {
        let (code, k) = match (from, to) {
            (Kind::Int, Kind::Boolean) => (Code::AndConstant, 1),
            (Kind::Int, Kind::Char) => (Code::AndConstant, 0xffff),
            (Kind::Int, Kind::Byte) => (Code::IntToByte, 0),
            (Kind::Int, Kind::Short) => (Code::IntToShort, 0),
            (Kind::Int, Kind::Long) => (Code::IntToLong, 0),
            (Kind::Int, Kind::Float) => (Code::IntToFloat, 0),
            (Kind::Int, Kind::Double) => (Code::IntToDouble, 0),
            (Kind::Long, Kind::Int) => return self.pop(from).map(|register| self.push(to, Place::Register(register))),
            (Kind::Long, Kind::Float) => (Code::LongToFloat, 0),
            (Kind::Long, Kind::Double) => (Code::LongToDouble, 0),
            (Kind::Float, Kind::Int) => (Code::FloatToInt, 0),
            (Kind::Float, Kind::Long) => (Code::FloatToLong, 0),
            (Kind::Float, Kind::Double) => (Code::FloatToDouble, 0),
            (Kind::Double, Kind::Int) => (Code::DoubleToInt, 0),
            (Kind::Double, Kind::Long) => (Code::DoubleToLong, 0),
            (Kind::Double, Kind::Float) => (Code::DoubleToFloat, 0),
            _ => return None,
        };
        if code == Code::AndConstant
            && let Some(bits) = self.pop_constant(from, |_| true)
        {
            self.push(to, Place::Constant(bits & k));
            return Some(());
        }
        self.unary(from, to, code, k)
    }

    fn compare(&mut self, kind: Kind, unordered: i8, next: u32) -> Option<u32> {
        if kind == Kind::Long
            && !self.is_label[next as usize]
            && let Ok((I::IfZero(Kind::Int, condition, target), after)) = I::decode(self.bytecode.bytecode, next)
        {
            return self.branch_on_pair(kind, condition, target).map(|()| after);
        }
        let code = match kind {
            Kind::Long => Code::LongCompare,
            Kind::Float => Code::FloatCompare,
            _ => Code::DoubleCompare,
        };
        let (right, left) = (self.pop(kind)?, self.pop(kind)?);
        self.compute(Kind::Int, code, [left, right], unordered as u64);
        Some(next)
    }

    fn branch_on_constant(&mut self, condition: Condition, constant: u32, target: u32) -> Option<()> {
        let code = match condition {
            Condition::Eq => Code::IfEqConstant,
            Condition::Ne => Code::IfNeConstant,
            Condition::Lt => Code::IfLtConstant,
            Condition::Ge => Code::IfGeConstant,
            Condition::Gt => Code::IfGtConstant,
            Condition::Le => Code::IfLeConstant,
        };
        self.pop(Kind::Int).map(|value| self.branch(code, [0, value, 0], target, constant))
    }

    fn branch_on_pair(&mut self, kind: Kind, condition: Condition, target: u32) -> Option<()> {
        let (right, left) = (self.pop(kind)?, self.pop(kind)?);
        let [eq, ne, lt, ge] = match kind {
            Kind::Int => [Code::IfIntEq, Code::IfIntNe, Code::IfIntLt, Code::IfIntGe],
            _ => [Code::IfLongEq, Code::IfLongNe, Code::IfLongLt, Code::IfLongGe],
        };
        let (code, b, c) = match condition {
            Condition::Eq => (eq, left, right),
            Condition::Ne => (ne, left, right),
            Condition::Lt => (lt, left, right),
            Condition::Ge => (ge, left, right),
            Condition::Gt => (lt, right, left),
            Condition::Le => (ge, right, left),
        };
        self.branch(code, [0, b, c], target, 0);
        Some(())
    }
}

/// The operations that load and store array elements of a kind.
fn element_codes(kind: Kind) -> (Code, Code) {
    match kind {
        Kind::Char => (Code::LoadChar, Code::Store16),
        Kind::Short => (Code::LoadShort, Code::Store16),
        Kind::Int | Kind::Float => (Code::Load32, Code::Store32),
        Kind::Long | Kind::Double => (Code::Load64, Code::Store64),
        Kind::Reference => (Code::LoadReference, Code::StoreReference),
        _ => (Code::LoadByte, Code::StoreByte),
    }
}
