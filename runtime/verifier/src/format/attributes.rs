//! The attributes that the VM reads (JVMS 4.7). Others, and the contents of annotations, may hold anything.

use jaot_classfile::{Attributes, Code, Constant, Kind, Member, Reader, access};
use rustc_hash::FxHashSet;

use super::{Format, Result, first_duplicate, method_access};
use crate::rejection::{reject, well_formed};
use crate::version::{JAVA_5, JAVA_6, JAVA_7, JAVA_11, JAVA_16, JAVA_17};

/// What an attribute holds.
#[derive(Clone, Copy, PartialEq)]
enum Contents {
    Nothing,
    Unchecked,
    Text,
    Class,
    Classes,
    BootstrapMethods,
    Code,
    ConstantValue,
    EnclosingMethod,
    InnerClasses,
    LineNumbers,
    LocalVariables,
    LocalVariableTypes,
    Parameters,
    Record,
}

/// The structures that have attributes, as bits.
const CLASS: u8 = 1;
const FIELD: u8 = 2;
const STATIC_FIELD: u8 = 4;
const METHOD: u8 = 8;
const CODE: u8 = 16;
const COMPONENT: u8 = 32;
const DECLARATION: u8 = CLASS | FIELD | STATIC_FIELD | METHOD;

/// Each attribute's name, where and from which version on it has a meaning, and its contents.
const KNOWN: [(&str, u8, u16, Contents); 27] = [
    ("Code", METHOD, 0, Contents::Code),
    ("LineNumberTable", CODE, 0, Contents::LineNumbers),
    ("LocalVariableTable", CODE, 0, Contents::LocalVariables),
    ("StackMapTable", CODE, JAVA_6, Contents::Unchecked),
    ("LocalVariableTypeTable", CODE, JAVA_5, Contents::LocalVariableTypes),
    ("Signature", DECLARATION | COMPONENT, JAVA_5, Contents::Text),
    ("Exceptions", METHOD, 0, Contents::Classes),
    ("ConstantValue", STATIC_FIELD, 0, Contents::ConstantValue),
    ("MethodParameters", METHOD, 0, Contents::Parameters),
    ("SourceFile", CLASS, 0, Contents::Text),
    ("InnerClasses", CLASS, 0, Contents::InnerClasses),
    ("NestHost", CLASS, JAVA_11, Contents::Class),
    ("NestMembers", CLASS, JAVA_11, Contents::Classes),
    ("EnclosingMethod", CLASS, JAVA_5, Contents::EnclosingMethod),
    ("BootstrapMethods", CLASS, JAVA_7, Contents::BootstrapMethods),
    ("Record", CLASS, JAVA_16, Contents::Record),
    ("PermittedSubclasses", CLASS, JAVA_17, Contents::Classes),
    ("SourceDebugExtension", CLASS, 0, Contents::Unchecked),
    ("Synthetic", DECLARATION, 0, Contents::Nothing),
    ("Deprecated", DECLARATION, 0, Contents::Nothing),
    ("AnnotationDefault", METHOD, JAVA_5, Contents::Unchecked),
    ("RuntimeVisibleAnnotations", DECLARATION | COMPONENT, JAVA_5, Contents::Unchecked),
    ("RuntimeInvisibleAnnotations", DECLARATION | COMPONENT, JAVA_5, Contents::Unchecked),
    ("RuntimeVisibleTypeAnnotations", DECLARATION | COMPONENT, JAVA_5, Contents::Unchecked),
    ("RuntimeInvisibleTypeAnnotations", DECLARATION | COMPONENT, JAVA_5, Contents::Unchecked),
    ("RuntimeVisibleParameterAnnotations", METHOD, JAVA_5, Contents::Unchecked),
    ("RuntimeInvisibleParameterAnnotations", METHOD, JAVA_5, Contents::Unchecked),
];

/// A set of the attributes in [`KNOWN`].
#[derive(Clone, Copy)]
struct Present(u32);

impl Present {
    fn has(self, name: &str) -> bool {
        KNOWN.iter().position(|known| known.0 == name).is_some_and(|bit| self.0 >> bit & 1 != 0)
    }
}

/// What identifies a local variable in a debugging table: its start, length, name and slot.
type Variable = [u16; 4];

