//! Resolving an operation's constant and rewriting the operation to use the result.

use jaot_classfile::{Constant, Instruction, Kind};

use super::frame::Frame;
use super::op::{Code, Op};
use crate::{Class, Field, Method, Polymorphic, Result, Target, Throw, arena, throw};

/// Rewrites `op` and returns `true`, or carries it out without rewriting it and returns `false`.
#[cold]
#[inline(never)]
pub(super) fn resolve(frame: &Frame, op: &Op) -> Result<bool> {
    let (method, offset) = (frame.body.method, frame.body.offset_of(op));
    let pool = method.pool();
    let bytecode = method.code().map_or(&[][..], |code| code.bytecode);
    // SAFETY: the operation's registers are in the frame.
    let register = |index: u16| unsafe { &mut *frame.registers.add(index.into()) };
    let (code, x, y) = match Instruction::decode(bytecode, offset)?.0 {
        Instruction::Constant(index) | Instruction::WideConstant(index) => {
            let is_class = matches!(pool.constants().get(index), Constant::Class { .. });
            if is_class || pool.constant_kind(index) != Kind::Reference {
                // A mirror never moves.
                let bits = pool.constant(index)?.0;
                (Code::Constant, bits as u32, (bits >> 32) as u32)
            } else {
                (Code::GetStaticReference, arena::address(pool.constant_handle(index)?), 0)
            }
        }
        Instruction::GetStatic(index) => static_access(Code::GetStatic, pool.field(index, true)?),
        Instruction::PutStatic(index) => static_access(Code::PutStatic, method.field_to_write(index, true)?),
        Instruction::GetField(index) => {
            let field = pool.field(index, false)?;
            (getter(field.kind), field.offset, 0)
        }
        Instruction::PutField(index) => {
            let field = method.field_to_write(index, false)?;
            (setter(field), field.offset, field.address())
        }
        Instruction::Invoke(invoke, index) => invocation(method, offset, pool.target(invoke, index)?),
        Instruction::InvokeDynamic(_) => match method.call_site(offset) {
            site if let Some(generated) = site.generated() => (Code::InvokeStatic, generated.address(), 0),
            site => {
                site.link()?;
                (Code::InvokeLinked, arena::address(site), 0)
            }
        },
        Instruction::New(index) => (Code::New, pool.instantiable_class(index)?.address(), 0),
        Instruction::NewPrimitiveArray(kind) => (Code::NewArray, Class::primitive(kind).array_class()?.address(), 0),
        Instruction::NewReferenceArray(index) => (Code::NewArray, pool.class(index)?.array_class()?.address(), 0),
        Instruction::NewMultiArray { class, .. } => (Code::NewMultiArray, pool.class(class)?.address(), 0),
        // Testing null does not resolve the class, which may well be missing.
        Instruction::CheckCast(_) if *register(op.b) == 0 => return Ok(false),
        Instruction::InstanceOf(_) if *register(op.b) == 0 => {
            *register(op.a) = 0;
            return Ok(false);
        }
        Instruction::CheckCast(index) => (Code::CheckCast, pool.class(index)?.address(), 0),
        Instruction::InstanceOf(index) => (Code::InstanceOf, pool.class(index)?.address(), 0),
        other => return Err(Throw::new(throw::INTERNAL, format!("{other:?} has nothing to resolve"))),
    };
    op.rewrite(code, x, y);
    Ok(true)
}

fn static_access(code: Code, field: &Field) -> (Code, u32, u32) {
    (code, field.static_address() as u32, field.address())
}

/// Carries out `GetStatic`, and has it skip the check from now on if it can.
#[inline(never)]
pub(super) fn get_static(op: &Op, field: &Field) -> Result<u64> {
    field.holder().initialize()?;
    let unchecked = match field.kind {
        _ if !field.holder().is_initialized() => None,
        Kind::Int | Kind::Float => Some(Code::GetStatic32),
        Kind::Long | Kind::Double => Some(Code::GetStatic64),
        Kind::Reference => Some(Code::GetStaticReference),
        _ => None,
    };
    unchecked.into_iter().for_each(|code| op.rewrite(code, op.x(), op.y()));
    Ok(field.get_static().0)
}

fn getter(kind: Kind) -> Code {
    match kind {
        Kind::Char => Code::GetChar,
        Kind::Short => Code::GetShort,
        Kind::Int | Kind::Float => Code::Get32,
        Kind::Long | Kind::Double => Code::Get64,
        Kind::Reference => Code::GetReference,
        _ => Code::GetByte,
    }
}

fn setter(field: &Field) -> Code {
    match field.kind {
        _ if field.is_volatile() => Code::PutField,
        Kind::Int | Kind::Float => Code::Put32,
        Kind::Long | Kind::Double => Code::Put64,
        Kind::Reference => Code::PutReference,
        _ => Code::PutField,
    }
}

fn invocation(caller: &'static Method, offset: u32, target: Target) -> (Code, u32, u32) {
    match target {
        Target::Static(method) => (Code::InvokeStatic, method.address(), 0),
        Target::Direct(method) => (Code::InvokeDirect, method.address(), 0),
        Target::Virtual(method) => (Code::InvokeVirtual, method.address(), method.vtable_index),
        Target::Interface(method) => (Code::InvokeInterface, method.address(), 0),
        Target::Polymorphic(Polymorphic::Linked, _) => {
            (Code::InvokeLinked, arena::address(caller.call_site(offset)), 1)
        }
        Target::Polymorphic(Polymorphic::InvokeBasic, _) => (Code::InvokeBasic, 0, 0),
        Target::Polymorphic(Polymorphic::LinkToStatic, _) => (Code::LinkToDirect, 0, 0),
        Target::Polymorphic(Polymorphic::LinkToSpecial, _) => (Code::LinkToDirect, 0, 1),
        Target::Polymorphic(Polymorphic::LinkToVirtual | Polymorphic::LinkToInterface, _) => {
            (Code::LinkToSelected, 0, 1)
        }
    }
}
