//! Finding a field or method in a class and its supertypes (JVMS 5.4.3.2 to 5.4.3.4).

use jaot_classfile::{Mutf8, descriptor};

use crate::model::{Class, Field, Method};
use crate::{Result, Throw, known, throw};

impl Class {
    pub fn find_field(&self, name: &Mutf8, descriptor: &Mutf8) -> Option<&'static Field> {
        let mut supertypes = self.interfaces().chain(self.superclass());
        self.declared_field(name, descriptor).or_else(|| supertypes.find_map(|it| it.find_field(name, descriptor)))
    }

    /// Like [`Self::find_field`], or `NoSuchFieldError`.
    pub fn resolve_field(&self, name: &Mutf8, descriptor: &Mutf8) -> Result<&'static Field> {
        self.find_field(name, descriptor).ok_or_else(|| {
            let message =
                format!("Class {self} does not have member field '{} {name}'", descriptor::source_name(descriptor));
            Throw::new("java/lang/NoSuchFieldError", message)
        })
    }

    pub fn find_method(&'static self, name: &Mutf8, descriptor: &Mutf8) -> Option<&'static Method> {
        let declared = if self.is_interface() {
            let of_object = || known::OBJECT.get().declared_method(name, descriptor).filter(|it| it.is_public());
            self.declared_method(name, descriptor).or_else(of_object)
        } else {
            self.lineage()
                .find_map(|class| class.declared_method(name, descriptor).or_else(|| class.polymorphic_method(name)))
        };
        declared.or_else(|| {
            let candidates = self.most_specific_interface_methods(name, descriptor);
            candidates.into_iter().min_by_key(|method| (method.is_abstract(), method.holder().name()))
        })
    }

    /// Like [`Self::find_method`], or `NoSuchMethodError`. A constructor must be this class's own.
    pub fn resolve_method(&'static self, name: &Mutf8, descriptor: &Mutf8) -> Result<&'static Method> {
        let found =
            self.find_method(name, descriptor).filter(|method| !method.is_constructor() || method.holder() == self);
        found.ok_or_else(|| {
            Throw::new(throw::NO_SUCH_METHOD, format!("'{}'", Method::describe(Some(self), name, descriptor)))
        })
    }

    fn polymorphic_method(&self, name: &Mutf8) -> Option<&'static Method> {
        let methods = if self.name().starts_with(b"java/lang/invoke/") { self.methods() } else { &[] };
        methods.iter().find(|method| method.is_signature_polymorphic() && method.name() == name)
    }

    pub(super) fn most_specific_interface_methods(&self, name: &Mutf8, descriptor: &Mutf8) -> Vec<&'static Method> {
        let declared = self.all_interfaces().filter_map(|interface| interface.declared_method(name, descriptor));
        let all: Vec<_> = declared.filter(|method| !method.is_static() && !method.is_private()).collect();
        let is_overridden =
            |method: &Method| all.iter().any(|&it| it != method && it.holder().is_subtype_of(method.holder()));
        all.iter().copied().filter(|method| !is_overridden(method)).collect()
    }
}
