//! The legal combinations of access flags (JVMS 4.1, 4.5, 4.6).

use jaot_classfile::Member;
use jaot_classfile::access::*;

use super::{Format, Result};
use crate::rejection::{reject, well_formed};
use crate::version::{JAVA_5, JAVA_6, JAVA_7, JAVA_8, JAVA_9, JAVA_17};

/// The flags that count: those of a class initializer are ignored.
pub fn method_access(method: &Member<'_>) -> u16 {
    if method.name == "<clinit>" { STATIC } else { method.access }
}

fn has_one_visibility(flags: u16) -> bool {
    (flags & (PUBLIC | PRIVATE | PROTECTED)).count_ones() <= 1
}

impl Format<'_> {
    /// `flags` if the class file is at least of this version, and else none.
    fn since(&self, version: u16, flags: u16) -> u16 {
        if self.version >= version { flags } else { 0 }
    }

    pub(super) fn check_not_module(&self, flags: u16) -> Result {
        if flags & self.since(JAVA_9, MODULE) != 0 {
            reject!(NOT_A_CLASS_ERROR, "Not a class, because the flag ACC_MODULE is set");
        }
        Ok(())
    }

    pub(super) fn check_class_flags(&self, flags: u16) -> Result {
        let is_legal = if flags & INTERFACE != 0 {
            !flags & self.since(JAVA_6, ABSTRACT) == 0 && flags & (FINAL | self.since(JAVA_5, SUPER | ENUM)) == 0
        } else {
            !flags & (ABSTRACT | FINAL) != 0 && flags & self.since(JAVA_5, ANNOTATION) == 0
        };
        well_formed!(is_legal, "Illegal class modifiers {flags:#06x}");
        Ok(())
    }

    pub(super) fn check_field_flags(&self, flags: u16) -> Result {
        let is_legal = if self.is_interface() {
            !flags & (PUBLIC | STATIC | FINAL) == 0 && flags & (VOLATILE | TRANSIENT | self.since(JAVA_5, ENUM)) == 0
        } else {
            !flags & (FINAL | VOLATILE) != 0
        };
        well_formed!(is_legal && has_one_visibility(flags), "Illegal field modifiers {flags:#06x}");
        Ok(())
    }

    pub(super) fn check_method_flags(&self, method: &Member<'_>) -> Result {
        let flags = method.access;
        if method.name == "<clinit>" {
            well_formed!(!flags & self.since(JAVA_7, STATIC) == 0, "A class initializer must be static");
            return Ok(());
        }
        let is_constructor = method.name == "<init>";
        well_formed!(!(is_constructor && self.is_interface()), "An interface cannot have a constructor");
        let lacks = |forbidden: u16| flags & forbidden == 0;
        let strict = if self.version < JAVA_17 { STRICT } else { 0 };
        let fits_abstract =
            lacks(ABSTRACT) || lacks(PRIVATE | STATIC | FINAL | NATIVE | self.since(JAVA_5, SYNCHRONIZED | strict));
        let is_legal = if self.is_interface() && self.version < JAVA_5 {
            !flags & (PUBLIC | ABSTRACT) == 0 && lacks(STATIC | FINAL | NATIVE)
        } else if self.is_interface() {
            let is_present =
                if self.version < JAVA_8 { !flags & (PUBLIC | ABSTRACT) == 0 } else { !lacks(PUBLIC | PRIVATE) };
            is_present && has_one_visibility(flags) && fits_abstract && lacks(FINAL | SYNCHRONIZED | NATIVE)
        } else if is_constructor {
            has_one_visibility(flags)
                && lacks(STATIC | FINAL | SYNCHRONIZED | NATIVE | ABSTRACT | self.since(JAVA_5, BRIDGE))
        } else {
            has_one_visibility(flags) && fits_abstract
        };
        well_formed!(is_legal, "Illegal method modifiers {flags:#06x}");
        Ok(())
    }
}
