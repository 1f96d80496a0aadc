//! What field accesses and calls do to the frame, with the rules for protected members and constructors.

use jaot_classfile::Instruction;
use jaot_classfile::instruction::Invoke;

use super::constants::Symbol;
use super::frame::ON_STACK;
use super::types::{Reference, Type};
use super::{Result, Verifier};
use crate::Hierarchy;
use crate::rejection::{reject, require};

impl<H: Hierarchy> Verifier<'_, H> {
    /// Pops the operands of `getfield` or `putfield`, and returns the field's type.
    pub(super) fn access_field(&mut self, index: u16, is_write: bool) -> Result<H, Type> {
        let field = self.symbol(index)?;
        require!(self.is_inferring || !field.owner.is_array(), "An array has no field {}", field.name);
        if is_write {
            self.pop(field.value)?;
        }
        let object = self.pop_any()?;
        // A constructor may set its class's own fields before it calls another constructor.
        if is_write && object == Type::UninitializedThis && field.owner == self.classes.current {
            self.spend(self.class.fields.len())?;
            if self.declares_field(field.name, field.descriptor) {
                return Ok(field.value);
            }
        }
        self.expect(object, Type::Reference(field.owner), ON_STACK)?;
        self.check_protected(&field, object).map(|()| field.value)
    }

    /// `invoke` is `None` for `invokedynamic`.
    pub(super) fn invoke(&mut self, invoke: Option<Invoke>, index: u16) -> Result<H> {
        let method = self.symbol(index)?;
        for position in method.parameters.clone().rev() {
            self.pop(self.constants.parameters[position])?;
        }
        let owner = Type::Reference(method.owner);
        match invoke {
            None | Some(Invoke::Static) => {}
            Some(Invoke::Special) if method.name == "<init>" => self.construct(&method)?,
            Some(Invoke::Special) => drop(self.pop(Type::Reference(self.classes.current))?),
            Some(Invoke::Interface) => drop(self.pop(owner)?),
            Some(Invoke::Virtual) => self.pop(owner).and_then(|receiver| self.check_protected(&method, receiver))?,
        }
        if method.value == Type::Top { Ok(()) } else { self.push(method.value) }
    }

    fn construct(&mut self, constructor: &Symbol<'_>) -> Result<H> {
        let (object, owner) = (self.pop_any()?, constructor.owner);
        let (class, fits) = match object {
            Type::UninitializedThis => {
                self.frame.must_construct = false;
                self.locals_edition += 1;
                (self.classes.current, owner == self.classes.current || Some(owner) == self.classes.superclass)
            }
            Type::Uninitialized(offset) => {
                let Ok((Instruction::New(index), _)) = Instruction::decode(self.bytecode, offset) else {
                    reject!(VERIFY_ERROR, "Expected the instruction new at offset {offset}");
                };
                let class = self.class_constant(index)?;
                self.check_protected(constructor, Type::Reference(class))?;
                (class, class == owner)
            }
            _ => return Err(self.mismatch(ON_STACK, "an uninitialized object", object)),
        };
        let [class, owner] = [class, owner].map(Type::Reference);
        require!(fits, "A constructor of {} cannot initialize a {}", self.describe(owner), self.describe(class));
        self.substitute(object, class)
    }

    /// A protected member of a superclass in another package is accessible only on instances of the current class.
    fn check_protected(&mut self, member: &Symbol<'_>, object: Type) -> Result<H> {
        let current = Type::Reference(self.classes.current);
        if object == current || !self.classes.is_protected_elsewhere(member.owner, member.name, member.descriptor) {
            return Ok(());
        }
        let is_array = matches!(object, Type::Reference(it) if it.is_array());
        let is_array_clone = is_array && member.owner == Reference::OBJECT && member.name == "clone";
        // Here an `Object` does not pass for an instance of the current interface, as it does elsewhere.
        let is_plain_object = object == Type::Reference(Reference::OBJECT) && !self.is_inferring;
        if is_array_clone || !is_plain_object && self.is_assignable(object, current)? {
            return Ok(());
        }
        Err(self.mismatch(&format!("for the protected member {}", member.name), &self.describe(current), object))
    }
}
