//! Constants, fields, arrays, allocation, type tests and monitors.
//!
//! Each instruction resolves what it names before it touches the frame, which the interpreter may have to take over.

use jaot_abi::call::Helper;
use jaot_classfile::{Constant, Instruction, Kind};
use jaot_ir::{Binary, Condition, Fault, JavaOp, Knowledge, OnNull, Storage, Type, Value, World};
use jaot_vm::{Class, Field};

use super::{ILL_TYPED, Parser, Step, Stop};
use crate::constants::{Provenance, bits, primitive_array};
use crate::context::needs_initialization;
use crate::ids::{Id, storage_of, type_of};

impl Parser<'_> {
    pub(super) fn operate_on_objects(&mut self, instruction: Instruction) -> Step {
        let pool = self.method.pool();
        let result = match instruction {
            Instruction::Constant(index) | Instruction::WideConstant(index) => self.constant(index)?,
            Instruction::GetStatic(index) => self.get_field(pool.field(index, true)?)?,
            Instruction::GetField(index) => self.get_field(pool.field(index, false)?)?,
            Instruction::PutStatic(index) => return self.put_field(self.method.field_to_write(index, true)?),
            Instruction::PutField(index) => return self.put_field(self.method.field_to_write(index, false)?),
            Instruction::ArrayLoad(kind) => {
                let (array, index) = self.pop_element()?;
                self.builder.emit(JavaOp::GetElement(storage_of(kind)), type_of(kind), &[array, index])
            }
            Instruction::ArrayStore(kind) => return self.put_element(kind),
            Instruction::ArrayLength => {
                let array = self.pop_object()?;
                self.builder.length(array)
            }
            Instruction::New(index) => {
                let class = self.class(index).and_then(|_| Ok(pool.instantiable_class(index)?))?;
                self.initialize(class)?;
                let object = self.throwing(JavaOp::New(class.id()), Type::Ref, &[])?;
                self.builder.known(object, Knowledge::exactly(class.id()))
            }
            Instruction::NewPrimitiveArray(kind) => {
                let length = self.pop(Kind::Int)?;
                self.new_array(primitive_array(kind), storage_of(kind), length)?
            }
            Instruction::NewReferenceArray(index) => {
                let class = self.class(index)?.array_class()?;
                let length = self.pop(Kind::Int)?;
                self.new_array(class, Storage::Reference, length)?
            }
            Instruction::NewMultiArray { class, dimensions } => self.new_multi_array(self.class(class)?, dimensions)?,
            Instruction::CheckCast(index) => {
                let class = self.class(index)?;
                let object = self.pop(Kind::Reference)?;
                self.cast(object, class)?;
                object
            }
            Instruction::InstanceOf(index) => {
                let class = self.class(index)?;
                let object = self.pop(Kind::Reference)?;
                let test = self.builder.emit(JavaOp::InstanceOf(class.id(), OnNull::False), Type::Bool, &[object]);
                self.builder.zero_extend(test)
            }
            Instruction::MonitorEnter => {
                let object = self.pop_object()?;
                self.builder.emit(JavaOp::Lock, Type::Void, &[object])
            }
            // The handler that compilers put around an exit covers itself. An edge to it would make a loop.
            Instruction::MonitorExit => {
                let object = self.pop(Kind::Reference)?;
                self.builder.null_check(object);
                self.builder.emit(JavaOp::Unlock, Type::Void, &[object])
            }
            _ => return Err(ILL_TYPED.into()),
        };
        self.push(result);
        Ok(())
    }

    fn pop_object(&mut self) -> Step<Value> {
        let object = self.pop(Kind::Reference)?;
        self.null_check(object)?;
        Ok(object)
    }

    pub(super) fn initialize(&mut self, class: &'static Class) -> Step {
        if needs_initialization(self.context, class) {
            self.throwing(JavaOp::Initialize(class.id()), Type::Void, &[])?;
        }
        Ok(())
    }

    pub(super) fn cast(&mut self, object: Value, class: &'static Class) -> Step {
        let fits = self.builder.emit(JavaOp::InstanceOf(class.id(), OnNull::True), Type::Bool, &[object]);
        let class = self.builder.class(class.id());
        Ok(self.guard(Fault::ClassCast, &[fits, object, class])?)
    }

    fn constant(&mut self, index: u16) -> Step<Value> {
        let pool = self.method.pool();
        let kind = pool.constant_kind(index);
        Ok(match (pool.constants().get(index), pool.number(index)) {
            (_, Some(number)) => self.builder.graph.constant(bits(kind, number), type_of(kind)),
            (Constant::Class { .. }, _) => self.mirror(self.class(index)?),
            (Constant::String { text }, _) => {
                let text = pool.constants().utf8(text).map_err(|_| Stop::Unresolved)?;
                self.builder.graph.floating(JavaOp::Object(Provenance::Literal(text).id()), Type::Ref)
            }
            _ => {
                let args = [self.own_address(), self.builder.int(index.into())];
                self.with_handler(|builder| builder.call_helper(Helper::LoadConstant, type_of(kind), &args))?
            }
        })
    }

    /// The method being parsed, as a helper takes it.
    pub(super) fn own_address(&mut self) -> Value {
        let method = self.builder.graph.floating(JavaOp::Method(self.method.id()), Type::I32);
        self.builder.pointer(method)
    }

    fn pop_owner(&mut self, field: &'static Field) -> Step<Value> {
        if !field.is_static() {
            return self.pop_object();
        }
        self.initialize(field.holder())?;
        Ok(self.mirror(field.holder()))
    }

    fn get_field(&mut self, field: &'static Field) -> Step<Value> {
        let (owner, ty) = (self.pop_owner(field)?, type_of(field.kind));
        // A constant is folded here and not later, since a call on a constant `VarHandle` is parsed differently.
        if let Some(constant) = field.is_static().then(|| Provenance::Mirror(field.holder()).field(field)).flatten() {
            return Ok(self.builder.graph.constant(constant, ty));
        }
        let value = self.builder.emit(JavaOp::GetField(field.id()), ty, &[owner]);
        Ok(self.builder.known(value, self.context.field(field.id()).knowledge))
    }

    fn put_field(&mut self, field: &'static Field) -> Step {
        let (value, owner) = (self.pop(field.kind)?, self.pop_owner(field)?);
        let value = self.narrow(value, field.kind);
        self.builder.effect(JavaOp::PutField(field.id()), &[value, owner]);
        Ok(())
    }

    fn pop_element(&mut self) -> Step<(Value, Value)> {
        let (index, array) = (self.pop(Kind::Int)?, self.pop_object()?);
        let length = self.builder.length(array);
        let in_bounds = self.builder.compare(Condition::ULt, index, length);
        self.guard(Fault::IndexOutOfBounds, &[in_bounds, index, length])?;
        Ok((array, index))
    }

    fn put_element(&mut self, kind: Kind) -> Step {
        let mut value = self.pop(kind)?;
        let (array, index) = self.pop_element()?;
        if kind == Kind::Reference {
            let fits = self.builder.emit(JavaOp::CanStore, Type::Bool, &[array, value]);
            self.guard(Fault::ArrayStore, &[fits, value])?;
        } else if kind == Kind::Byte && !self.builder.graph.knowledge(value).within(Knowledge::range(0, 1)) {
            let builder = &mut self.builder;
            let (class, booleans) = (builder.class_of(array), builder.class(primitive_array(Kind::Boolean).id()));
            let (is_boolean, bit) =
                (builder.compare(Condition::Eq, class, booleans), builder.binary_with(Binary::And, value, 1));
            value = builder.select(is_boolean, bit, value);
        }
        let value = self.narrow(value, kind);
        self.builder.effect(JavaOp::PutElement(storage_of(kind)), &[value, array, index]);
        Ok(())
    }

    fn new_array(&mut self, class: &'static Class, storage: Storage, length: Value) -> Step<Value> {
        let args = [self.builder.class(class.id()), length];
        let array = self.throwing(JavaOp::NewArray(storage), Type::Ref, &args)?;
        Ok(self.builder.known(array, Knowledge::exactly(class.id())))
    }

    fn new_multi_array(&mut self, class: &'static Class, dimensions: u8) -> Step<Value> {
        let count = self.builder.int(dimensions.into());
        let lengths = self.new_array(primitive_array(Kind::Int), Storage::I32, count)?;
        for dimension in (0..dimensions).rev() {
            let args = [self.pop(Kind::Int)?, lengths, self.builder.int(dimension.into())];
            self.builder.effect(JavaOp::PutElement(Storage::I32), &args);
        }
        let class_value = self.builder.class(class.id());
        let args = [self.builder.pointer(class_value), lengths];
        let array = self.with_handler(|builder| builder.call_helper(Helper::NewMultiArray, Type::Ref, &args))?;
        Ok(self.builder.known(array, Knowledge::exactly(class.id())))
    }
}
