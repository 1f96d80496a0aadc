//! The static constraints on instructions and handlers (JVMS 4.9.1), which hold even for code that never runs.

use jaot_classfile::instruction::{Invoke, Switch};
use jaot_classfile::{Code, Constant, Instruction, Kind};

use super::constants::Symbol;
use super::types::{Reference, Type};
use super::{Handler, Result, Verifier};
use crate::Hierarchy;
use crate::rejection::{reject, require, well_formed};
use crate::version::{JAVA_5, JAVA_7, JAVA_8};

impl<'c, H: Hierarchy> Verifier<'c, H> {
    pub(super) fn decode(&mut self, instructions: &mut Vec<(u32, Instruction<'c>)>) -> Result<H> {
        instructions.clear();
        self.is_start.clear();
        self.is_start.resize(self.bytecode.len(), false);
        let mut offset = 0;
        while let Some(is_start) = self.is_start.get_mut(offset as usize) {
            (*is_start, self.offset) = (true, Some(offset));
            let Ok((instruction, next)) = Instruction::decode(self.bytecode, offset) else {
                reject!(VERIFY_ERROR, "Illegal or incomplete instruction {:#04x}", self.bytecode[offset as usize]);
            };
            instructions.push((offset, instruction));
            offset = next;
        }
        self.offset = None;
        Ok(())
    }

    pub(super) fn starts_instruction(&self, offset: u32) -> bool {
        self.is_start.get(offset as usize) == Some(&true)
    }

    pub(super) fn is_instruction_range(&self, start: u32, end: u32) -> bool {
        self.starts_instruction(start) && (self.starts_instruction(end) || end as usize == self.bytecode.len())
    }

    pub(super) fn read_handlers(&mut self, code: &Code<'_>) -> Result<H> {
        self.handlers.clear();
        for row in code.handlers() {
            let [start, end, target] = [row.start, row.end, row.handler].map(u32::from);
            let is_legal = self.is_instruction_range(start, end) && self.starts_instruction(target);
            well_formed!(
                is_legal && (target > 0 || !self.is_inferring),
                "Illegal exception handler at {target} for {start}..{end}"
            );
            require!(self.max_stack > 0, "The operand stack has no room for an exception");
            let caught = if row.catch_type == 0 { Reference::THROWABLE } else { self.class_constant(row.catch_type)? };
            self.expect(Type::Reference(caught), Type::Reference(Reference::THROWABLE), "in the exception table")?;
            self.handlers.push(Handler { start, end, target, caught, seen_edition: 0 });
        }
        Ok(())
    }

    pub(super) fn class_constant(&mut self, index: u16) -> Result<H, Reference> {
        Ok(self.constants.class(&mut self.classes.names, index)?)
    }

    pub(super) fn symbol(&mut self, index: u16) -> Result<H, Symbol<'c>> {
        Ok(self.constants.symbol(&mut self.classes.names, index)?)
    }

