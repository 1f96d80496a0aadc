//! Large numbers, digests and Base64.

use jaot_ir::{Binary, Condition, Effects, JavaOp, OnNull, Type, Value};
use jaot_vm::{Class, Loader};

use super::{BYTES, Body, INTS, LONGS, Layout, routine};
use crate::ids::Id;

pub fn big_integer(body: &mut Body) -> Option<()> {
    match (body.name, &body.args.clone()[..]) {
        ("implMultiplyToLen", &[x, x_count, y, y_count, product]) => {
            multiply(body, [(x, x_count), (y, y_count)], product)
        }
        ("implSquareToLen", &[x, count, product, product_count]) => {
            let twice = body.binary(Binary::Add, count, count);
            let is_exact = body.compare(Condition::Eq, twice, product_count);
            body.expect(is_exact);
            multiply(body, [(x, count); 2], product)
        }
        ("implMontgomeryMultiply", &[a, b, n, count, inverse, product]) => {
            montgomery(body, [a, b, n, product], count, inverse)
        }
        ("implMontgomerySquare", &[a, n, count, inverse, product]) => {
            montgomery(body, [a, a, n, product], count, inverse)
        }
        _ => None,
    }
}

fn multiply(body: &mut Body, factors: [(Value, Value); 2], product: Value) -> Option<()> {
    let zero = body.int(0);
    let [(x, x_count), (y, y_count)] = factors.map(|(array, count)| {
        body.expect_that(count, Condition::Gt, 0);
        (body.expect_range(array, INTS, zero, count), count)
    });
    let count = body.binary(Binary::Add, x_count, y_count);
    let digits = body.expect_range(product, INTS, zero, count);
    body.leaf(routine!(jaot_multiply), Effects::Writes, Type::Void, &[x, x_count, y, y_count, digits]);
    body.give(product)
}

/// The caller has checked that the count is even and positive.
fn montgomery(body: &mut Body, arrays: [Value; 4], count: Value, inverse: Value) -> Option<()> {
    let zero = body.int(0);
    let [a, b, n, product] = arrays.map(|array| body.expect_range(array, INTS, zero, count));
    body.leaf(routine!(jaot_montgomery_multiply), Effects::Writes, Type::Void, &[a, b, n, count, inverse, product]);
    body.give(arrays[3])
}

struct Digest {
    class: &'static str,
    routine: &'static str,
    state: (Layout, i32),
    block_shift: i64,
}

const DIGESTS: [Digest; 3] = [
    Digest { class: "sun/security/provider/SHA2", routine: routine!(jaot_sha256), state: (INTS, 8), block_shift: 6 },
    Digest { class: "sun/security/provider/SHA", routine: routine!(jaot_sha1), state: (INTS, 5), block_shift: 6 },
    Digest { class: "sun/security/provider/SHA5", routine: routine!(jaot_sha512), state: (LONGS, 8), block_shift: 7 },
];

pub fn digest(body: &mut Body) -> Option<()> {
    match (body.name, &body.args.clone()[..]) {
        ("implCompress0", &[this, array, from]) => {
            let (holder, one) = (body.method.holder(), body.int(1));
            compress(body, DIGESTS.iter().find(|it| holder.name() == it.class)?, holder, [this, array, from, one])?;
            body.done()
        }
        ("implCompressMultiBlock0", &[this, array, from, last]) => {
            let span = body.binary(Binary::Sub, last, from);
            body.expect_that(span, Condition::Ge, 0);
            for digest in &DIGESTS {
                let (class, other) = (Loader::boot().load(digest.class).ok()?, body.new_block());
                let is_this = body.emit(JavaOp::InstanceOf(class.id(), OnNull::False), Type::Bool, &[this]);
                body.require(is_this, other);
                let further = body.binary_with(Binary::UShr, span, digest.block_shift);
                let blocks = body.binary_with(Binary::Add, further, 1);
                let bytes = compress(body, digest, class, [this, array, from, blocks])?;
                let end = body.binary(Binary::Add, from, bytes);
                body.give(end);
                body.block = other;
            }
            let end = body.call_original();
            body.give(end)
        }
        _ => None,
    }
}

/// Returns the number of bytes.
fn compress(body: &mut Body, digest: &Digest, class: &Class, [this, array, from, blocks]: [Value; 4]) -> Option<Value> {
    let state = body.emit(JavaOp::GetField(class.field_named("state")?.id()), Type::Ref, &[this]);
    let (zero, words, bytes) =
        (body.int(0), body.int(digest.state.1), body.binary_with(Binary::Shl, blocks, digest.block_shift));
    let args =
        [body.expect_range(state, digest.state.0, zero, words), body.expect_range(array, BYTES, from, bytes), blocks];
    body.leaf(digest.routine, Effects::Writes, Type::Void, &args);
    Some(bytes)
}

pub fn base64(body: &mut Body) -> Option<()> {
    match (body.name, &body.args.clone()[..]) {
        ("encodeBlock", &[_, from, start, end, to, to_start, is_url]) => {
            let count = body.binary(Binary::Sub, end, start);
            let excess = body.binary_with(Binary::Rem, count, 3);
            body.expect_that(excess, Condition::Eq, 0);
            body.expect_that(count, Condition::ULt, 1 << 30);
            let groups = body.binary_with(Binary::Div, count, 3);
            let ([from, to], _) = groups_in(body, groups, [(from, start, 3), (to, to_start, 4)]);
            body.leaf(routine!(jaot_encode_base64), Effects::Writes, Type::Void, &[from, to, groups, is_url]);
            body.done()
        }
        // Decoding less than was offered is allowed. The last group may be padded, and is left to the caller.
        ("decodeBlock", &[_, from, start, end, to, to_start, is_url, is_mime]) => {
            let count = body.binary(Binary::Sub, end, start);
            body.expect_that(is_mime, Condition::Eq, 0);
            body.expect_that(count, Condition::Gt, 0);
            let unpadded = body.binary_with(Binary::Add, count, -1);
            let groups = body.binary_with(Binary::UShr, unpadded, 2);
            let ([from, to], written) = groups_in(body, groups, [(from, start, 4), (to, to_start, 3)]);
            let is_valid =
                body.leaf(routine!(jaot_decode_base64), Effects::Writes, Type::I32, &[from, to, groups, is_url]);
            body.expect_that(is_valid, Condition::Ne, 0);
            body.give(written)
        }
        _ => None,
    }
}

/// Takes each array with a start and a group's size. Returns the addresses, and the bytes in the second range.
fn groups_in(body: &mut Body, groups: Value, ranges: [(Value, Value, i64); 2]) -> ([Value; 2], Value) {
    body.expect_distinct(ranges[0].0, ranges[1].0);
    let [(from, _), (to, count)] = ranges.map(|(array, start, size)| {
        let count = body.binary_with(Binary::Mul, groups, size);
        (body.expect_range(array, BYTES, start, count), count)
    });
    ([from, to], count)
}
