//! Translating bytecode to the interpreter's operations: control flow and the symbolic operand stack.
//!
//! The bytecode is verified or trusted. Only unreachable code can be malformed, and it must not cause a panic.

mod instruction;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::AtomicU64;

use jaot_classfile::instruction::Shuffle;
use jaot_classfile::{Code as Bytecode, ExceptionHandler, Instruction, Kind};

use super::op::{Code, Op};
use super::tally::{self, Tally};
use crate::{Method, Pool};

/// A `tableswitch`, a `lookupswitch`, or the places that `ret` may go. Targets are operation indices.
pub(super) struct SwitchTable {
    /// Sorted by key.
    cases: Vec<(i32, u32)>,
    is_dense: bool,
    default: u32,
}

impl SwitchTable {
    #[inline]
    pub fn target(&self, key: i32) -> usize {
        let case = match self.is_dense {
            true => self.cases.get(key.wrapping_sub(self.cases[0].0) as u32 as usize),
            false => self.cases.binary_search_by_key(&key, |case| case.0).ok().map(|index| &self.cases[index]),
        };
        case.map_or(self.default, |case| case.1) as usize
    }
}

#[derive(Default)]
pub(super) struct Translation {
    pub ops: Box<[Op]>,
    /// For each operation, the offset of its instruction.
    pub offsets: Box<[u16]>,
    pub switches: Box<[SwitchTable]>,
    /// Each with the index of its first operation.
    pub handlers: Box<[(ExceptionHandler, u32)]>,
    /// The first operation for each of the entries that were asked for.
    pub entries: [u32; 2],
    /// The register of the operand stack's first slot.
    pub stack_base: u16,
    pub registers: usize,
    /// The local variables in use, if there are so many that only those have registers.
    used_locals: Option<Box<[u16]>>,
}

impl Translation {
    pub fn local(&self, index: u16) -> u16 {
        self.used_locals.as_ref().map_or(index, |used| used.partition_point(|&local| local < index) as u16)
    }
}

/// Where the value of a stack slot is for now. At a label, every value is in its slot's own register.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// The slot's own, a local variable's, or that of a slot below.
    Register(u16),
    Constant(u64),
}

#[derive(Clone, Copy)]
struct Slot {
    /// `Void` for the second slot of a long or double.
    kind: Kind,
    place: Place,
}

struct Translator<'a> {
    method: &'static Method,
    pool: &'static Pool,
    bytecode: Bytecode<'static>,
    out: Translation,
    ops: Vec<Op>,
    offsets: Vec<u16>,
    switches: Vec<SwitchTable>,
    /// The operations that have an offset in `x`, which must become a distance.
    branches: Vec<usize>,
    is_label: Vec<bool>,
    /// By offset, the first operation of a translated instruction.
    starts: Vec<u32>,
    /// The labels that have been reached but not translated, with the kinds on the stack there.
    pending: BTreeMap<u32, Vec<Kind>>,
    offset: u32,
    stack: Vec<Slot>,
    /// The registers of the references that the current instruction has popped.
    popped: Vec<u16>,
    /// Whether the last operation computed the top of the stack, so that it could put it elsewhere.
    can_redirect: bool,
    tally: Option<&'static Tally>,
    roots: Option<&'a mut Vec<Vec<u16>>>,
}

const UNTRANSLATED: u32 = u32::MAX;

/// Registers above the deepest stack, for the appendix of a linked call and the result of a `void` one.
const SPARE_REGISTERS: usize = 2;

