//! Compiles lowered functions, runs them and walks their frames.

mod function;
mod machine;

use std::mem::offset_of;
use std::sync::atomic::Ordering::Relaxed;

use jaot_abi::call::{Entry, Helper, VM_ENTRY_ADDRESS};
use jaot_abi::thread::ThreadHead;
use jaot_frames::Position;
use jaot_ir::Type::{Bool, F32, F64, I32, I64, Ptr, Ref, Void};
use jaot_ir::*;

use crate::function::Writer;
use crate::machine::{Machine, VISITS, address_of};

/// Converts the bits of an argument to a value of this type.
fn from_bits(f: &mut Writer, bits: Value, ty: Type) -> Value {
    let sized = if matches!(ty, I32 | F32) { f.add(Op::Convert(Conversion::Truncate), I32, &[bits]) } else { bits };
    f.add(Op::Convert(Conversion::Bits), ty, &[sized])
}

fn to_bits(f: &mut Writer, value: Value, ty: Type) -> Value {
    let narrow = match ty {
        Bool | I32 => value,
        F32 => f.add(Op::Convert(Conversion::Bits), I32, &[value]),
        _ => return f.add(Op::Convert(Conversion::Bits), I64, &[value]),
    };
    f.add(Op::Convert(Conversion::ZeroExtend), I64, &[narrow])
}

#[test]
fn operations_follow_java_at_the_edges() {
    use Op::{Binary as B, Compare, Convert, Unary as U};
    let (d, nan, minus_one) = (f64::to_bits, f64::NAN.to_bits(), u64::MAX);
    let cases: &[(Op, Type, &[u64], Type, u64)] = &[
        (B(Binary::MulHigh), I64, &[minus_one, 2], I64, minus_one),
        (B(Binary::UMulHigh), I64, &[minus_one, 2], I64, 1),
        (B(Binary::Rem), I32, &[-7i32 as u64, 2], I32, 0xffff_ffff),
        (B(Binary::Shr), I32, &[1 << 31, 30], I32, 0xffff_fffe),
        (B(Binary::FRem), F64, &[d(-7.5), d(2.0)], F64, d(-1.5)),
        (B(Binary::FMin), F64, &[d(0.0), d(-0.0)], F64, d(-0.0)),
        (B(Binary::FMax), F64, &[d(1.0), nan], F64, nan),
        (U(Unary::Rint), F64, &[d(2.5)], F64, d(2.0)),
        (U(Unary::FNeg), F32, &[0], F32, 1 << 31),
        (U(Unary::LeadingZeros), I32, &[0], I32, 32),
        (U(Unary::TrailingZeros), I64, &[0], I64, 64),
        (Op::FusedMultiplyAdd, F64, &[d(0.1), d(10.0), d(-1.0)], F64, d(0.1f64.mul_add(10.0, -1.0))),
        (Compare(Condition::FLe), F64, &[nan, nan], Bool, 0),
        (Compare(Condition::ULt), Ref, &[8, minus_one], Bool, 1),
        (Convert(Conversion::FloatToInt), F64, &[nan], I32, 0),
        (Convert(Conversion::FloatToInt), F64, &[d(1e30)], I64, i64::MAX as u64),
        (Convert(Conversion::Byte), I32, &[0x180], I32, 0xffff_ff80),
        (Convert(Conversion::Compress), Ref, &[0x7_ffff_fff8], I32, 0xffff_ffff),
        (Convert(Conversion::Decompress), I32, &[0xffff_ffff], Ref, 0x7_ffff_fff8),
    ];
    // Each case is compiled twice: for arguments, and for constants that LLVM folds.
    let write = |&(op, ty, operands, result, _): &(Op, Type, &[u64], Type, u64), folded: bool| {
        let (mut f, parameters) = Writer::new("f", [I64; 3], I64);
        let operand = |(&bits, parameter)| if folded { f.constant(ty, bits) } else { from_bits(&mut f, parameter, ty) };
        let operands: Vec<_> = operands.iter().zip(parameters).map(operand).collect();
        let value = f.add(op, result, &operands);
        let bits = to_bits(&mut f, value, result);
        f.finish(bits)
    };
    let machine =
        Machine::load(&cases.iter().flat_map(|case| [write(case, false), write(case, true)]).collect::<Vec<_>>());
    for (index, (op, _, operands, _, expected)) in cases.iter().flat_map(|case| [case; 2]).enumerate() {
        let arguments = std::array::from_fn(|index| operands.get(index).copied().unwrap_or(0));
        assert_eq!(machine.call(index, arguments), *expected, "{op:?}");
    }
}

