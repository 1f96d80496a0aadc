//! Format checks (JVMS 4.8): all that can be said of a class file without looking at its bytecode or at other classes.

mod attributes;
mod flags;
mod names;
mod pool;

use std::hash::Hash;

use jaot_classfile::{ClassFile, ConstantPool, Member, MethodDescriptor, NEWEST_VERSION, access};
use rustc_hash::{FxBuildHasher, FxHashSet};

pub(crate) use flags::method_access;

use crate::rejection::{reject, well_formed};
use crate::{OBJECT, Rejection, version};

type Result<T = ()> = std::result::Result<T, Rejection>;

/// The checks that options change.
#[derive(Clone, Copy, Debug, Default)]
pub struct FormatRules {
    /// Accepts classes that use preview features, as `java --enable-preview` does.
    pub preview: bool,
}

/// Checks a class as `java` does without options.
pub fn check_format(class: &ClassFile<'_>) -> Result {
    FormatRules::default().check(class)
}

impl FormatRules {
    pub fn check(self, class: &ClassFile<'_>) -> Result {
        let format = Format { class, pool: class.pool(), version: class.major_version, rules: self };
        format.check_class().map_err(|rejection| rejection.in_class(class.name))
    }
}

struct Format<'c> {
    class: &'c ClassFile<'c>,
    pool: ConstantPool<'c, 'c>,
    version: u16,
    rules: FormatRules,
}

fn first_duplicate<T: Copy + Eq + Hash>(mut items: impl ExactSizeIterator<Item = T>) -> Option<T> {
    if items.len() < 2 {
        return None;
    }
    let mut seen = FxHashSet::with_capacity_and_hasher(items.len(), FxBuildHasher);
    items.find(|&item| !seen.insert(item))
}

impl Format<'_> {
    fn is_interface(&self) -> bool {
        self.class.access & access::INTERFACE != 0
    }

    fn check_class(&self) -> Result {
        let class = self.class;
        if self.version >= version::JAVA_12 && class.minor_version != 0 {
            if self.version != NEWEST_VERSION {
                reject!(VERSION_ERROR, "Class file version {} uses preview features of an older Java", self.version);
            } else if !self.rules.preview {
                reject!(VERSION_ERROR, "Preview features are not enabled. Try running with '--enable-preview'");
            }
        }
        // A module descriptor has constants that no class may have, so its flag is reported first.
        self.check_not_module(class.access)?;
        let bootstraps_needed = self.check_pool()?;
        self.check_class_flags(class.access)?;
        self.check_supertypes()?;
        self.check_members(&class.fields, "field", Self::check_field)?;
        self.check_members(&class.methods, "method", Self::check_method)?;
        self.check_class_attributes(bootstraps_needed)
    }

    fn check_supertypes(&self) -> Result {
        let class = self.class;
        for name in [class.name].iter().chain(&class.super_name).chain(&class.interfaces) {
            well_formed!(!name.starts_with(b"["), "Expected a class or interface, found the array type {name}");
        }
        match class.super_name {
            None => {
                well_formed!(class.name == OBJECT, "Only java.lang.Object has no superclass");
                well_formed!(class.interfaces.is_empty(), "java.lang.Object cannot implement an interface");
            }
            Some(name) => {
                well_formed!(!self.is_interface() || name == OBJECT, "An interface cannot have the superclass {name}");
            }
        }
        match first_duplicate(class.interfaces.iter()) {
            Some(name) => reject!(FORMAT_ERROR, "Duplicate interface {name}"),
            None => Ok(()),
        }
    }

    fn check_members(&self, members: &[Member<'_>], kind: &str, check: fn(&Self, &Member<'_>) -> Result) -> Result {
        for member in members {
            check(self, member).map_err(|rejection| rejection.in_member(member, None))?;
        }
        match first_duplicate(members.iter().map(|member| (member.name, member.descriptor))) {
            Some((name, descriptor)) => reject!(FORMAT_ERROR, "Duplicate {kind} {name} with descriptor {descriptor}"),
            None => Ok(()),
        }
    }

    fn check_field(&self, field: &Member<'_>) -> Result {
        self.check_field_flags(field.access)?;
        self.check_field_name(field.name)?;
        self.check_field_descriptor(field.descriptor)?;
        self.check_field_attributes(field)
    }

    fn check_method(&self, method: &Member<'_>) -> Result {
        self.check_method_name(method.name)?;
        self.check_method_flags(method)?;
        self.check_method_descriptor(method.descriptor)?;
        let descriptor = MethodDescriptor::parse(method.descriptor)?;
        let parameter_slots = descriptor.parameter_slots();
        well_formed!(!method.name.starts_with(b"<") || descriptor.result == "V", "An initializer must return void");
        if method.name == "<clinit>" && self.version >= version::JAVA_7 {
            well_formed!(parameter_slots == 0, "A class initializer cannot have parameters");
        }
        let slots = parameter_slots + usize::from(method_access(method) & access::STATIC == 0);
        well_formed!(slots <= 255, "The arguments take {slots} slots, and at most 255 are allowed");
        self.check_method_attributes(method, slots)
    }
}
