//! Verification by type checking (JVMS 4.10.1): one pass, against the frames of the stack map.

use jaot_classfile::{Code, Instruction, Reader};

use super::stack_map::{DeclaredFrame, StackMap};
use super::types::Type;
use super::{Result, Verifier};
use crate::Hierarchy;
use crate::rejection::{reject, require, well_formed};

impl<H: Hierarchy> Verifier<'_, H> {
    pub(super) fn check_types(&mut self, code: &Code<'_>, instructions: &[(u32, Instruction<'_>)]) -> Result<H> {
        self.check_variable_scopes(code)?;
        let map = &self.read_stack_map(code.attributes.find(self.pool, "StackMapTable").unwrap_or_default())?;
        let mut frames = map.frames.iter().peekable();
        let mut is_reached = true;
        for &(offset, ref instruction) in instructions {
            self.offset = Some(offset);
            if let Some(declared) = frames.next_if(|frame| frame.offset == offset) {
                if is_reached {
                    self.match_frame(map, declared, None)?;
                }
                self.adopt(map, declared)?;
            } else {
                require!(is_reached, "Expected a stack map frame after an unconditional transfer");
            }
            self.check_operands(offset, instruction)?;
            self.check_handlers(map, offset)?;
            let must_construct = self.frame.must_construct;
            self.execute(offset, instruction)?;
            if let Instruction::Invoke(..) = instruction {
                // A constructor can throw after it has initialized the object, which still does not count as a call.
                let after = std::mem::replace(&mut self.frame.must_construct, must_construct);
                self.check_handlers(map, offset)?;
                self.locals_edition += u64::from(after != must_construct);
                self.frame.must_construct = after;
            }
            let mut result = Ok(());
            instruction.for_each_target(|target| {
                if result.is_ok() {
                    result = self.match_target(map, target, None);
                }
            });
            result?;
            is_reached = instruction.falls_through();
        }
        require!(!is_reached, "Control falls off the end of the code");
        Ok(())
    }

    fn check_variable_scopes(&self, code: &Code<'_>) -> Result<H> {
        let tables = code.attributes.named(self.pool, "LocalVariableTable");
        for [start, length, _, _, slot] in tables.filter_map(|data| Reader::new(data).table().ok()).flatten() {
            let is_legal = self.is_instruction_range(start.into(), u32::from(start) + u32::from(length));
            well_formed!(is_legal, "The scope of local variable {slot} starts or ends within an instruction");
        }
        Ok(())
    }

    fn check_handlers(&mut self, map: &StackMap, offset: u32) -> Result<H> {
        self.for_each_handler(offset, |this, target, caught| this.match_target(map, target, Some(caught)))
    }

    fn match_target(&mut self, map: &StackMap, target: u32, caught: Option<Type>) -> Result<H> {
        let Ok(position) = map.frames.binary_search_by_key(&target, |frame| frame.offset) else {
            reject!(VERIFY_ERROR, "Expected a stack map frame at the target {}", target as i32);
        };
        self.match_frame(map, &map.frames[position], caught)
    }

    /// Checks that the current frame can pass for the declared one. For a handler, the stack holds only `caught`.
    fn match_frame(&mut self, map: &StackMap, declared: &DeclaredFrame, caught: Option<Type>) -> Result<H> {
        let (locals, stack) = (&map.types[declared.locals.clone()], &map.types[declared.stack.clone()]);
        let (target, size) = (declared.offset, if caught.is_some() { 1 } else { self.frame.stack.len() });
        require!(size == stack.len(), "Expected {} stack slots for offset {target}, found {size}", stack.len());
        for (part, is_stack) in [(locals, false), (stack, true)] {
            for (slot, &expected) in part.iter().enumerate() {
                let found =
                    if is_stack { caught.unwrap_or_else(|| self.frame.stack[slot]) } else { self.frame.local(slot) };
                if !self.is_assignable(found, expected)? {
                    let part = if is_stack { "stack slot" } else { "local variable" };
                    let place = format!("in {part} {slot} for the frame at offset {target}");
                    return Err(self.mismatch(&place, &self.describe(expected), found));
                }
            }
        }
        let keeps_duty = declared.must_construct || !self.frame.must_construct;
        require!(keeps_duty, "The frame at offset {target} expects this to be initialized");
        self.spend(locals.len() + size)
    }

    fn adopt(&mut self, map: &StackMap, declared: &DeclaredFrame) -> Result<H> {
        map.types[declared.locals.clone()].clone_into(&mut self.frame.locals);
        map.types[declared.stack.clone()].clone_into(&mut self.frame.stack);
        self.frame.must_construct = declared.must_construct;
        self.locals_edition += 1;
        self.spend(self.frame.slots())
    }
}