/// With `roots`, also lists for each operation the registers that the operand stack has references in.
pub(super) fn translate(
    method: &'static Method,
    entries: Option<[u32; 2]>,
    roots: Option<&mut Vec<Vec<u16>>>,
) -> Translation {
    let Some(bytecode) = method.code() else {
        roots.into_iter().for_each(|roots| roots.push(Vec::new()));
        return Translation { ops: Box::new([Op::new(Code::Invalid, [0; 3], 0)]), ..Translation::default() };
    };
    let length = bytecode.bytecode.len();
    let mut translator = Translator {
        method,
        pool: method.pool(),
        bytecode,
        out: assign_registers(method, &bytecode),
        ops: Vec::with_capacity(length / 3 + 1),
        offsets: Vec::with_capacity(length / 3 + 1),
        switches: Vec::new(),
        branches: Vec::new(),
        is_label: vec![false; length + 1],
        starts: vec![UNTRANSLATED; length + 1],
        pending: BTreeMap::from([(0, Vec::new())]),
        offset: 0,
        stack: Vec::new(),
        popped: Vec::new(),
        can_redirect: false,
        tally: tally::of(method),
        roots,
    };
    translator.mark_labels(entries);
    translator.count(|tally| &tally.calls);
    translator.translate_all();
    translator.finish(entries)
}

fn assign_registers(method: &Method, bytecode: &Bytecode) -> Translation {
    use Instruction::{Increment, Load, Ret, Store};
    let mut out = Translation { stack_base: bytecode.max_locals, ..Translation::default() };
    if bytecode.max_locals > 1024 {
        let arguments = 0..method.argument_kinds().map(Kind::slots).sum();
        let accessed = bytecode.instructions().map_while(Result::ok).filter_map(|(_, instruction)| match instruction {
            Load(_, local) | Store(_, local) | Increment(local, _) | Ret(local) => Some(local),
            _ => None,
        });
        let used: BTreeSet<u16> = arguments.chain(accessed).collect();
        out.stack_base = used.len() as u16;
        out.used_locals = Some(used.into_iter().collect());
    }
    out.registers = usize::from(out.stack_base) + SPARE_REGISTERS;
    out
}

