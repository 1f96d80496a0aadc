//! Finds the instruction that pushed each operand.
//!
//! Like HotSpot, this sweeps the code in order and stops as soon as the wanted instruction has a stack. A fixed point
//! would be more exact, and would give other messages.

use jaot_classfile::instruction::{Arithmetic, Invoke};
use jaot_classfile::{Code, ConstantPool, Instruction, Kind, MethodDescriptor};

/// How many slots all the stacks may hold before the search gives up.
const MOST_SLOTS: usize = 1_000_000;

#[derive(Clone, Default)]
pub struct Stack {
    /// For each slot, the offset of the instruction that pushed it, unless paths disagree.
    sources: Vec<Option<u32>>,
    /// A bit for each of the first local variables.
    written: u64,
}

impl Stack {
    /// The source of the slot at this depth from the top.
    pub fn source(&self, depth: usize) -> Option<u32> {
        *self.sources.iter().rev().nth(depth)?
    }

    pub fn may_have_written(&self, slot: u16) -> bool {
        self.written.checked_shr(slot.into()).is_none_or(|bits| bits & 1 != 0)
    }

    fn merge(&mut self, other: &Self) {
        self.sources
            .iter_mut()
            .zip(&other.sources)
            .filter(|(own, other)| own != other)
            .for_each(|(own, _)| *own = None);
        self.written |= other.written;
    }

    fn apply(&mut self, pool: ConstantPool<'_, '_>, offset: u32, instruction: Instruction<'_>) -> Option<()> {
        let (popped, pushed) = effect(pool, instruction)?;
        let popped = self.sources.split_off(self.sources.len().checked_sub(popped)?);
        match instruction {
            Instruction::Shuffle(shuffle) => self.sources.extend(shuffle.effect().1.iter().map(|&it| popped[it])),
            Instruction::Store(kind, slot) => {
                self.written |= ((1u64 << kind.slots()) - 1).checked_shl(slot.into()).unwrap_or(0);
            }
            _ => self.sources.extend(std::iter::repeat_n(Some(offset), pushed.slots().into())),
        }
        Some(())
    }
}

/// How many slots an instruction pops, and what it pushes. A cast leaves its operand as it is.
pub fn effect(pool: ConstantPool<'_, '_>, instruction: Instruction<'_>) -> Option<(usize, Kind)> {
    use Instruction as I;
    use Kind::{Int, Long, Reference, Void};
    let slots = |kind: Kind| usize::from(kind.slots());
    let field = |index| Some(Kind::of(pool.member(index).ok()?.descriptor));
    let call = |descriptor, receiver| {
        MethodDescriptor::parse(descriptor).ok().map(|it| (receiver + it.parameter_slots(), it.result_kind()))
    };
    Some(match instruction {
        I::Nop | I::Increment(..) | I::Goto(_) | I::Ret(_) | I::CheckCast(_) => (0, Void),
        I::Null | I::Int(_) | I::Float(_) | I::Constant(_) | I::New(_) | I::Jsr(_) => (0, Int),
        I::Long(_) | I::Double(_) | I::WideConstant(_) => (0, Long),
        I::Load(kind, _) => (0, kind),
        I::Store(kind, _) | I::Return(kind) => (slots(kind), Void),
        I::ArrayLoad(kind) => (2, kind),
        I::ArrayStore(kind) => (2 + slots(kind), Void),
        I::Shuffle(shuffle) => (shuffle.effect().0, Void),
        I::Arithmetic(kind, Arithmetic::Shl | Arithmetic::Shr | Arithmetic::Ushr) => (slots(kind) + 1, kind),
        I::Arithmetic(kind, _) => (2 * slots(kind), kind),
        I::Negate(kind) => (slots(kind), kind),
        I::Convert { from, to } => (slots(from), to),
        I::Compare { kind, .. } => (2 * slots(kind), Int),
        I::IfZero(..) | I::Switch(_) | I::Throw | I::MonitorEnter | I::MonitorExit => (1, Void),
        I::If(..) => (2, Void),
        I::GetStatic(index) => (0, field(index)?),
        I::PutStatic(index) => (slots(field(index)?), Void),
        I::GetField(index) => (1, field(index)?),
        I::PutField(index) => (1 + slots(field(index)?), Void),
        I::Invoke(invoke, index) => call(pool.member(index).ok()?.descriptor, usize::from(invoke != Invoke::Static))?,
        I::InvokeDynamic(index) => call(pool.name_and_type(index).ok()?.1, 0)?,
        I::NewPrimitiveArray(_) | I::NewReferenceArray(_) => (1, Reference),
        I::NewMultiArray { dimensions, .. } => (dimensions.into(), Reference),
        I::ArrayLength | I::InstanceOf(_) => (1, Int),
    })
}

/// The stack before each instruction, by offset, as far as needed for the one at `wanted`.
pub fn stacks(pool: ConstantPool<'_, '_>, code: &Code<'_>, wanted: u32) -> Option<Vec<Option<Stack>>> {
    let mut stacks = vec![None; code.bytecode.len() + 1];
    stacks[0] = Some(Stack::default());
    for row in code.handlers() {
        stacks.get_mut(usize::from(row.handler))?.get_or_insert(Stack { sources: vec![None], written: 0 });
    }
    let (mut slots, mut has_grown) = (0, true);
    while std::mem::take(&mut has_grown) {
        let mut offset = 0;
        while (offset as usize) < code.bytecode.len() {
            let (instruction, next) = Instruction::decode(code.bytecode, offset).ok()?;
            if let Some(mut stack) = stacks[offset as usize].clone() {
                stack.apply(pool, offset, instruction)?;
                let mut successors = Vec::from_iter(instruction.falls_through().then_some(next));
                instruction.for_each_target(|target| successors.push(target));
                for successor in successors {
                    let known = stacks.get_mut(successor as usize)?;
                    match known {
                        Some(known) => stack.merge(known),
                        None => (slots, has_grown) = (slots + stack.sources.len(), true),
                    }
                    *known = Some(stack.clone());
                }
            }
            if next == wanted && stacks[next as usize].is_some() || slots > MOST_SLOTS {
                return Some(stacks);
            }
            offset = next;
        }
    }
    Some(stacks)
}
