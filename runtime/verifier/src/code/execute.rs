//! What each instruction does to the frame (JVMS 4.10.1.9). Its operands have been checked, and control flow is the
//! caller's business.

use jaot_classfile::instruction::{Arithmetic, Shuffle};
use jaot_classfile::{Instruction, Kind};

use super::frame::ON_STACK;
use super::types::{Reference, Type};
use super::{Result, Verifier};
use crate::Hierarchy;
use crate::rejection::{reject, require};

const OBJECT: Type = Type::Reference(Reference::OBJECT);

impl<H: Hierarchy> Verifier<'_, H> {
    pub(super) fn execute(&mut self, offset: u32, instruction: &Instruction<'_>) -> Result<H> {
        use Instruction as I;
        let result = match *instruction {
            I::Null => Type::Null,
            I::Int(_) => Type::Int,
            I::Long(_) => Type::Long,
            I::Float(_) => Type::Float,
            I::Double(_) => Type::Double,
            I::Constant(index) | I::WideConstant(index) => self.constants.loadable(&mut self.classes.names, index)?,
            I::Load(kind, slot) => self.load(kind, slot)?,
            I::ArrayLoad(kind) => self.pop_element(kind)?,
            I::Arithmetic(kind, operation) => {
                let is_shift = matches!(operation, Arithmetic::Shl | Arithmetic::Shr | Arithmetic::Ushr);
                self.pop(if is_shift { Type::Int } else { Type::of(kind) })?;
                self.pop(Type::of(kind))?
            }
            I::Negate(kind) => self.pop(Type::of(kind))?,
            I::Convert { from, to } => self.pop(Type::of(from)).map(|_| Type::of(to))?,
            I::Compare { kind, .. } => self.pop_many(Type::of(kind), 2).map(|()| Type::Int)?,
            I::GetStatic(index) => self.symbol(index)?.value,
            I::GetField(index) => self.access_field(index, false)?,
            I::New(_) => {
                // An earlier object from this instruction must not pass for the new one.
                let object = Type::Uninitialized(offset);
                require!(!self.frame.stack.contains(&object), "An earlier object from here is still uninitialized");
                self.substitute(object, Type::Top).map(|()| object)?
            }
            I::NewPrimitiveArray(kind) => self.pop(Type::Int).map(|_| Type::Reference(Reference::array_of(kind)))?,
            I::NewReferenceArray(index) => {
                self.pop(Type::Int)?;
                let component = self.class_constant(index)?;
                Type::Reference(Reference { dimensions: component.dimensions + 1, ..component })
            }
            I::NewMultiArray { class, dimensions } => {
                self.pop_many(Type::Int, dimensions)?;
                Type::Reference(self.class_constant(class)?)
            }
            I::ArrayLength => match self.pop_any()? {
                Type::Null | Type::Reference(Reference { dimensions: 1.., .. }) => Type::Int,
                found => return Err(self.mismatch(ON_STACK, "an array", found)),
            },
            I::CheckCast(index) => self.pop(OBJECT).and_then(|_| self.class_constant(index)).map(Type::Reference)?,
            I::InstanceOf(_) => self.pop(OBJECT).map(|_| Type::Int)?,
            I::Jsr(target) if self.is_inferring => Type::ReturnAddress(target),

            I::Ret(_) if self.is_inferring => return Ok(()),
            I::Jsr(_) | I::Ret(_) => reject!(VERIFY_ERROR, "This class file version has no subroutines"),
            I::Nop | I::Goto(_) => return Ok(()),
            I::Store(kind, slot) => return self.pop_for_store(kind).and_then(|value| self.store(slot, value)),
            I::Increment(slot, _) => return self.load(Kind::Int, slot).map(drop),
            I::ArrayStore(kind) => return self.pop(Type::of(kind)).and_then(|_| self.pop_element(kind)).map(drop),
            I::Shuffle(shuffle) => return self.shuffle(shuffle),
            I::IfZero(Kind::Reference, ..) => return self.pop_pointer().map(drop),
            I::If(Kind::Reference, ..) => return self.pop_identity().and_then(|()| self.pop_identity()),
            I::IfZero(..) | I::Switch(_) => return self.pop_many(Type::Int, 1),
            I::If(..) => return self.pop_many(Type::Int, 2),
            I::Return(kind) => return self.leave(kind),
            I::PutStatic(index) => return self.symbol(index).and_then(|field| self.pop_many(field.value, 1)),
            I::PutField(index) => return self.access_field(index, true).map(drop),
            I::Invoke(invoke, index) => return self.invoke(Some(invoke), index),
            I::InvokeDynamic(index) => return self.invoke(None, index),
            I::Throw => return self.pop_many(Type::Reference(Reference::THROWABLE), 1),
            I::MonitorEnter | I::MonitorExit => return self.pop_identity(),
        };
        self.push(result)
    }

    fn pop_many(&mut self, expected: Type, count: u8) -> Result<H> {
        (0..count).try_for_each(|_| self.pop(expected).map(drop))
    }

    /// Pops a reference to compare or lock, which only type checking allows to be uninitialized.
    fn pop_identity(&mut self) -> Result<H> {
        if self.is_inferring { self.pop(OBJECT) } else { self.pop_pointer() }.map(drop)
    }

    fn pop_for_store(&mut self, kind: Kind) -> Result<H, Type> {
        match (kind, self.frame.stack.last()) {
            (Kind::Reference, Some(Type::ReturnAddress(_))) => self.pop_any(),
            (Kind::Reference, _) => self.pop_pointer(),
            _ => self.pop(Type::of(kind)),
        }
    }

    /// Pops an index and an array, and returns the element's type.
    fn pop_element(&mut self, kind: Kind) -> Result<H, Type> {
        self.pop(Type::Int)?;
        let found = self.pop_any()?;
        let element = match (found, kind) {
            (Type::Null, Kind::Reference) => Some(Type::Null),
            (Type::Null, _) => Some(Type::of(kind)),
            (Type::Reference(array), Kind::Reference) => array.component().map(Type::Reference),
            (Type::Reference(array), Kind::Byte) if array == Reference::array_of(Kind::Boolean) => Some(Type::Int),
            (Type::Reference(array), _) => (array == Reference::array_of(kind)).then(|| Type::of(kind)),
            _ => None,
        };
        element.ok_or_else(|| self.mismatch(ON_STACK, &format!("an array of {}", kind.name()), found))
    }

    fn shuffle(&mut self, shuffle: Shuffle) -> Result<H> {
        let (count, order) = shuffle.effect();
        let stack = &mut self.frame.stack;
        let Some(bottom) = stack.len().checked_sub(count) else {
            reject!(VERIFY_ERROR, "Expected {count} slots on the operand stack, found {}", stack.len());
        };
        // The slots move in at most two groups, and the first one pushed starts the upper group.
        let splits = |position: usize| stack[bottom + position] == Type::SecondHalf;
        require!(!splits(0) && !order.first().is_some_and(|&it| splits(it)), "Cannot split a long or double");
        require!(self.is_inferring || !stack[bottom..].contains(&Type::Top), "Cannot move an unusable value");
        order.iter().for_each(|position| stack.push(stack[bottom + position]));
        stack.drain(bottom..bottom + count);
        self.check_stack_size()
    }

    fn leave(&mut self, kind: Kind) -> Result<H> {
        if kind == Kind::Void {
            require!(self.result == Type::Top, "Expected a result of type {}, found none", self.describe(self.result));
            require!(!self.frame.must_construct, "A constructor must call super() or this() before it returns");
            return Ok(());
        }
        let found = self.pop(Type::of(kind))?;
        require!(self.result != Type::Top, "Expected no result, found {}", self.describe(found));
        self.expect(found, self.result, "of the result")
    }
}