impl Translator<'_> {
    /// Anything beyond the code is the one place after it, which is invalid.
    fn clamp(&self, offset: u32) -> u32 {
        offset.min(self.bytecode.bytecode.len() as u32)
    }

    fn mark_labels(&mut self, entries: Option<[u32; 2]>) {
        let mut labels: Vec<u32> = entries.into_iter().flatten().collect();
        labels.extend(self.bytecode.handlers().map(|it| u32::from(it.handler)));
        let mut follows_jsr = false;
        for (offset, instruction) in self.bytecode.instructions().map_while(Result::ok) {
            labels.extend(follows_jsr.then_some(offset));
            follows_jsr = matches!(instruction, Instruction::Jsr(_));
            instruction.for_each_target(|target| labels.push(target));
        }
        for label in labels {
            let label = self.clamp(label);
            self.is_label[label as usize] = true;
        }
    }

    fn translate_all(&mut self) {
        while !self.pending.is_empty() {
            while let Some((offset, kinds)) = self.pending.pop_first() {
                self.stack.clear();
                kinds.into_iter().for_each(|kind| self.push_slot(kind, Place::Register(self.own(self.stack.len()))));
                self.translate_from(offset);
            }
            for handler in self.bytecode.handlers() {
                let covered = self.starts.get(handler.start.into()..handler.end.into()).unwrap_or_default();
                if covered.iter().any(|&start| start != UNTRANSLATED) {
                    self.reach(handler.handler.into(), vec![Kind::Reference]);
                }
            }
        }
    }

    fn reach(&mut self, label: u32, kinds: Vec<Kind>) {
        if self.starts[self.clamp(label) as usize] == UNTRANSLATED {
            self.pending.insert(self.clamp(label), kinds);
        }
    }

    fn reach_from_here(&mut self, label: u32) {
        self.reach(label, self.stack.iter().map(|slot| slot.kind).collect());
    }

    fn translate_from(&mut self, mut offset: u32) {
        self.can_redirect = false;
        loop {
            self.offset = offset;
            self.starts[offset as usize] = self.ops.len() as u32;
            self.popped.clear();
            let decoded = Instruction::decode(self.bytecode.bytecode, offset).ok();
            match decoded.and_then(|(instruction, next)| Some((instruction, self.instruction(instruction, next)?))) {
                Some((instruction, next)) if instruction.falls_through() => offset = next,
                Some(_) => return,
                None => return self.emit(Code::Invalid, [0; 3], 0),
            }
            if self.is_label[offset as usize] {
                self.offset = offset;
                self.popped.clear();
                self.settle_all();
                self.can_redirect = false;
                if self.starts[offset as usize] != UNTRANSLATED {
                    return self.branch(Code::Goto, [0; 3], offset, 0);
                }
                self.pending.remove(&offset);
            }
        }
    }

    fn finish(mut self, entries: Option<[u32; 2]>) -> Translation {
        let invalid = self.ops.len() as u32;
        self.emit(Code::Invalid, [0; 3], 0);
        let start = |offset: u32| self.starts.get(offset as usize).map_or(invalid, |&start| start.min(invalid));
        for &index in &self.branches {
            let op = &self.ops[index];
            op.rewrite(
                op.code(),
                start(op.x()).wrapping_sub(index as u32).wrapping_mul(size_of::<Op>() as u32),
                op.y(),
            );
        }
        for switch in &mut self.switches {
            switch.default = start(switch.default);
            switch.cases.iter_mut().for_each(|case| case.1 = start(case.1));
        }
        if self.out.registers > usize::from(u16::MAX) {
            // No stack has room for this frame, so calling the method overflows it.
            self.out.registers = usize::MAX >> 8;
        }
        Translation {
            handlers: self.bytecode.handlers().map(|handler| (handler, start(handler.handler.into()))).collect(),
            entries: entries.unwrap_or_default().map(start),
            ops: self.ops.into(),
            offsets: self.offsets.into(),
            switches: self.switches.into(),
            ..self.out
        }
    }

    fn emit(&mut self, code: Code, registers: [u16; 3], k: u64) {
        if let Some(roots) = &mut self.roots {
            let on_stack = self.stack.iter().filter_map(|slot| match slot.place {
                Place::Register(register) if slot.kind == Kind::Reference => Some(register),
                _ => None,
            });
            roots.push(on_stack.chain(self.popped.iter().copied()).collect());
        }
        self.ops.push(Op::new(code, registers, k));
        self.offsets.push(self.offset as u16);
        self.can_redirect = false;
    }

    /// Emits an operation on `b` and `c`, and pushes its result.
    fn compute(&mut self, kind: Kind, code: Code, [b, c]: [u16; 2], k: u64) {
        let result = self.own(self.stack.len());
        self.emit(code, [result, b, c], k);
        self.push(kind, Place::Register(result));
        self.can_redirect = kind != Kind::Void;
    }

    fn branch(&mut self, code: Code, registers: [u16; 3], target: u32, y: u32) {
        self.settle_all();
        self.reach_from_here(target);
        if target <= self.offset {
            self.count(|tally| &tally.turns);
        }
        self.branches.push(self.ops.len());
        self.emit(code, registers, u64::from(y) << 32 | u64::from(target));
    }

    fn count(&mut self, counter: fn(&Tally) -> &AtomicU64) {
        if let Some(tally) = self.tally {
            self.emit(Code::Count, [0; 3], counter(tally).as_ptr() as u64);
        }
    }

    fn switch(&mut self, key: u16, table: SwitchTable) {
        self.emit(Code::Switch, [0, key, 0], self.switches.len() as u64);
        self.switches.push(table);
    }

    fn own(&self, slot: usize) -> u16 {
        self.out.stack_base.wrapping_add(slot as u16)
    }

    fn push_slot(&mut self, kind: Kind, place: Place) {
        self.stack.push(Slot { kind, place });
        self.out.registers =
            self.out.registers.max(usize::from(self.out.stack_base) + self.stack.len() + SPARE_REGISTERS);
        self.can_redirect = false;
    }

    fn push(&mut self, kind: Kind, place: Place) {
        for kind in [kind.widened(), Kind::Void].into_iter().take(kind.slots().into()) {
            self.push_slot(kind, place);
        }
    }

    /// The position of the top value, which has this kind.
    fn top(&self, kind: Kind) -> Option<usize> {
        self.stack.len().checked_sub(kind.slots().into())
    }

    /// Pops the top value if it is a constant that `accepts`.
    fn pop_constant(&mut self, kind: Kind, accepts: impl FnOnce(u64) -> bool) -> Option<u64> {
        let position = self.top(kind)?;
        let Place::Constant(bits) = self.stack[position].place else { return None };
        accepts(bits).then(|| self.stack.truncate(position)).map(|()| bits)
    }

    /// The register that the value at `position` is in.
    fn register(&mut self, position: usize) -> u16 {
        match self.stack[position].place {
            Place::Register(register) => register,
            Place::Constant(_) => {
                self.settle(position);
                self.own(position)
            }
        }
    }

    fn pop(&mut self, kind: Kind) -> Option<u16> {
        let position = self.top(kind)?;
        let register = self.register(position);
        self.stack.truncate(position);
        self.popped.extend((kind == Kind::Reference).then_some(register));
        self.can_redirect = false;
        Some(register)
    }

    fn copy(&mut self, to: u16, from: Place) {
        match from {
            Place::Register(register) if register == to => {}
            Place::Register(register) => self.emit(Code::Move, [to, register, 0], 0),
            Place::Constant(bits) => self.emit(Code::Constant, [to, 0, 0], bits),
        }
    }

    /// Puts a slot's value in its own register.
    fn settle(&mut self, position: usize) {
        if self.stack[position].kind != Kind::Void {
            self.copy(self.own(position), self.stack[position].place);
        }
        self.stack[position].place = Place::Register(self.own(position));
    }

    fn settle_all(&mut self) {
        (0..self.stack.len()).for_each(|position| self.settle(position));
    }

    /// Makes the stack independent of a register that is about to change.
    fn release(&mut self, register: u16) {
        for position in 0..self.stack.len() {
            if self.stack[position].place == Place::Register(register) {
                self.settle(position);
            }
        }
    }

    fn store(&mut self, kind: Kind, local: u16) -> Option<()> {
        let (position, register) = (self.top(kind)?, self.out.local(local));
        self.release(register);
        let place = self.stack[position].place;
        match self.ops.last_mut() {
            Some(op) if self.can_redirect => op.a = register,
            _ => self.copy(register, place),
        }
        self.stack.truncate(position);
        self.can_redirect = false;
        Some(())
    }

    fn shuffle(&mut self, shuffle: Shuffle) -> Option<()> {
        if shuffle == Shuffle::Swap {
            return self.shuffle(Shuffle::DupX1).and_then(|()| self.shuffle(Shuffle::Pop));
        }
        let (count, order) = shuffle.effect();
        let first = self.stack.len().checked_sub(count)?;
        let lowest = self.own(first);
        let moves = !matches!(shuffle, Shuffle::Pop | Shuffle::Pop2 | Shuffle::Dup | Shuffle::Dup2);
        let must_move =
            |slot: &Slot| moves && slot.kind != Kind::Void && matches!(slot.place, Place::Register(it) if it >= lowest);
        for position in first..self.stack.len() {
            if must_move(&self.stack[position]) {
                self.settle(position);
            }
        }
        let mut sources = self.stack.split_off(first);
        let mut results: Vec<Slot> = Vec::new();
        // From the top down, each value is copied up before its old register is overwritten.
        for (position, &source) in order.iter().enumerate().rev() {
            if must_move(&sources[source]) {
                self.copy(self.own(first + position), sources[source].place);
                sources[source].place = Place::Register(self.own(first + position));
            }
            results.push(sources[source]);
        }
        results.into_iter().rev().for_each(|slot| self.push_slot(slot.kind, slot.place));
        self.can_redirect = false;
        Some(())
    }
}
