//! Linking (JVMS 5.4). Preparation is part of defining a class, so what is left is verification.

use std::sync::atomic::Ordering::{AcqRel, Acquire};

use jaot_classfile::{ClassFile, Mutf8};
use jaot_verifier::{ClassFacts, Failure, Hierarchy, Rejection};

use crate::model::{Class, Origin, State};
use crate::{Result, Throw};

impl From<Rejection> for Throw {
    fn from(rejection: Rejection) -> Self {
        Self::new(rejection.java_class(), &rejection)
    }
}

/// The loaded classes as one of them sees them.
struct View(&'static Class);

impl Hierarchy for View {
    type Class = &'static Class;
    type Error = Throw;

    fn current(&self) -> &'static Class {
        self.0
    }

    fn load(&mut self, name: &Mutf8) -> Result<&'static Class> {
        self.0.loader().load(name)
    }

    fn facts(&self, class: &'static Class) -> ClassFacts<'_, &'static Class> {
        let shares_loader = class.loader() == self.0.loader();
        ClassFacts {
            name: class.name(),
            is_interface: class.is_interface(),
            superclass: class.superclass(),
            shares_loader,
        }
    }

    fn member_access(&self, class: &'static Class, name: &Mutf8, descriptor: &Mutf8) -> Option<u16> {
        match descriptor.starts_with(b"(") {
            true => class.declared_method(name, descriptor).map(|method| method.access),
            false => class.declared_field(name, descriptor).map(|field| field.access),
        }
    }
}

impl Class {
    /// Verifies the class and its supertypes, unless that is done. Threads that race each verify it.
    pub fn link(&'static self) -> Result<()> {
        if self.state() != State::Loaded {
            return Ok(());
        }
        self.superclass().into_iter().chain(self.interfaces()).try_for_each(Class::link)?;
        if let Some(pool) = self.pool().filter(|_| !self.is_trusted() && !matches!(self.origin, Origin::Jdk)) {
            jaot_verifier::verify(&ClassFile::parse(pool.class_file())?, &mut View(self)).map_err(|failure| {
                match failure {
                    Failure::Rejected(rejection) => rejection.into(),
                    Failure::Hierarchy(error) => error,
                }
            })?;
        }
        self.constrain_overrides()?;
        let _ = self.head.state.compare_exchange(State::Loaded as u8, State::Linked as u8, AcqRel, Acquire);
        Ok(())
    }
}
