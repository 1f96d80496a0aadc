//! Which registers hold live references. It is worked out when a collection first meets a method's frame.

use jaot_classfile::{Code, Instruction, Kind};

use super::body::{Body, Implementation};
use super::frame::Frame;
use super::translate::{Translation, translate};

pub(super) struct RootMap {
    /// For each operation, the registers that the operand stack keeps references in.
    operands: Vec<Vec<u16>>,
    /// The instructions' offsets, and for each a bit set of the locals that may still be loaded as references.
    offsets: Vec<u32>,
    live: Vec<u64>,
    words: usize,
    /// After a subroutine, a local that is live for one caller may hold anything for another.
    has_subroutines: bool,
}

impl RootMap {
    fn new(body: &Body) -> Self {
        let mut operands = Vec::new();
        translate(body.method, body.entries, Some(&mut operands));
        let words = usize::from(body.code.stack_base) / 64 + 1;
        let mut map = Self { operands, offsets: Vec::new(), live: Vec::new(), words, has_subroutines: false };
        body.method.code().into_iter().for_each(|code| map.find_live_locals(&code, &body.code));
        map
    }

    fn row(&self, offset: u32) -> &[u64] {
        self.offsets.binary_search(&offset).map_or(&[], |index| &self.live[index * self.words..][..self.words])
    }

    fn find_live_locals(&mut self, code: &Code, translation: &Translation) {
        let instructions: Vec<_> = code.instructions().map_while(Result::ok).collect();
        self.offsets = instructions.iter().map(|&(offset, _)| offset).collect();
        self.live = vec![0; instructions.len() * self.words];
        let after_jsr = instructions.windows(2).filter(|pair| matches!(pair[0].1, Instruction::Jsr(_)));
        let return_points: Vec<u32> = after_jsr.map(|pair| pair[1].0).collect();
        self.has_subroutines = !return_points.is_empty();
        let bit = |local| {
            let register = translation.local(local).min(translation.stack_base);
            (usize::from(register) / 64, 1u64 << (register % 64))
        };
        let (mut row, mut changed) = (vec![0; self.words], true);
        while std::mem::take(&mut changed) {
            for (index, &(offset, instruction)) in instructions.iter().enumerate().rev() {
                let add = |row: &mut [u64], successor: u32| {
                    row.iter_mut().zip(self.row(successor)).for_each(|(to, from)| *to |= from)
                };
                row.fill(0);
                instruction.for_each_target(|target| add(&mut row, target));
                self.offsets
                    .get(index + 1)
                    .filter(|_| instruction.falls_through())
                    .inspect(|&&next| add(&mut row, next));
                match instruction {
                    Instruction::Ret(_) => return_points.iter().for_each(|&point| add(&mut row, point)),
                    Instruction::Store(_, local) => row[bit(local).0] &= !bit(local).1,
                    Instruction::Load(Kind::Reference, local) => row[bit(local).0] |= bit(local).1,
                    _ => {}
                }
                code.handlers().filter(|it| it.covers(offset)).for_each(|it| add(&mut row, it.handler.into()));
                let known = &mut self.live[index * self.words..][..self.words];
                changed |= *known != *row;
                known.copy_from_slice(&row);
            }
        }
    }
}

impl Frame {
    /// Visits each register that is a root, saying whether it certainly holds a reference.
    pub(super) fn for_each_reference(&self, mut visit: impl FnMut(usize, bool)) {
        let body = self.body;
        if !matches!(body.implementation, Implementation::Bytecode) {
            return body.argument_layout().filter(|it| it.0 == Kind::Reference).for_each(|(_, slot)| visit(slot, true));
        }
        let map = body.roots.get_or_init(|| RootMap::new(body));
        let live = map.row(body.offset_of(self.op.get()));
        let locals = (0..live.len() * 64).filter(|local| live[local / 64] >> (local % 64) & 1 != 0);
        locals.for_each(|local| visit(local, !map.has_subroutines));
        if !self.is_unwinding.get() {
            map.operands[body.index_of(self.op.get())]
                .iter()
                .for_each(|&register| visit(register.into(), !map.has_subroutines));
        }
    }
}