    pub(super) fn check_operands(&mut self, offset: u32, instruction: &Instruction<'_>) -> Result<H> {
        use Instruction as I;
        let operands = &self.bytecode[offset as usize + 1..];
        match *instruction {
            I::Load(kind, slot) | I::Store(kind, slot) => self.check_slot(kind, slot)?,
            I::Increment(slot, _) | I::Ret(slot) => self.check_slot(Kind::Int, slot)?,
            I::Constant(index) | I::WideConstant(index) => {
                let is_wide = self.constants.loadable(&mut self.classes.names, index)?.is_wide();
                require!(is_wide == matches!(instruction, I::WideConstant(_)), "Constant {index} has the wrong size");
                let is_too_new = self.class.major_version < JAVA_5 && self.pool.class_name(index).is_ok();
                require!(!is_too_new, "Loading a class constant needs class file version {JAVA_5}");
            }
            I::Switch(switch) => self.check_switch(&switch, &operands[..3 - offset as usize % 4])?,
            I::GetStatic(index) | I::PutStatic(index) | I::GetField(index) | I::PutField(index) => {
                require!(matches!(self.pool.get(index), Constant::Field { .. }), "Constant {index} is not a field");
            }
            I::Invoke(invoke, index) => self.check_invoke(invoke, index, operands)?,
            I::InvokeDynamic(index) => {
                let is_site = matches!(self.pool.get(index), Constant::InvokeDynamic { .. });
                require!(is_site, "Constant {index} is not a call site");
                require!(operands[2..4] == [0, 0], "The last two bytes of invokedynamic must be zero");
                require!(
                    !self.symbol(index)?.name.starts_with(b"<"),
                    "A call site cannot be named like an initializer"
                );
            }
            I::New(index) => {
                require!(!self.class_constant(index)?.is_array(), "The instruction new cannot create an array");
            }
            I::NewReferenceArray(index) => {
                require!(self.class_constant(index)?.dimensions < u8::MAX, "An array has at most 255 dimensions");
            }
            I::NewMultiArray { class, dimensions } => {
                let most = self.class_constant(class)?.dimensions;
                require!(
                    (1..=most).contains(&dimensions),
                    "Cannot create {dimensions} of an array's {most} dimensions"
                );
            }
            I::CheckCast(index) | I::InstanceOf(index) => drop(self.class_constant(index)?),
            _ => {}
        }
        Ok(())
    }

    fn check_slot(&self, kind: Kind, slot: u16) -> Result<H> {
        let count = self.max_locals;
        require!(
            usize::from(slot) + usize::from(kind.slots()) <= count,
            "Local variable {slot} is beyond the method's {count}"
        );
        Ok(())
    }

    fn check_switch(&self, switch: &Switch<'_>, padding: &[u8]) -> Result<H> {
        let may_hold_anything = self.class.major_version >= JAVA_7;
        require!(may_hold_anything || padding.iter().all(|&byte| byte == 0), "The padding of a switch must be zero");
        require!(switch.cases().is_sorted_by(|first, second| first.0 < second.0), "The keys of a switch must ascend");
        Ok(())
    }

    fn check_invoke(&mut self, invoke: Invoke, index: u16, operands: &[u8]) -> Result<H> {
        let is_interface_method = matches!(self.pool.get(index), Constant::InterfaceMethod { .. });
        let fits = match invoke {
            Invoke::Interface => is_interface_method,
            Invoke::Static | Invoke::Special if is_interface_method => self.class.major_version >= JAVA_8,
            _ => matches!(self.pool.get(index), Constant::Method { .. }),
        };
        require!(fits, "Constant {index} is not the kind of method that this call needs");
        let Symbol { owner, name, parameters, value, .. } = self.symbol(index)?;
        if invoke == Invoke::Interface {
            let parameters = self.constants.parameters[parameters].iter();
            let slots = 1 + parameters.map(|parameter| 1 + usize::from(parameter.is_wide())).sum::<usize>();
            require!(slots == operands[2].into(), "Expected an argument count of {slots}, found {}", operands[2]);
            require!(operands[3] == 0, "The last byte of invokeinterface must be zero");
        }
        if name.starts_with(b"<") {
            require!(invoke == Invoke::Special && name == "<init>" && value == Type::Top, "Illegal call of {name}");
        } else if invoke == Invoke::Special {
            let is_legal = self.may_invoke_special(owner)?;
            require!(is_legal, "invokespecial cannot call a method of {}", self.describe(Type::Reference(owner)));
        }
        Ok(())
    }

    fn may_invoke_special(&mut self, owner: Reference) -> Result<H, bool> {
        let classes = &mut self.classes;
        Ok(if owner == classes.current || Some(owner) == classes.superclass {
            true
        } else if self.is_inferring {
            classes.find_superclass(owner).is_some()
        } else {
            !owner.is_array() && self.class.interfaces.contains(&classes.names.text(owner.element))
                || classes.is_assignable(classes.current, owner)? && !classes.names_interface(owner)?
        })
    }
}
