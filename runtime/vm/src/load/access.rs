//! Access control (JVMS 5.4.4), and the checks of a class against its supertypes (JVMS 5.3.5).

use jaot_classfile::access;

use crate::model::{Class, Field, Method};
use crate::{Result, Throw, throw};

fn illegal(message: String) -> Result<()> {
    Err(Throw::new(throw::ILLEGAL_ACCESS, message))
}

fn visibility(flags: u16) -> &'static str {
    match flags {
        _ if flags & access::PRIVATE != 0 => "private ",
        _ if flags & access::PROTECTED != 0 => "protected ",
        _ => "",
    }
}

impl Class {
    pub(crate) fn noun(&self) -> &'static str {
        match self.access {
            _ if self.is_interface() => "interface",
            flags if flags & access::ABSTRACT != 0 && !self.is_array() => "abstract class",
            _ => "class",
        }
    }

    fn whereabouts(&self) -> String {
        format!("in {} of loader {}", self.module().describe(), self.loader().describe())
    }

    pub(crate) fn describe_place(&self) -> String {
        format!("{self} is {}", self.whereabouts())
    }

    /// Like [`Self::describe_place`], with the parent of a custom loader.
    pub(crate) fn describe_place_and_parent(&self) -> String {
        let parent = self.loader().describe_parent().map(|parent| format!(", parent loader {parent}"));
        self.describe_place() + &parent.unwrap_or_default()
    }

    /// The module and loader of two classes, as the end of an error message gives them.
    pub fn describe_places(&self, other: &Class) -> String {
        if self.module() == other.module() {
            format!("{self} and {other} are {}", self.whereabouts())
        } else {
            format!("{}; {}", self.describe_place(), other.describe_place())
        }
    }

    /// The host of this class's nest. A class whose claim to a host does not hold is its own.
    pub fn nest_host(&'static self) -> &'static Class {
        self.nest_host.get().unwrap_or_else(|| {
            let claimed = self.pool().and_then(|pool| pool.class(pool.attribute_index("NestHost")?).ok());
            let host =
                claimed.filter(|host| host.shares_package_with(self) && host.lists("NestMembers", self) == Some(true));
            self.nest_host.fill(host.unwrap_or(self))
        })
    }

    /// Whether the attribute names `other`, if this class has that attribute.
    fn lists(&self, attribute: &str, other: &Class) -> Option<bool> {
        let pool = self.pool()?;
        let indices = pool.attributes.indices(pool.constants(), attribute)?;
        Some(indices.into_iter().any(|index| pool.constants().class_name(index) == Ok(other.name())))
    }

    /// Checks that this class may name `target`.
    pub fn check_class_access(&self, target: &Class) -> Result<()> {
        let target = target.element();
        if self.is_trusted() || target.is_primitive() || self.shares_package_with(target) {
            return Ok(());
        }
        if target.access & access::PUBLIC == 0 {
            return illegal(format!(
                "failed to access class {target} from class {self} ({})",
                target.describe_places(self)
            ));
        }
        let (from, to, package) = (self.module(), target.module(), target.name().package());
        let (reads, exports) = (from.reads(to), to.exports(package, from));
        if reads && exports {
            return Ok(());
        }
        let (from, to) = (from.describe_with_identity(), to.describe_with_identity());
        let reason = match reads {
            true => format!("{to} does not export {} to {from}", package.dotted()),
            false => format!("{from} does not read {to}"),
        };
        illegal(format!("class {self} (in {from}) cannot access class {target} (in {to}) because {reason}"))
    }

    /// Whether this class may use a member of `holder` that it reached by naming `named`.
    fn can_access(&'static self, named: &Class, holder: &'static Class, flags: u16) -> bool {
        if flags & access::PUBLIC != 0 || self == holder || self.is_trusted() {
            true
        } else if flags & access::PRIVATE != 0 {
            self.nest_host() == holder.nest_host()
        } else {
            self.shares_package_with(holder)
                || flags & access::PROTECTED != 0
                    && self.is_subtype_of(holder)
                    && (flags & access::STATIC != 0 || named.is_subtype_of(self) || self.is_subtype_of(named))
        }
    }

    pub fn check_field_access(&'static self, named: &Class, field: &Field) -> Result<()> {
        if self.can_access(named, field.holder(), field.access) {
            return Ok(());
        }
        let (visibility, places) = (visibility(field.access), self.describe_places(field.holder()));
        illegal(format!("class {self} tried to access {visibility}field {field:?} ({places})"))
    }

    pub fn check_method_access(&'static self, named: &Class, method: &Method) -> Result<()> {
        if named.is_array() && method.name() == "clone" || self.can_access(named, method.holder(), method.access) {
            return Ok(());
        }
        let (visibility, places) = (visibility(method.access), self.describe_places(method.holder()));
        let modifier = if method.is_abstract() { "abstract " } else { "" };
        illegal(format!("class {self} tried to access {modifier}{visibility}method '{method}' ({places})"))
    }

    pub(super) fn check_supertypes(&self) -> Result<()> {
        let incompatible = |message: String| Err(Throw::new(throw::INCOMPATIBLE_CLASS_CHANGE, message));
        if let Some(class) = self.interfaces().find(|it| !it.is_interface()) {
            let place = class.describe_place();
            return incompatible(format!(
                "class {self} can not implement {class}, because it is not an interface ({place})"
            ));
        }
        match self.superclass() {
            Some(parent) if parent.is_interface() => {
                return incompatible(format!("class {self} has interface {parent} as super class"));
            }
            Some(parent) if parent.access & access::FINAL != 0 => {
                return incompatible(format!("class {self} cannot inherit from final class {parent}"));
            }
            _ => {}
        }
        for parent in self.superclass().into_iter().chain(self.interfaces()) {
            let permitted = parent.lists("PermittedSubclasses", self).is_none_or(|listed| {
                listed
                    && parent.module() == self.module()
                    && (self.access & access::PUBLIC != 0 || self.shares_package_with(parent))
            });
            let (relation, role) = match parent.is_interface() {
                true if self.is_interface() => ("extend sealed interface", "superinterface"),
                true => ("implement sealed interface", "superinterface"),
                false if parent.is_abstract() => ("inherit from sealed class", "abstract superclass"),
                false => ("inherit from sealed class", "superclass"),
            };
            if !permitted {
                return incompatible(format!("class {self} cannot {relation} {parent}"));
            }
            if parent.access & access::PUBLIC == 0 && !self.shares_package_with(parent) {
                return illegal(format!(
                    "class {self} cannot access its {role} {parent} ({})",
                    self.describe_places(parent)
                ));
            }
            self.check_class_access(parent)?;
        }
        Ok(())
    }
}
