//! Verification by type inference (JVMS 4.10.2), with subroutines, for class files that need no stack map.

use std::collections::BTreeSet;

use jaot_classfile::Instruction;
use jaot_classfile::instruction::Invoke;
use rustc_hash::FxHashMap;

use super::frame::Frame;
use super::types::Type;
use super::{Result, Verifier};
use crate::Hierarchy;
use crate::rejection::{reject, require};

/// A subroutine that has been entered and not yet left.
#[derive(Clone)]
struct Subroutine {
    entry: u32,
    /// By local variable. The others keep, on return, the types that they have at each call.
    is_accessed: Vec<bool>,
}

#[derive(Clone, Default)]
struct State {
    frame: Frame,
    /// The outermost comes first.
    subroutines: Vec<Subroutine>,
}

impl State {
    fn slots(&self) -> usize {
        // An empty state takes memory too.
        8 + self.frame.slots() + self.subroutines.iter().map(|it| 4 + it.is_accessed.len()).sum::<usize>()
    }
}

/// A `jsr` instruction.
struct Call {
    offset: u32,
    next: u32,
}

#[derive(Default)]
struct Flow {
    /// The state at the start of each block, once the block is reached. Each `jsr` and `ret` starts a block.
    states: FxHashMap<u32, Option<State>>,
    changed: BTreeSet<u32>,
    /// By subroutine.
    calls: FxHashMap<u32, Vec<Call>>,
    /// The only `ret` of each subroutine.
    returns: FxHashMap<u32, u32>,
    /// The subroutines around the current instruction.
    subroutines: Vec<Subroutine>,
}

impl Flow {
    /// The next changed block from `offset` on, or else the first. Merging can take a block out of a subroutine, so
    /// whether a call counts as recursive depends on the order, and this is HotSpot's.
    fn take_changed(&mut self, offset: u32) -> Option<u32> {
        let start = *self.changed.range(offset..).next().or(self.changed.first())?;
        self.changed.take(&start)
    }

    fn mark_accessed(&mut self, slot: usize) {
        self.subroutines.iter_mut().for_each(|subroutine| subroutine.is_accessed[slot] = true);
    }
}

