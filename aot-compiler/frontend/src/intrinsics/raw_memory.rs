//! `jdk.internal.misc.Unsafe`'s accesses and fences.

use jaot_classfile::Kind;
use jaot_ir::{Access, Alias, Binary, Condition, Op, Ordering, Type, Update};

use super::Body;
use crate::ids::storage_of;

const KINDS: [(&str, Kind); 9] = [
    ("Reference", Kind::Reference),
    ("Boolean", Kind::Boolean),
    ("Byte", Kind::Byte),
    ("Char", Kind::Char),
    ("Short", Kind::Short),
    ("Int", Kind::Int),
    ("Long", Kind::Long),
    ("Float", Kind::Float),
    ("Double", Kind::Double),
];

/// The names are a verb, a kind and an ordering, as in `getIntAcquire`.
pub fn access(body: &mut Body) -> Option<()> {
    let fence = match body.name {
        "loadFence" => Some(Ordering::Acquire),
        "storeFence" | "storeStoreFence" => Some(Ordering::Release),
        "fullFence" => Some(Ordering::SeqCst),
        _ => None,
    };
    if let Some(ordering) = fence {
        body.effect(Op::Fence(ordering), &[]);
        return body.done();
    }
    let parts = |&(word, kind): &(&str, Kind)| body.name.split_once(word).map(|(verb, suffix)| (verb, kind, suffix));
    let (verb, kind, suffix) =
        KINDS.iter().find_map(parts).filter(|_| body.descriptor.starts_with("(Ljava/lang/Object;J"))?;
    let ordering = match suffix {
        "" | "Unaligned" | "Plain" => Ordering::Plain,
        "Opaque" => Ordering::Relaxed,
        "Acquire" => Ordering::Acquire,
        "Release" => Ordering::Release,
        "Volatile" => Ordering::SeqCst,
        _ => return None,
    };
    let access = Access { ordering, ..Access::plain(storage_of(kind), 0, Alias::ANY) };
    // On x86-64 a weaker update would cost the same.
    let update = Access { ordering: Ordering::SeqCst, ..access };
    let (ty, is_word) = (access.storage.value_type(), matches!(kind, Kind::Int | Kind::Long | Kind::Reference));
    let result = match (verb, &body.args.clone()[1..]) {
        ("get", address @ [_, _]) => {
            let value = body.load(access, address);
            if kind == Kind::Boolean { body.compare_with(Condition::Ne, value, 0) } else { value }
        }
        ("put", &[base, offset, value]) => {
            let value = if kind == Kind::Boolean { body.binary_with(Binary::And, value, 1) } else { value };
            body.emit(Op::Store(access), Type::Void, &[value, base, offset])
        }
        ("getAndAdd", &[base, offset, value]) if is_word => {
            body.emit(Op::Atomic(Update::Add, update), ty, &[value, base, offset])
        }
        ("getAndSet", &[base, offset, value]) if is_word => {
            body.emit(Op::Atomic(Update::Exchange, update), ty, &[value, base, offset])
        }
        ("compareAndExchange" | "compareAndSet" | "weakCompareAndSet", &[base, offset, expected, new]) if is_word => {
            let old = body.emit(Op::CompareExchange(update), ty, &[expected, new, base, offset]);
            if verb == "compareAndExchange" { old } else { body.compare(Condition::Eq, old, expected) }
        }
        _ => return None,
    };
    body.give(result)
}
