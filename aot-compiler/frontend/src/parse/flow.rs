//! A method's basic blocks, their handlers, and the local variables that are live at their starts.

use std::ops::Range;

use jaot_classfile::{Code, ExceptionHandler, Instruction};

use crate::Unsupported;

#[derive(Clone, PartialEq)]
pub struct Locals(Vec<u64>);

impl Locals {
    pub fn none(count: u16) -> Self {
        Self(vec![0; usize::from(count).div_ceil(64)])
    }

    pub fn contains(&self, local: usize) -> bool {
        self.0.get(local / 64).is_some_and(|word| word >> (local % 64) & 1 != 0)
    }

    fn set(&mut self, local: u16, live: bool) {
        if let Some(word) = self.0.get_mut(usize::from(local / 64)) {
            *word = *word & !(1 << (local % 64)) | u64::from(live) << (local % 64);
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word |= other);
    }
}

pub struct BasicBlock {
    /// Indices into [`Flow::instructions`].
    pub instructions: Range<usize>,
    /// Indices into [`Flow::handlers`]. They cover the whole block.
    pub handlers: Vec<usize>,
    /// Whether more than one edge, or any exception, leads here.
    pub merges: bool,
    pub live: Locals,
    successors: Vec<usize>,
}

pub struct Flow {
    pub instructions: Vec<(u32, Instruction<'static>)>,
    pub handlers: Vec<ExceptionHandler>,
    pub blocks: Vec<BasicBlock>,
    starts: Vec<u32>,
}

impl Flow {
    pub fn new(code: &Code<'static>) -> Result<Self, Unsupported> {
        let instructions: Vec<_> = code
            .instructions()
            .collect::<Result<_, _>>()
            .map_err(|_| Unsupported::Bytecode("a malformed instruction"))?;
        let handlers: Vec<ExceptionHandler> = code.handlers().collect();
        let mut starts = vec![0];
        starts.extend(handlers.iter().flat_map(|it| [it.start, it.end, it.handler]).map(u32::from));
        for (index, (_, instruction)) in instructions.iter().enumerate() {
            let known = starts.len();
            instruction.for_each_target(|target| starts.push(target));
            if starts.len() > known || !instruction.falls_through() {
                starts.extend(instructions.get(index + 1).map(|&(next, _)| next));
            }
        }
        starts.retain(|&start| (start as usize) < code.bytecode.len());
        starts.sort_unstable();
        starts.dedup();

        let mut flow = Self { instructions, handlers, blocks: Vec::new(), starts };
        flow.blocks = (0..flow.starts.len()).map(|index| flow.describe(index, code.max_locals)).collect();
        let mut entries = vec![0; flow.blocks.len()];
        entries[0] = 1;
        flow.blocks.iter().flat_map(|block| &block.successors).for_each(|&successor| entries[successor] += 1);
        flow.handlers.iter().for_each(|handler| entries[flow.block_at(handler.handler.into())] += 2);
        flow.blocks.iter_mut().zip(entries).for_each(|(block, entries)| block.merges = entries > 1);
        flow.find_live_locals(code.max_locals);
        Ok(flow)
    }

    pub fn block_at(&self, offset: u32) -> usize {
        self.starts.partition_point(|&start| start <= offset) - 1
    }

    fn describe(&self, index: usize, max_locals: u16) -> BasicBlock {
        let position = |block: usize| match self.starts.get(block) {
            Some(&start) => self.instructions.partition_point(|&(offset, _)| offset < start),
            None => self.instructions.len(),
        };
        let instructions = position(index)..position(index + 1);
        let last = &self.instructions[instructions.end - 1].1;
        let mut successors = Vec::new();
        last.for_each_target(|target| successors.push(self.block_at(target)));
        if let Instruction::Ret(_) = last {
            let calls = self.instructions.windows(2).filter(|pair| matches!(pair[0].1, Instruction::Jsr(_)));
            successors.extend(calls.map(|pair| self.block_at(pair[1].0)));
        }
        successors.extend((last.falls_through() && index + 1 < self.starts.len()).then_some(index + 1));
        let handlers = (0..self.handlers.len()).filter(|&it| self.handlers[it].covers(self.starts[index])).collect();
        BasicBlock { instructions, handlers, merges: false, live: Locals::none(max_locals), successors }
    }

    /// The locals that the block's handlers may read.
    pub fn live_in_handlers(&self, block: usize, max_locals: u16) -> Locals {
        let mut live = Locals::none(max_locals);
        for &handler in &self.blocks[block].handlers {
            live.add(&self.blocks[self.block_at(self.handlers[handler].handler.into())].live);
        }
        live
    }

    fn find_live_locals(&mut self, max_locals: u16) {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for index in (0..self.blocks.len()).rev() {
                let block = &self.blocks[index];
                let mut live = Locals::none(max_locals);
                block.successors.iter().for_each(|&successor| live.add(&self.blocks[successor].live));
                for (_, instruction) in self.instructions[block.instructions.clone()].iter().rev() {
                    match *instruction {
                        Instruction::Load(_, local) | Instruction::Increment(local, _) | Instruction::Ret(local) => {
                            live.set(local, true)
                        }
                        Instruction::Store(_, local) => live.set(local, false),
                        _ => {}
                    }
                }
                if !block.handlers.is_empty() {
                    live.add(&self.live_in_handlers(index, max_locals));
                }
                changed |= live != block.live;
                self.blocks[index].live = live;
            }
        }
    }
}
