//! What verification needs to know about other classes.

use jaot_classfile::Mutf8;

pub struct ClassFacts<'h, C> {
    pub name: &'h Mutf8,
    pub is_interface: bool,
    /// `None` only for `java.lang.Object`.
    pub superclass: Option<C>,
    /// Whether the class has the same defining loader as the class being verified.
    pub shares_loader: bool,
}

/// The classes as the one being verified sees them. Only [`Self::load`] can have effects.
pub trait Hierarchy {
    /// A loaded class or interface, never an array class. Its superclasses are loaded too.
    type Class: Copy + PartialEq;
    type Error;

    /// The class being verified.
    fn current(&self) -> Self::Class;

    /// Loads a class through the loader of the current class, without linking it or checking access to it. The
    /// verifier asks where HotSpot does, at most once for each name, and never for the current class's own name.
    fn load(&mut self, name: &Mutf8) -> Result<Self::Class, Self::Error>;

    fn facts(&self, class: Self::Class) -> ClassFacts<'_, Self::Class>;

    /// The access flags of a member that `class` itself declares: a method if the descriptor starts with `(`, and
    /// else a field. Asked only of superclasses of the current class.
    fn member_access(&self, class: Self::Class, name: &Mutf8, descriptor: &Mutf8) -> Option<u16>;
}