impl Format<'_> {
    /// Checks a list of attributes. `read` consumes the contents that depend on their owner.
    fn check_attributes<'a>(
        &self,
        attributes: Attributes<'a>,
        place: u8,
        mut read: impl FnMut(Contents, &mut Reader<'a>) -> Result,
    ) -> Result<Present> {
        let mut present = 0;
        for attribute in attributes.iter() {
            let name = self.pool.utf8(attribute.name_index)?;
            let Some(bit) = KNOWN.iter().position(|known| name == known.0) else { continue };
            let (_, places, first_version, contents) = KNOWN[bit];
            if places & place == 0 || self.version < first_version {
                continue;
            }
            let may_repeat = contents == Contents::Nothing || place == CODE && contents != Contents::Unchecked;
            well_formed!(may_repeat || present >> bit & 1 == 0, "Multiple {name} attributes");
            present |= 1 << bit;
            let reader = &mut Reader::new(attribute.data);
            match contents {
                Contents::Unchecked => continue,
                Contents::Nothing => {}
                Contents::Text => drop(self.pool.utf8(reader.u16()?)?),
                Contents::Class => drop(self.pool.class_name(reader.u16()?)?),
                Contents::Classes => reader.table()?.try_for_each(|[index]| self.pool.class_name(index).map(drop))?,
                _ => read(contents, reader)?,
            }
            well_formed!(reader.rest().is_empty(), "The {name} attribute is longer than its contents");
        }
        Ok(Present(present))
    }

    pub(super) fn check_class_attributes(&self, bootstraps_needed: usize) -> Result {
        let mut bootstraps = 0;
        let present = self.check_attributes(self.class.attributes, CLASS, |contents, reader| match contents {
            Contents::BootstrapMethods => self.read_bootstrap_methods(reader).map(|count| bootstraps = count),
            Contents::EnclosingMethod => self.read_enclosing_method(reader),
            Contents::InnerClasses => self.read_inner_classes(reader),
            _ => self.read_record(reader),
        })?;
        well_formed!(
            bootstraps >= bootstraps_needed,
            "Expected {bootstraps_needed} bootstrap methods, found {bootstraps}"
        );
        well_formed!(!(present.has("NestHost") && present.has("NestMembers")), "A nest's member cannot host a nest");
        let is_final = self.class.access & access::FINAL != 0;
        well_formed!(!(is_final && present.has("PermittedSubclasses")), "A final class cannot permit subclasses");
        Ok(())
    }

    fn read_bootstrap_methods(&self, reader: &mut Reader<'_>) -> Result<usize> {
        use Constant::*;
        let count = reader.u16()?;
        for _ in 0..count {
            let handle = reader.u16()?;
            well_formed!(
                matches!(self.pool.get(handle), MethodHandle { .. }),
                "Bootstrap method {handle} is not a method handle"
            );
            for [index] in reader.table()? {
                let constant = self.pool.get(index);
                let is_loadable = matches!(constant, Integer(_) | Float(_) | Long(_) | Double(_) | Class { .. })
                    || matches!(constant, String { .. } | MethodHandle { .. } | MethodType { .. } | Dynamic { .. });
                well_formed!(is_loadable, "Bootstrap argument {index} is not a loadable constant");
            }
        }
        Ok(count.into())
    }

    fn read_enclosing_method(&self, reader: &mut Reader<'_>) -> Result {
        self.pool.class_name(reader.u16()?)?;
        let method = reader.u16()?;
        let is_legal = method == 0 || matches!(self.pool.get(method), Constant::NameAndType { .. });
        well_formed!(is_legal, "The enclosing method {method} is not a NameAndType");
        Ok(())
    }

    fn read_inner_classes(&self, reader: &mut Reader<'_>) -> Result {
        let rows = reader.table()?;
        for [inner, outer, name, flags] in rows.clone() {
            let inner_name = self.pool.class_name(inner)?;
            let is_legal = outer == 0 || outer != inner && !self.pool.class_name(outer)?.starts_with(b"[");
            well_formed!(is_legal, "Illegal outer class for {inner_name}");
            if name != 0 {
                self.pool.utf8(name)?;
            }
            self.check_not_module(flags)?;
            self.check_class_flags(flags)?;
        }
        if self.version < JAVA_5 {
            reader.bytes(reader.rest().len())?;
        } else if let Some([inner, ..]) = first_duplicate(rows) {
            reject!(FORMAT_ERROR, "Duplicate InnerClasses entry for {}", self.pool.class_name(inner)?);
        }
        Ok(())
    }

    fn read_record(&self, reader: &mut Reader<'_>) -> Result {
        for _ in 0..reader.u16()? {
            self.check_field_name(self.pool.utf8(reader.u16()?)?)?;
            self.check_field_descriptor(self.pool.utf8(reader.u16()?)?)?;
            self.check_attributes(Attributes::read(reader)?, COMPONENT, |_, _| Ok(()))?;
        }
        Ok(())
    }

    pub(super) fn check_field_attributes(&self, field: &Member<'_>) -> Result {
        let place = if field.access & access::STATIC != 0 { STATIC_FIELD } else { FIELD };
        let read_value = |_, reader: &mut Reader<'_>| {
            let index = reader.u16()?;
            let fits = match (Kind::of(field.descriptor).widened(), self.pool.get(index)) {
                (Kind::Int, Constant::Integer(_)) | (Kind::Long, Constant::Long(_)) => true,
                (Kind::Float, Constant::Float(_)) | (Kind::Double, Constant::Double(_)) => true,
                (_, Constant::String { .. }) => field.descriptor == "Ljava/lang/String;",
                _ => false,
            };
            well_formed!(fits, "Constant {index} does not have the field's type");
            Ok(())
        };
        self.check_attributes(field.attributes, place, read_value).map(drop)
    }

    pub(super) fn check_method_attributes(&self, method: &Member<'_>, argument_slots: usize) -> Result {
        let present = self.check_attributes(method.attributes, METHOD, |contents, reader| {
            if contents == Contents::Code {
                return self.check_code(&Code::read(reader)?, argument_slots);
            }
            let count = usize::from(reader.u8()?);
            reader.bytes(4 * count)?;
            Ok(())
        })?;
        match (present.has("Code"), method_access(method) & (access::NATIVE | access::ABSTRACT) == 0) {
            (true, false) => reject!(FORMAT_ERROR, "A native or abstract method cannot have code"),
            (false, true) => reject!(FORMAT_ERROR, "A method that is neither native nor abstract needs code"),
            _ => Ok(()),
        }
    }

    fn check_code(&self, code: &Code<'_>, argument_slots: usize) -> Result {
        let length = code.bytecode.len();
        well_formed!((1..=0xffff).contains(&length), "Illegal code length {length}");
        let locals = usize::from(code.max_locals);
        well_formed!(argument_slots <= locals, "The arguments need {argument_slots} local variables, found {locals}");
        for row in code.handlers() {
            let is_inside = row.start < row.end && usize::from(row.end) <= length && usize::from(row.handler) < length;
            well_formed!(is_inside, "Illegal exception handler at {} for {}..{}", row.handler, row.start, row.end);
            if row.catch_type != 0 {
                self.pool.class_name(row.catch_type)?;
            }
        }
        let (mut variables, mut typed) = (Vec::new(), Vec::new());
        self.check_attributes(code.attributes, CODE, |contents, reader| match contents {
            Contents::LocalVariables => self.read_variables(reader, code, true, &mut variables),
            Contents::LocalVariableTypes => self.read_variables(reader, code, false, &mut typed),
            _ => reader.table()?.try_for_each(|[start, line]| {
                well_formed!(usize::from(start) < length, "Line {line} starts at {start}, outside the code");
                Ok(())
            }),
        })?;
        self.check_variables_match(&variables, &typed)
    }

    fn read_variables(
        &self,
        reader: &mut Reader<'_>,
        code: &Code<'_>,
        is_erased: bool,
        out: &mut Vec<Variable>,
    ) -> Result {
        for [start, length, name_index, descriptor, slot] in reader.table()? {
            let (name, descriptor) = (self.pool.utf8(name_index)?, self.pool.utf8(descriptor)?);
            let is_inside = usize::from(start) + usize::from(length.max(1)) <= code.bytecode.len();
            well_formed!(is_inside, "The scope of the variable {name} is outside the code");
            self.check_field_name(name)?;
            if is_erased {
                self.check_field_descriptor(descriptor)?;
            }
            let slots = if is_erased { Kind::of(descriptor).slots() } else { 1 };
            let is_inside = slot.checked_add(slots).is_some_and(|end| end <= code.max_locals);
            well_formed!(is_inside, "The variable {name} has the illegal slot {slot}");
            out.push([start, length, name_index, slot]);
        }
        Ok(())
    }

    /// Checks that no variable is listed twice, and that each generic type belongs to one.
    fn check_variables_match(&self, variables: &[Variable], typed: &[Variable]) -> Result {
        if self.version < JAVA_5 || variables.is_empty() {
            return Ok(());
        }
        if let Some(&[_, _, name, _]) = first_duplicate(variables.iter()) {
            reject!(FORMAT_ERROR, "Duplicate LocalVariableTable entry for {}", self.pool.utf8(name)?);
        }
        if !typed.is_empty() {
            let mut untyped: FxHashSet<_> = variables.iter().collect();
            if let Some(&[_, _, name, _]) = typed.iter().find(|variable| !untyped.remove(variable)) {
                reject!(FORMAT_ERROR, "The generic type of {} matches no local variable", self.pool.utf8(name)?);
            }
        }
        Ok(())
    }
}