impl<H: Hierarchy> Verifier<'_, H> {
    pub(super) fn infer_types(&mut self, instructions: &[(u32, Instruction<'_>)]) -> Result<H> {
        let flow = &mut self.find_blocks(instructions)?;
        self.flow_to(flow, 0, None)?;
        let mut sweep = 0;
        while let Some(start) = flow.take_changed(sweep) {
            let State { frame, subroutines } = flow.states[&start].clone().unwrap_or_default();
            (self.frame, flow.subroutines) = (frame, subroutines);
            self.locals_edition += 1;
            let first = instructions.partition_point(|&(offset, _)| offset < start);
            for (position, &(offset, ref instruction)) in instructions.iter().enumerate().skip(first) {
                self.step(flow, offset, instruction)?;
                sweep = offset + 1;
                if !instruction.falls_through() {
                    break;
                }
                let next = instructions.get(position + 1).map_or(u32::MAX, |&(next, _)| next);
                if next == u32::MAX || flow.states.contains_key(&next) {
                    self.flow_to(flow, next, None)?;
                    break;
                }
            }
        }
        Ok(())
    }

    fn find_blocks(&mut self, instructions: &[(u32, Instruction<'_>)]) -> Result<H, Flow> {
        let mut flow = Flow::default();
        let mut starts: Vec<_> = self.handlers.iter().map(|handler| handler.target).chain([0]).collect();
        for (position, &(offset, ref instruction)) in instructions.iter().enumerate() {
            self.offset = Some(offset);
            self.check_operands(offset, instruction)?;
            let known = starts.len();
            instruction.for_each_target(|target| starts.push(target));
            if let Some(&target) = starts[known..].iter().find(|&&target| !self.starts_instruction(target)) {
                reject!(VERIFY_ERROR, "No instruction starts at the target {}", target as i32);
            }
            match *instruction {
                Instruction::Jsr(entry) => {
                    let next = instructions.get(position + 1).map_or(u32::MAX, |&(next, _)| next);
                    flow.calls.entry(entry).or_default().push(Call { offset, next });
                    starts.extend([offset, next]);
                }
                Instruction::Ret(_) => starts.push(offset),
                _ => {}
            }
        }
        flow.states.extend(starts.into_iter().map(|start| (start, None)));
        Ok(flow)
    }

    /// Applies an instruction, and passes the state on to every successor but the next instruction.
    fn step(&mut self, flow: &mut Flow, offset: u32, instruction: &Instruction<'_>) -> Result<H> {
        self.offset = Some(offset);
        self.spend(1 + flow.subroutines.len())?;
        self.flow_to_handlers(flow, offset)?;
        let may_substitute = matches!(instruction, Instruction::New(_) | Instruction::Invoke(Invoke::Special, _));
        let before = (may_substitute && !flow.subroutines.is_empty()).then(|| self.frame.locals.clone());
        self.execute(offset, instruction)?;
        for (slot, old) in before.into_iter().flatten().enumerate() {
            if old != self.frame.local(slot) {
                flow.mark_accessed(slot);
            }
        }
        match *instruction {
            Instruction::Load(kind, slot) | Instruction::Store(kind, slot) if !flow.subroutines.is_empty() => {
                (slot..slot + kind.slots()).for_each(|slot| flow.mark_accessed(slot.into()));
                self.locals_edition += 1;
            }
            Instruction::Invoke(Invoke::Special, _) => self.flow_to_handlers(flow, offset)?,
            Instruction::Jsr(entry) => self.enter_subroutine(flow, entry)?,
            Instruction::Ret(slot) => self.leave_subroutine(flow, offset, slot)?,
            _ => {}
        }
        let mut targets = Vec::new();
        instruction.for_each_target(|target| targets.push(target));
        targets.into_iter().try_for_each(|target| self.flow_to(flow, target, None))
    }

    fn flow_to_handlers(&mut self, flow: &mut Flow, offset: u32) -> Result<H> {
        self.for_each_handler(offset, |this, target, caught| this.flow_to(flow, target, Some(caught)))
    }

    /// Uninitialized objects pass neither into nor out of a subroutine.
    fn forget_uninitialized(&mut self) {
        let slots = self.frame.locals.iter_mut().chain(&mut self.frame.stack);
        slots.filter(|slot| matches!(slot, Type::Uninitialized(_))).for_each(|slot| *slot = Type::Top);
    }

    fn enter_subroutine(&mut self, flow: &mut Flow, entry: u32) -> Result<H> {
        require!(flow.subroutines.iter().all(|it| it.entry != entry), "The subroutine at {entry} calls itself");
        self.forget_uninitialized();
        flow.subroutines.push(Subroutine { entry, is_accessed: vec![false; self.max_locals] });
        // What the subroutine returns with depends on the state at this call, even if its entry state stays the same.
        flow.changed.extend(flow.returns.get(&entry));
        Ok(())
    }

    fn leave_subroutine(&mut self, flow: &mut Flow, offset: u32, slot: u16) -> Result<H> {
        let found = self.frame.local(slot.into());
        let Type::ReturnAddress(entry) = found else {
            return Err(self.mismatch(&format!("in local variable {slot}"), "a return address", found));
        };
        require!(*flow.returns.entry(entry).or_insert(offset) == offset, "The subroutine at {entry} has two returns");
        let Some(depth) = flow.subroutines.iter().rposition(|it| it.entry == entry) else {
            reject!(VERIFY_ERROR, "Cannot return from the subroutine at {entry} outside it");
        };
        flow.mark_accessed(slot.into());
        self.forget_uninitialized();
        let is_accessed = flow.subroutines.split_off(depth).swap_remove(0).is_accessed;
        let exit = self.frame.clone();
        for position in 0..flow.calls[&entry].len() {
            let Call { offset, next } = flow.calls[&entry][position];
            require!(next != u32::MAX, "Control falls off the end of the code");
            self.spend(1)?;
            let Some(State { frame: call, .. }) = &flow.states[&offset] else { continue };
            let slots = 0..call.locals.len().max(exit.locals.len());
            self.frame.locals = slots.map(|slot| if is_accessed[slot] { &exit } else { call }.local(slot)).collect();
            self.flow_to(flow, next, None)?;
        }
        Ok(())
    }

    /// Merges the current state into that of a block. For a handler, the stack holds only `caught`.
    fn flow_to(&mut self, flow: &mut Flow, target: u32, caught: Option<Type>) -> Result<H> {
        let Some(known) = flow.states.get_mut(&target) else {
            reject!(VERIFY_ERROR, "Control falls off the end of the code");
        };
        let stack = caught.map_or_else(|| self.frame.stack.clone(), |caught| vec![caught]);
        let Some(state) = known else {
            let frame = Frame { locals: self.frame.locals.clone(), stack, ..self.frame };
            flow.changed.insert(target);
            return self.keep(known.insert(State { frame, subroutines: flow.subroutines.clone() }).slots());
        };
        self.spend(state.slots())?;
        let size = state.frame.stack.len();
        require!(size == stack.len(), "Expected {size} stack slots for offset {target}, found {}", stack.len());
        let mut is_changed = self.frame.must_construct && !state.frame.must_construct;
        state.frame.must_construct |= self.frame.must_construct;
        for (slot, (known, &found)) in state.frame.stack.iter_mut().zip(&stack).enumerate() {
            let merged = self.merge(found, *known)?;
            // The halves of a long or double must not come apart, even into unusable slots.
            if merged == Type::Top && (*known != Type::Top || found.is_wide() || found == Type::SecondHalf) {
                let place = format!("in stack slot {slot} for offset {target}");
                return Err(self.mismatch(&place, &self.describe(*known), found));
            }
            is_changed |= std::mem::replace(known, merged) != merged;
        }
        for (slot, known) in state.frame.locals.iter_mut().enumerate() {
            let merged = self.merge(self.frame.local(slot), *known)?;
            is_changed |= std::mem::replace(known, merged) != merged;
        }
        if merge_subroutines(&mut state.subroutines, &flow.subroutines) || is_changed {
            flow.changed.insert(target);
        }
        Ok(())
    }

    fn merge(&mut self, found: Type, known: Type) -> Result<H, Type> {
        Ok(match (found, known) {
            _ if self.is_assignable(found, known)? => known,
            (Type::Reference(_), Type::Null) => found,
            (Type::Reference(found), Type::Reference(known)) => Type::Reference(self.classes.merge(found, known)?),
            _ => Type::Top,
        })
    }
}

/// Keeps the subroutines that both paths are in, with what either accessed. Returns whether anything changed.
fn merge_subroutines(known: &mut Vec<Subroutine>, mut others: &[Subroutine]) -> bool {
    let (count, mut is_changed) = (known.len(), false);
    known.retain_mut(|subroutine| {
        let Some(position) = others.iter().position(|other| other.entry == subroutine.entry) else { return false };
        for (known, &other) in subroutine.is_accessed.iter_mut().zip(&others[position].is_accessed) {
            is_changed |= other && !*known;
            *known |= other;
        }
        others = &others[position + 1..];
        true
    });
    is_changed || known.len() != count
}