/// Adds up the `int`s of an array, and polls in each iteration if `polls`.
fn sum(polls: bool) -> Lowered {
    let (mut f, [array, length]) = Writer::new("sum", [Ref, I64], I32);
    let (head, [index, total]) = f.block([I64, I32]);
    let [body, poll, next, done] = [(); 4].map(|()| f.block([]).0);
    let [zero, one, nothing] = [(I64, 0), (I64, 1), (I32, 0)].map(|(ty, bits)| f.constant(ty, bits));
    f.exit(Exit::Jump, &[(head, &[zero, nothing])]);
    f.enter(head);
    let more = f.add(Op::Compare(Condition::Lt), Bool, &[index, length]);
    f.exit(Exit::Branch(more), &[(body, &[]), (done, &[])]);
    f.enter(body);
    let wanted = if polls {
        let limit = Access::plain(Storage::I64, offset_of!(ThreadHead, stack_limit) as i32, Alias::THREAD);
        let limit = f.add(Op::LoadThread(Access { ordering: Ordering::Relaxed, ..limit }), I64, &[]);
        let stack_pointer = f.add(Op::StackPointer, I64, &[]);
        f.add(Op::Compare(Condition::ULt), Bool, &[stack_pointer, limit])
    } else {
        f.constant(Bool, 0)
    };
    f.exit(Exit::Branch(wanted), &[(poll, &[]), (next, &[])]);
    f.enter(poll);
    f.lowered.function[poll].cold = true;
    f.call(Callee::Helper(Helper::Poll), 4, Void, &[], &[array]);
    f.exit(Exit::Jump, &[(next, &[])]);
    f.enter(next);
    let element = Access { shift: 2, ..Access::plain(Storage::I32, 12, Alias::element(Storage::I32)) };
    let element = f.add(Op::Load(element), I32, &[array, index]);
    let new_total = f.add(Op::Binary(Binary::Add), I32, &[total, element]);
    let new_index = f.add(Op::Binary(Binary::Add), I64, &[index, one]);
    f.exit(Exit::Jump, &[(head, &[new_index, new_total])]);
    f.enter(done);
    f.finish(total)
}

#[test]
fn loops_vectorise_and_keep_their_arrays_alive_at_polls() {
    assert!(jaot_llvm::assembly(&sum(false)).unwrap().contains("vpaddd"));
    let machine = Machine::load(&[sum(false), sum(true)]);
    let array: Vec<i32> = (-2..=100).collect();
    let arguments = [array.as_ptr() as u64, 100, 0, 0];
    assert_eq!([0, 1].map(|index| machine.call(index, arguments) as i32), [5050; 2]);
    assert!(VISITS.take().is_empty());

    machine.thread.stack_limit.store(usize::MAX, Relaxed);
    assert_eq!(machine.call(1, arguments) as i32, 5050);
    let visits = VISITS.take();
    assert_eq!(visits.len(), 100);
    assert!(visits.iter().all(|visit| visit.frames[0].roots == [array.as_ptr() as usize]));
}

/// `count` distinct references that follow `first`.
fn references(f: &mut Writer, first: Value, count: u64) -> Vec<Value> {
    let reference = |index| {
        let offset = f.constant(I64, 8 * index);
        let address = f.add(Op::Binary(Binary::Add), I64, &[first, offset]);
        f.add(Op::Convert(Conversion::Bits), Ref, &[address])
    };
    (0..count).map(reference).collect()
}

#[test]
fn frames_are_walked_and_unwound_with_their_roots() {
    let (mut f, [first, entry]) = Writer::new("outer", [I64, I64], I64);
    let ((normal, []), (landing, [kept])) = (f.block([]), f.block([Ref]));
    let roots = references(&mut f, first, 9);
    // So many arguments that some travel on the stack.
    let result = f.call(Callee::Entry, 1, I64, &[&[entry], &roots[..8]].concat(), &roots);
    f.exit(Exit::Try, &[(normal, &[]), (landing, &[roots[8]])]);
    f.enter(normal);
    f.exit(Exit::Return(Some(result)), &[]);
    f.enter(landing);
    let kept = to_bits(&mut f, kept, Ref);
    let outer = f.finish(kept);

    let (mut f, parameters) = Writer::new("middle", [Ref; 8], I64);
    let inner = f.symbol(SymbolKind::Code, "inner");
    let result = f.call(Callee::Direct(inner), 2, I64, &parameters[7..], &parameters[5..7]);
    let middle = f.finish(result);

    let (mut f, [object]) = Writer::new("inner", [Ref], I64);
    f.call(Callee::Helper(Helper::Throw), 3, Void, &[object], &[object]);

    let machine = Machine::load(&[outer, middle, f.lowered]);
    assert_eq!(machine.call(0, [0x1000, Entry::new(8, machine.address(1)).0, 0, 0]), 0x1040);
    let frames = VISITS.take().remove(0).frames;
    let positions: Vec<_> = frames.iter().map(|frame| frame.scopes[0].position).collect();
    let expected = [("inner", 3), ("middle", 2), ("outer", 1)];
    assert_eq!(positions, expected.map(|(name, offset)| Position { method: address_of(name), offset }));
    assert_eq!(frames[0].roots, [0x1038]);
    assert_eq!(frames[1].roots, [0x1028, 0x1030]);
    assert_eq!(frames[2].roots, (0x1000..=0x1040).step_by(8).collect::<Vec<_>>());

    let interpreted = Entry::new(8, VM_ENTRY_ADDRESS).0;
    assert_eq!(machine.call(0, [0x1000, interpreted, 0, 0]), 99);
    assert_eq!(VISITS.take()[0].r10, interpreted);
}

