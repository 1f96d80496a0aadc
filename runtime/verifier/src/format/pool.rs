//! The constant pool's entries and their references to each other (JVMS 4.4).

use jaot_classfile::reference_kind::*;
use jaot_classfile::{Constant, Mutf8};

use super::{Format, Result};
use crate::rejection::{reject, well_formed};
use crate::version::{JAVA_7, JAVA_8, JAVA_11};

impl<'c> Format<'c> {
    /// Returns how many bootstrap methods the constants need.
    pub(super) fn check_pool(&self) -> Result<usize> {
        let (pool, mut bootstraps_needed) = (self.pool, 0);
        for index in 1..pool.count() {
            let constant = pool.get(index);
            let first_version = match constant {
                Constant::MethodHandle { .. } | Constant::MethodType { .. } | Constant::InvokeDynamic { .. } => JAVA_7,
                Constant::Dynamic { .. } => JAVA_11,
                _ => 0,
            };
            well_formed!(self.version >= first_version, "Constant {index} needs class file version {first_version}");
            match constant {
                Constant::Utf8(text) => {
                    well_formed!(self.is_legal_text(text), "Constant {index} is not modified UTF-8");
                }
                Constant::Class { name } => self.check_class_name(pool.utf8(name)?)?,
                Constant::String { text } => drop(pool.utf8(text)?),
                Constant::NameAndType { name, descriptor } => {
                    self.check_name_and_type(pool.utf8(name)?, pool.utf8(descriptor)?)?
                }
                Constant::Field { class, name_and_type } | Constant::InterfaceMethod { class, name_and_type } => {
                    pool.class_name(class)?;
                    self.name_and_type(name_and_type, !matches!(constant, Constant::Field { .. }))?;
                }
                Constant::Method { class, name_and_type } => {
                    pool.class_name(class)?;
                    let (name, descriptor) = self.name_and_type(name_and_type, true)?;
                    let is_legal = !name.starts_with(b"<") || name == "<init>" && descriptor.ends_with(b"V");
                    well_formed!(is_legal, "Constant {index} cannot refer to the method {name}{descriptor}");
                }
                Constant::MethodHandle { kind, member } => self.check_handle(index, kind, member)?,
                Constant::MethodType { descriptor } => self.check_method_descriptor(pool.utf8(descriptor)?)?,
                Constant::Dynamic { bootstrap, name_and_type }
                | Constant::InvokeDynamic { bootstrap, name_and_type } => {
                    self.name_and_type(name_and_type, !matches!(constant, Constant::Dynamic { .. }))?;
                    bootstraps_needed = bootstraps_needed.max(usize::from(bootstrap) + 1);
                }
                Constant::Module { .. } | Constant::Package { .. } => {
                    reject!(FORMAT_ERROR, "Constant {index} is allowed only in a module descriptor")
                }
                _ => {}
            }
        }
        Ok(bootstraps_needed)
    }

    fn check_name_and_type(&self, name: &Mutf8, descriptor: &Mutf8) -> Result {
        if descriptor.starts_with(b"(") {
            self.check_method_name(name)?;
            self.check_method_descriptor(descriptor)
        } else {
            self.check_field_name(name)?;
            self.check_field_descriptor(descriptor)
        }
    }

    fn name_and_type(&self, index: u16, is_method: bool) -> Result<(&'c Mutf8, &'c Mutf8)> {
        let Constant::NameAndType { name, descriptor } = self.pool.get(index) else {
            reject!(FORMAT_ERROR, "Invalid constant pool index {index}: expected NameAndType");
        };
        let (name, descriptor) = (self.pool.utf8(name)?, self.pool.utf8(descriptor)?);
        let expected = if is_method { "method" } else { "field" };
        well_formed!(
            descriptor.starts_with(b"(") == is_method,
            "Expected a {expected} descriptor for {name}, found {descriptor:?}"
        );
        Ok((name, descriptor))
    }

    fn check_handle(&self, index: u16, kind: u8, member: u16) -> Result {
        let fits = match (kind, self.pool.get(member)) {
            (GET_FIELD..=PUT_STATIC, Constant::Field { .. }) | (INVOKE_INTERFACE, Constant::InterfaceMethod { .. }) => {
                return Ok(());
            }
            (INVOKE_VIRTUAL..=NEW_INVOKE_SPECIAL, Constant::Method { .. }) => true,
            (INVOKE_STATIC | INVOKE_SPECIAL, Constant::InterfaceMethod { .. }) => self.version >= JAVA_8,
            _ => false,
        };
        let is_legal = fits && (self.pool.member(member)?.name == "<init>") == (kind == NEW_INVOKE_SPECIAL);
        well_formed!(is_legal, "Method handle {index} of kind {kind} cannot refer to constant {member}");
        Ok(())
    }
}
