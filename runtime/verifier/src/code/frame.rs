//! The types of the local variables and the operand stack, and checked access to them.

use jaot_classfile::Kind;

use super::types::Type;
use super::{Result, Verifier};
use crate::rejection::{VERIFY_ERROR, reject, require};
use crate::{Failure, Hierarchy, Rejection};

pub const ON_STACK: &str = "on the operand stack";

#[derive(Clone, Default)]
pub struct Frame {
    /// Those past the end are `Type::Top`.
    pub locals: Vec<Type>,
    pub stack: Vec<Type>,
    /// Whether a constructor has yet to call another on `this`.
    pub must_construct: bool,
}

impl Frame {
    pub fn local(&self, slot: usize) -> Type {
        self.locals.get(slot).copied().unwrap_or(Type::Top)
    }

    pub fn slots(&self) -> usize {
        self.locals.len() + self.stack.len()
    }
}

impl<H: Hierarchy> Verifier<'_, H> {
    pub(super) fn describe(&self, described: Type) -> String {
        self.classes.names.describe(described)
    }

    #[cold]
    pub(super) fn mismatch(&self, place: &str, expected: &str, found: Type) -> Failure<H::Error> {
        let found = self.describe(found);
        Rejection::new(VERIFY_ERROR, format_args!("Bad type {place}: expected {expected}, found {found}")).into()
    }

    #[inline]
    pub(super) fn is_assignable(&mut self, from: Type, to: Type) -> Result<H, bool> {
        match (from, to) {
            _ if from == to => Ok(true),
            (_, Type::Top) | (Type::Null, Type::Reference(_)) => Ok(true),
            (Type::Reference(from), Type::Reference(to)) if self.is_inferring => {
                self.classes.is_inferred_assignable(from, to)
            }
            (Type::Reference(from), Type::Reference(to)) => self.classes.is_assignable(from, to),
            _ => Ok(false),
        }
    }

    #[inline]
    pub(super) fn expect(&mut self, found: Type, expected: Type, place: &str) -> Result<H> {
        if self.is_assignable(found, expected)? {
            Ok(())
        } else {
            Err(self.mismatch(place, &self.describe(expected), found))
        }
    }

    #[inline]
    pub(super) fn push(&mut self, value: Type) -> Result<H> {
        value.append_to(&mut self.frame.stack);
        self.check_stack_size()
    }

    #[inline]
    pub(super) fn check_stack_size(&self) -> Result<H> {
        require!(self.frame.stack.len() <= self.max_stack, "The operand stack exceeds its {} slots", self.max_stack);
        Ok(())
    }

    /// Pops a whole value.
    #[inline]
    pub(super) fn pop_any(&mut self) -> Result<H, Type> {
        let stack = &mut self.frame.stack;
        match stack.pop().and_then(|top| if top == Type::SecondHalf { stack.pop() } else { Some(top) }) {
            Some(value) => Ok(value),
            None => reject!(VERIFY_ERROR, "Expected a value on the operand stack, found it empty"),
        }
    }

    #[inline]
    pub(super) fn pop(&mut self, expected: Type) -> Result<H, Type> {
        let found = self.pop_any()?;
        self.expect(found, expected, ON_STACK).map(|()| found)
    }

    /// Pops a reference that need not be initialized.
    pub(super) fn pop_pointer(&mut self) -> Result<H, Type> {
        let found = self.pop_any()?;
        if found.is_pointer() { Ok(found) } else { Err(self.mismatch(ON_STACK, "a reference", found)) }
    }

    pub(super) fn load(&self, kind: Kind, slot: u16) -> Result<H, Type> {
        let found = self.frame.local(slot.into());
        let fits = match kind {
            Kind::Reference => found.is_pointer(),
            _ => {
                found == Type::of(kind)
                    && (!found.is_wide() || self.frame.local(usize::from(slot) + 1) == Type::SecondHalf)
            }
        };
        let expected = if kind == Kind::Reference { "a reference" } else { kind.name() };
        if fits { Ok(found) } else { Err(self.mismatch(&format!("in local variable {slot}"), expected, found)) }
    }

    pub(super) fn store(&mut self, slot: u16, value: Type) -> Result<H> {
        let (first, last) = (usize::from(slot), usize::from(slot) + usize::from(value.is_wide()));
        if let Some(missing) = (last + 1).checked_sub(self.frame.locals.len()) {
            self.spend(missing)?;
            self.frame.locals.resize(last + 1, Type::Top);
        }
        let locals = &mut self.frame.locals;
        // Overwriting half of a long or double spoils the other half.
        if first > 0 && locals[first - 1].is_wide() {
            locals[first - 1] = Type::Top;
        }
        if let Some(next @ Type::SecondHalf) = locals.get_mut(last + 1) {
            *next = Type::Top;
        }
        locals[last] = Type::SecondHalf;
        locals[first] = value;
        self.locals_edition += 1;
        Ok(())
    }

    /// Replaces a type throughout the frame.
    pub(super) fn substitute(&mut self, old: Type, new: Type) -> Result<H> {
        self.frame.stack.iter_mut().filter(|slot| **slot == old).for_each(|slot| *slot = new);
        for slot in self.frame.locals.iter_mut().filter(|slot| **slot == old) {
            *slot = new;
            self.locals_edition += 1;
        }
        self.spend(self.frame.slots())
    }
}
