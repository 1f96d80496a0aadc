//! Objects, classes, arrays and threads.

use std::mem::offset_of;

use jaot_abi::call::leaf;
use jaot_abi::class::{ClassHead, flag};
use jaot_abi::object::{HASH_SHIFT, STATUS_OFFSET};
use jaot_abi::thread::ThreadHead;
use jaot_classfile::Kind;
use jaot_ir::{Access, Alias, Binary, Condition, Effects, JavaOp, Knowledge, Op, Storage, Type, Value};
use jaot_vm::{Class, known};

use super::{Body, routine};
use crate::ids::{Get, Id, storage_of};

pub fn object(body: &mut Body) -> Option<()> {
    let [this] = body.take()?;
    match body.name {
        "getClass" => {
            let class = body.class_of(this);
            let mirror = body.emit(JavaOp::MirrorOf, Type::Ref, &[class]);
            body.known(mirror, Knowledge::exactly(known::CLASS.get().id()));
            body.give(mirror)
        }
        "hashCode" => identity_hash(body, this),
        "clone" => {
            let storage = storage_of(component(body, 0)?.kind());
            let (class, length, zero) = (body.class_of(this), body.length(this), body.int(0));
            let copy = body.emit(JavaOp::NewArray(storage), Type::Ref, &[class, length]);
            if storage == Storage::Reference {
                body.leaf(leaf::TRY_ARRAY_COPY, Effects::Writes, Type::I32, &[this, zero, copy, zero, length]);
            } else {
                let [to, from] =
                    [copy, this].map(|array| body.element_address(array, (storage.shift(), storage.shift()), zero));
                let bytes = body.bytes(length, storage.shift());
                body.effect(Op::MoveBytes, &[to, from, bytes]);
            }
            body.give(copy)
        }
        _ => None,
    }
}

/// The component class of an argument that is known to be an array.
fn component(body: &Body, arg: usize) -> Option<&'static Class> {
    body.known[arg].class?.get().component()
}

fn identity_hash(body: &mut Body, object: Value) -> Option<()> {
    let status = body.load(Access::plain(Storage::I32, STATUS_OFFSET as i32, Alias::HEADER), &[object]);
    let hash = body.binary_with(Binary::UShr, status, HASH_SHIFT.into());
    let (is_assigned, first_time) = (body.compare_with(Condition::Ne, hash, 0), body.cold_block());
    body.require(is_assigned, first_time);
    body.give(hash);
    body.block = first_time;
    let assigned = body.leaf(leaf::IDENTITY_HASH, Effects::Writes, Type::I32, &[object]);
    body.give(assigned)
}

pub fn system(body: &mut Body) -> Option<()> {
    match body.name {
        "identityHashCode" => {
            let ([object], zero) = (body.take()?, body.int(0));
            let is_null = body.compare_with(Condition::Eq, object, 0);
            body.give_if(is_null, zero);
            identity_hash(body, object)
        }
        "arraycopy" => {
            let args @ [source, from, destination, to, count] = body.take()?;
            match component(body, 0).filter(|&it| it.is_primitive() && Some(it) == component(body, 2)) {
                Some(component) => {
                    let shift = storage_of(component.kind()).shift();
                    let from = body.expect_range(source, (shift, shift), from, count);
                    let (to, bytes) =
                        (body.expect_range(destination, (shift, shift), to, count), body.bytes(count, shift));
                    body.effect(Op::MoveBytes, &[to, from, bytes]);
                }
                None => {
                    let copied = body.leaf(leaf::TRY_ARRAY_COPY, Effects::Writes, Type::I32, &args);
                    body.expect_that(copied, Condition::Ne, 0);
                }
            }
            body.done()
        }
        _ => None,
    }
}

fn has_flag(body: &mut Body, class: Value, flag: u8) -> Value {
    let flags =
        body.load_metadata(Access::plain(Storage::U8, offset_of!(ClassHead, flags) as i32, Alias::CONSTANT), class);
    body.binary_with(Binary::And, flags, flag.into())
}

pub fn class(body: &mut Body) -> Option<()> {
    let ([this, other], name) = (body.take()?, body.name);
    let class = match name {
        "isInstance" => {
            let (is_null, no) = (body.compare_with(Condition::Eq, other, 0), body.int(0));
            body.give_if(is_null, no);
            body.class_of(other)
        }
        "isAssignableFrom" => {
            body.expect_object(other);
            body.emit(JavaOp::Mirrored, Type::I32, &[other])
        }
        _ => return None,
    };
    let supertype = body.emit(JavaOp::Mirrored, Type::I32, &[this]);
    let answer = body.emit(JavaOp::IsSubtype, Type::Bool, &[class, supertype]);
    body.give(answer)
}

pub fn array(body: &mut Body) -> Option<()> {
    match body.name {
        "getLength" => {
            let [array] = body.take()?;
            body.expect_object(array);
            let class = body.class_of(array);
            let is_array = has_flag(body, class, flag::ARRAY);
            body.expect_that(is_array, Condition::Ne, 0);
            let length = body.length(array);
            body.give(length)
        }
        "newArray" => {
            let [mirror, length] = body.take()?;
            body.expect_object(mirror);
            let component = body.emit(JavaOp::Mirrored, Type::I32, &[mirror]);
            let is_primitive = has_flag(body, component, flag::PRIMITIVE);
            body.expect_that(is_primitive, Condition::Eq, 0);
            let access = Access::plain(Storage::I32, offset_of!(ClassHead, array_class) as i32, Alias::METADATA);
            let class = body.load_metadata(access, component);
            body.expect_that(class, Condition::Ne, 0);
            body.expect_that(length, Condition::Ge, 0);
            let array = body.emit(JavaOp::NewArray(storage_of(Kind::Reference)), Type::Ref, &[class, length]);
            let objects = Knowledge::instance(known::OBJECT.get().array_class().ok()?.id(), body.context);
            body.known(array, objects.not_null());
            body.give(array)
        }
        _ => None,
    }
}

pub fn thread(body: &mut Body) -> Option<()> {
    match body.name {
        "currentThread" => {
            let thread = body.load_thread(offset_of!(ThreadHead, java_thread), Type::Ref);
            let knowledge = Knowledge::instance(body.method.holder().id(), body.context).not_null();
            body.known(thread, knowledge);
            body.give(thread)
        }
        "onSpinWait" => {
            body.effect(Op::SpinHint, &[]);
            body.done()
        }
        _ => None,
    }
}

pub fn reference(body: &mut Body) -> Option<()> {
    match body.name {
        "refersTo0" => {
            let ([this, object], field) = (body.take()?, body.method.holder().field_named("referent")?);
            let referent = body.emit(JavaOp::GetField(field.id()), Type::Ref, &[this]);
            let is_same = body.compare(Condition::Eq, referent, object);
            body.give(is_same)
        }
        "reachabilityFence" => {
            let [object] = body.take()?;
            let is_null = body.compare_with(Condition::Eq, object, 0);
            body.give_if(is_null, object);
            body.leaf(routine!(jaot_keep_alive), Effects::Writes, Type::Void, &[object]);
            body.done()
        }
        _ => None,
    }
}