#[test]
fn a_frame_state_holds_values_of_every_type() {
    let (mut f, [int, long, double, object]) = Writer::new("f", [I32, I64, I64, Ref], I64);
    let (float, double) = (from_bits(&mut f, long, F32), from_bits(&mut f, double, F64));
    let (inlined, class) = (f.symbol(SymbolKind::Data, "inlined"), f.symbol(SymbolKind::Data, "class"));
    let constants = [f.constant(I32, 0xffff_ffff), f.constant(F64, 1 << 62), f.node(Op::Address(class), Ref, &[])];
    let result = f.call(Callee::Helper(Helper::Deoptimize), 7, I64, &[], &[object]);
    let slots = (0..).zip([int, long, float, double].into_iter().chain(constants)).collect();
    f.lowered.sites[0].scopes[0].locked = Some(object);
    f.lowered.sites[0].scopes.insert(0, Scope { method: inlined, bytecode_index: 300, slots, locked: None });

    let machine = Machine::load(&[f.finish(result)]);
    machine.call(0, [0xdead_8000_0001, 5 << 32 | 6, 7 << 40, 0x1000]);
    let scopes = VISITS.take().remove(0).frames.remove(0).scopes;
    let values = [0x8000_0001, 5 << 32 | 6, 6, 7 << 40, 0xffff_ffff, 1 << 62, address_of("class").into()];
    assert_eq!(scopes[0].slots, (0..).zip(values).collect::<Vec<_>>());
    assert_eq!(scopes[0].position, Position { method: address_of("inlined"), offset: 300 });
    assert_eq!((scopes[0].locked, scopes[1].locked, scopes[1].position.offset), (0, 0x1000, 7));
}

/// A switch whose cases differ only in their positions if `calls`, and else only in their results.
fn switch(calls: bool) -> Lowered {
    let (mut f, [key]) = Writer::new("switch", [I32], I64);
    let cases = [(); 9].map(|()| f.block([]).0);
    let (done, [result]) = f.block([F64]);
    f.exit(Exit::Switch(key, (0..8).collect()), &cases.map(|case| (case, &[][..])));
    for (index, case) in (0..).zip(cases) {
        f.enter(case);
        if calls {
            f.call(Callee::Helper(Helper::Poll), index, Void, &[], &[]);
        }
        let result = f.constant(F64, if calls { 0.0 } else { f64::from(index * index) }.to_bits());
        f.exit(Exit::Jump, &[(done, &[result])]);
    }
    f.enter(done);
    let addend = f.constant(F64, if calls { 0.25f64 } else { 0.5 }.to_bits());
    let result = f.add(Op::Binary(Binary::FAdd), F64, &[result, addend]);
    let bits = to_bits(&mut f, result, F64);
    f.finish(bits)
}

#[test]
fn tables_travel_with_their_function_and_calls_are_never_merged() {
    let machine = Machine::load(&[switch(true), switch(false)]);
    for key in 0..9 {
        assert_eq!(f64::from_bits(machine.call(0, [key, 0, 0, 0])), 0.25);
        assert_eq!(u64::from(VISITS.take()[0].frames[0].scopes[0].position.offset), key);
        assert_eq!(f64::from_bits(machine.call(1, [key, 0, 0, 0])), (key * key) as f64 + 0.5);
    }
}

#[test]
fn code_does_not_depend_on_the_batch() {
    let functions = [switch(false), sum(false), switch(true), sum(true), switch(false)];
    let together = jaot_llvm::compile(&functions.each_ref()).unwrap();
    assert_eq!(together, functions.map(|function| jaot_llvm::compile(&[&function]).unwrap().remove(0)));
}

#[test]
fn memory_is_updated_and_read_by_leaf_functions() {
    let (mut f, [text, bytes]) = Writer::new("f", [Ptr, I64], I64);
    let word = Access { ordering: Ordering::SeqCst, ..Access::plain(Storage::I32, 0, Alias::field(77)) };
    let [letter, filled, one] = [0x61, 0x6161_6161, 1].map(|bits| f.constant(I32, bits));
    f.add(Op::FillBytes, Void, &[text, letter, bytes]);
    f.add(Op::CompareExchange(word), I32, &[filled, letter, text]);
    f.add(Op::Atomic(Update::Add, word), I32, &[one, text]);
    f.add(Op::Fence(Ordering::Release), Void, &[]);
    f.add(Op::SpinHint, Void, &[]);
    f.add(Op::Store(Access::plain(Storage::I8, 1, Alias::ANY)), Void, &[filled, text]);
    let strlen = f.symbol(SymbolKind::External, "strlen");
    let length = f.add(Op::CallLeaf(strlen, Effects::Reads), I64, &[text]);
    let function = f.finish(length);
    assert!(jaot_llvm::llvm_ir(&function).unwrap().contains("memory(read)"));

    let mut words = [0u32; 3];
    assert_eq!(Machine::load(&[function]).call(0, [words.as_mut_ptr() as u64, 8, 0, 0]), 2);
    assert_eq!(words, [0x6162, 0x6161_6161, 0]);
}
