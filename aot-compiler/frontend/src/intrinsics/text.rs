//! Strings, and the array operations behind them.

use jaot_abi::object::{LENGTH_OFFSET, array_base};
use jaot_ir::{Access, Alias, Binary, Condition, Edge, Effects, Op, Storage, Type, Value};

use super::{BYTES, Body, CHARS, CHARS_IN_BYTES, INTS, Layout, routine};

pub fn latin1(body: &mut Body) -> Option<()> {
    match (body.name, &body.args.clone()[..]) {
        ("equals", &[a, b]) => equals(body, a, b),
        ("compareTo", &[a, b]) => {
            let [(a, a_count), (b, b_count)] = [a, b].map(|array| body.expect_whole(array, BYTES));
            let order = body.leaf(routine!(jaot_compare_latin1), Effects::Reads, Type::I32, &[a, a_count, b, b_count]);
            body.give(order)
        }
        ("indexOfChar", &[array, wanted, from, end]) => {
            let count = body.binary(Binary::Sub, end, from);
            let bytes = body.expect_range(array, BYTES, from, count);
            let found = body.leaf(routine!(jaot_find_byte), Effects::Reads, Type::I32, &[bytes, count, wanted]);
            give_index(body, found, from)
        }
        ("indexOf", &[array, end, wanted, wanted_count, from]) if body.descriptor == "([BI[BII)I" => {
            let (count, zero) = (body.binary(Binary::Sub, end, from), body.int(0));
            body.expect_that(wanted_count, Condition::Gt, 0);
            let (bytes, wanted) =
                (body.expect_range(array, BYTES, from, count), body.expect_range(wanted, BYTES, zero, wanted_count));
            let found =
                body.leaf(routine!(jaot_find_bytes), Effects::Reads, Type::I32, &[bytes, count, wanted, wanted_count]);
            give_index(body, found, from)
        }
        ("inflate", &[from, from_start, to, to_start, count]) => {
            let layout = if body.descriptor == "([BI[CII)V" { CHARS } else { CHARS_IN_BYTES };
            let (from, to) =
                (body.expect_range(from, BYTES, from_start, count), body.expect_range(to, layout, to_start, count));
            body.leaf(routine!(jaot_widen), Effects::Writes, Type::Void, &[from, to, count]);
            body.done()
        }
        _ => None,
    }
}

fn give_index(body: &mut Body, found: Value, from: Value) -> Option<()> {
    let is_missing = body.compare_with(Condition::Lt, found, 0);
    body.give_if(is_missing, found);
    let index = body.binary(Binary::Add, found, from);
    body.give(index)
}

/// An array's length, bytes and zero padding fill whole words, which are compared from the first.
fn equals(body: &mut Body, a: Value, b: Value) -> Option<()> {
    const LONG: i64 = 128;
    let (bytes, length) = body.expect_whole(a, BYTES);
    body.expect_object(b);
    let (done, answer) = body.merge_block(Type::Bool);
    let [yes, no] = [true, false].map(|answer| Edge::new(done, &[body.graph.boolean(answer)]));
    let compare_word = |body: &mut Body, offset: Value| {
        let (access, offset) =
            (Access::plain(Storage::I64, LENGTH_OFFSET as i32, Alias::ELEMENTS), body.zero_extend(offset));
        let [a, b] = [a, b].map(|array| body.load(access, &[array, offset]));
        let is_same = body.compare(Condition::Eq, a, b);
        body.require(is_same, no.clone());
    };
    let (zero, long) = (body.int(0), body.cold_block());
    compare_word(body, zero);
    let is_short = body.compare_with(Condition::Lt, length, LONG);
    body.require(is_short, long);
    let (end, second) = (body.binary_with(Binary::Add, length, (array_base(0) - LENGTH_OFFSET) as i64), body.int(8));
    let (header, offset) = body.merge_block(Type::I32);
    body.enter(header, &[second]);
    let has_more = body.compare(Condition::Lt, offset, end);
    body.require(has_more, yes);
    compare_word(body, offset);
    let next = body.binary_with(Binary::AddNoWrap, offset, 8);
    body.jump(header, &[next]);

    body.block = long;
    let other = body.element_address(b, BYTES, zero);
    let index = body.leaf(routine!(jaot_mismatch), Effects::Reads, Type::I32, &[bytes, other, length, zero]);
    let is_same = body.compare_with(Condition::Lt, index, 0);
    body.enter(done, &[is_same]);
    body.give(answer)
}

