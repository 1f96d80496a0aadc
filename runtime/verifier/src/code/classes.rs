//! How reference types relate. This is the only place that loads classes.

use std::iter::successors;

use jaot_classfile::{ClassFile, Mutf8, access};

use super::Result;
use super::types::{Name, Names, Reference};
use crate::{Failure, Hierarchy};

pub struct Classes<'c, H: Hierarchy> {
    pub names: Names<'c>,
    pub current: Reference,
    pub superclass: Option<Reference>,
    hierarchy: &'c mut H,
    /// By name.
    loaded: Vec<Option<H::Class>>,
}

impl<'c, H: Hierarchy> Classes<'c, H> {
    pub fn new(class: &ClassFile<'c>, hierarchy: &'c mut H) -> Self {
        let mut names = Names::new();
        let mut named = |name: &'c Mutf8| Reference::class(names.intern((**name).into()));
        let (current, superclass) = (named(class.name), class.super_name.map(named));
        Self { names, current, superclass, hierarchy, loaded: Vec::new() }
    }

    fn load(&mut self, name: Name) -> Result<H, H::Class> {
        if name == self.current.element {
            return Ok(self.hierarchy.current());
        }
        if let Some(&Some(class)) = self.loaded.get(name.index()) {
            return Ok(class);
        }
        let class = self.hierarchy.load(self.names.text(name)).map_err(Failure::Hierarchy)?;
        self.loaded.resize(self.loaded.len().max(name.index() + 1), None);
        self.loaded[name.index()] = Some(class);
        Ok(class)
    }

    fn is_interface(&mut self, name: Name) -> Result<H, bool> {
        self.load(name).map(|class| self.hierarchy.facts(class).is_interface)
    }

    pub fn names_interface(&mut self, reference: Reference) -> Result<H, bool> {
        Ok(reference != Reference::OBJECT && !reference.is_array() && self.is_interface(reference.element)?)
    }

    /// The class and then its superclasses.
    fn ancestry(&self, class: H::Class) -> impl Iterator<Item = H::Class> {
        successors(Some(class), |&class| self.hierarchy.facts(class).superclass)
    }

    /// Whether `from` is `to` or extends it.
    fn extends(&mut self, from: Name, to: Name) -> Result<H, bool> {
        let (to, from) = (self.load(to)?, self.load(from)?);
        Ok(self.ancestry(from).any(|class| class == to))
    }

    /// The proper superclass of the current class that has this name.
    pub fn find_superclass(&self, wanted: Reference) -> Option<H::Class> {
        let name = Some(self.names.text(wanted.element)).filter(|_| !wanted.is_array() && wanted != self.current)?;
        self.ancestry(self.hierarchy.current()).skip(1).find(|&class| self.hierarchy.facts(class).name == name)
    }

    /// Whether the reference is to a protected member that a superclass in another run-time package declares.
    pub fn is_protected_elsewhere(&self, owner: Reference, name: &Mutf8, descriptor: &Mutf8) -> bool {
        let declaration = self.find_superclass(owner).and_then(|owner| {
            self.ancestry(owner).find_map(|class| Some((class, self.hierarchy.member_access(class, name, descriptor)?)))
        });
        declaration.is_some_and(|(class, flags)| {
            let (facts, package) = (self.hierarchy.facts(class), self.names.text(self.current.element).package());
            flags & access::PROTECTED != 0 && !(facts.shares_loader && facts.name.package() == package)
        })
    }

    /// Assignability in type checking. Any object passes for an interface, since calls check their receiver.
    pub fn is_assignable(&mut self, mut from: Reference, mut to: Reference) -> Result<H, bool> {
        while from != to && to.is_array() {
            let Some(components) = from.component().zip(to.component()) else { return Ok(false) };
            (from, to) = components;
        }
        Ok(if from == to || to == Reference::OBJECT {
            true
        } else if self.is_interface(to.element)? {
            !from.is_array() || to.is_array_interface()
        } else {
            !from.is_array() && self.extends(from.element, to.element)?
        })
    }

    /// Assignability in type inference, which loads other classes than type checking does, and takes an array of
    /// primitives for an `Object` throughout.
    pub fn is_inferred_assignable(&mut self, from: Reference, to: Reference) -> Result<H, bool> {
        if from == to || to.element.is_primitive() {
            return Ok(from == to);
        }
        let element = Reference::class(to.element);
        if from.dimensions > to.dimensions && element.is_array_interface() {
            return Ok(true);
        }
        let from = without_primitives(from);
        Ok(if from.dimensions != to.dimensions {
            from.dimensions > to.dimensions && element == Reference::OBJECT
        } else if from == to || element == Reference::OBJECT || self.is_interface(to.element)? {
            true
        } else {
            from.element != Reference::OBJECT.element && self.extends(from.element, to.element)?
        })
    }

    /// The type that inference gives to a value that may be of either type.
    pub fn merge(&mut self, first: Reference, second: Reference) -> Result<H, Reference> {
        let [shallow, deep] = if first.dimensions <= second.dimensions { [first, second] } else { [second, first] };
        if shallow.dimensions < deep.dimensions && Reference::class(shallow.element).is_array_interface() {
            return Ok(shallow);
        }
        let (first, second) = (without_primitives(first), without_primitives(second));
        let object = Reference { dimensions: first.dimensions.min(second.dimensions), ..Reference::OBJECT };
        if first.dimensions != second.dimensions
            || first == object
            || second == object
            || self.is_interface(second.element)?
            || self.is_interface(first.element)?
        {
            return Ok(object);
        }
        let (first, second) = (self.load(first.element)?, self.load(second.element)?);
        let [first, second] = [first, second].map(|class| self.ancestry(class).collect::<Vec<_>>());
        let common = first.iter().rev().zip(second.iter().rev()).take_while(|(first, second)| first == second).last();
        let name = common.map(|(&class, _)| self.hierarchy.facts(class).name.to_vec());
        Ok(name.map_or(object, |name| Reference { element: self.names.intern(name.into()), ..object }))
    }
}

/// Views each innermost array of primitives as an `Object`.
fn without_primitives(reference: Reference) -> Reference {
    match reference.element.is_primitive() {
        true => Reference { dimensions: reference.dimensions - 1, ..Reference::OBJECT },
        false => reference,
    }
}