pub fn utf16(body: &mut Body) -> Option<()> {
    // As in HotSpot, these two leave the bounds to their callers.
    let character = Access { shift: 1, ..Access::plain(Storage::U16, array_base(0) as i32, Alias::ELEMENTS) };
    match (body.name, &body.args.clone()[..]) {
        ("getChar", &[array, index]) => {
            let index = body.sign_extend(index);
            let value = body.load(character, &[array, index]);
            body.known(value, jaot_ir::Knowledge::stored_as(Storage::U16));
            body.give(value)
        }
        ("putChar", &[array, index, value]) => {
            let index = body.sign_extend(index);
            body.effect(Op::Store(character), &[value, array, index]);
            body.done()
        }
        ("compress", _) => narrow(body, 0xff),
        _ => None,
    }
}

pub fn coding(body: &mut Body) -> Option<()> {
    match (body.name, &body.args.clone()[..]) {
        ("countPositives", &[array, from, count]) => {
            let bytes = body.expect_range(array, BYTES, from, count);
            let ascii = body.leaf(routine!(jaot_count_ascii), Effects::Reads, Type::I32, &[bytes, count]);
            body.give(ascii)
        }
        ("implEncodeAsciiArray", _) => narrow(body, 0x7f),
        ("implEncodeISOArray", _) => narrow(body, 0xff),
        _ => None,
    }
}

fn narrow(body: &mut Body, limit: i32) -> Option<()> {
    let layout = match body.descriptor {
        "([CI[BII)I" => CHARS,
        "([BI[BII)I" => CHARS_IN_BYTES,
        _ => return None,
    };
    let ([from, from_start, to, to_start, count], limit) = (body.take()?, body.int(limit));
    body.expect_distinct(from, to);
    let (from, to) =
        (body.expect_range(from, layout, from_start, count), body.expect_range(to, BYTES, to_start, count));
    let copied = body.leaf(routine!(jaot_narrow), Effects::Writes, Type::I32, &[from, to, count, limit]);
    body.give(copied)
}

pub fn arrays(body: &mut Body) -> Option<()> {
    let (name, layout): (_, Layout) = match (body.name, body.descriptor) {
        ("vectorizedMismatch", _) => return mismatch(body),
        ("unsignedHashCode", "(I[BII)I") => (routine!(jaot_hash_latin1), BYTES),
        ("utf16hashCode", "(I[BII)I") => (routine!(jaot_hash_chars), CHARS_IN_BYTES),
        ("hashCode", "(I[BII)I") => (routine!(jaot_hash_bytes), BYTES),
        ("hashCode", "(I[CII)I") => (routine!(jaot_hash_chars), CHARS),
        ("hashCode", "(I[III)I") => (routine!(jaot_hash_ints), INTS),
        _ => return None,
    };
    let [initial, array, from, count] = body.take()?;
    let elements = body.expect_range(array, layout, from, count);
    let hash = body.leaf(name, Effects::Reads, Type::I32, &[elements, count, initial]);
    body.give(hash)
}

/// The result -1 says that no elements are left for the caller to compare.
fn mismatch(body: &mut Body) -> Option<()> {
    let [a, a_offset, b, b_offset, count, shift] = body.take()?;
    body.expect_that(count, Condition::ULt, 1 << 28);
    let [a, b] = [(a, a_offset), (b, b_offset)].map(|(base, offset)| body.binary(Binary::Offset, base, offset));
    let bytes = body.binary(Binary::Shl, count, shift);
    let index = body.leaf(routine!(jaot_mismatch), Effects::Reads, Type::I32, &[a, b, bytes, shift]);
    body.give(index)
}
