//! The grammar of text, names and descriptors (JVMS 4.2, 4.3, 4.4.7).

use jaot_classfile::{MethodDescriptor, Mutf8, descriptor};

use super::{Format, Result};
use crate::rejection::well_formed;
use crate::version::{JAVA_1_4, JAVA_5};

const MOST_DIMENSIONS: usize = 255;

/// Whether `name` is made of Java identifiers, as versions before Java 5 require. Any character beyond ASCII passes.
fn is_identifier(name: &[u8], allows_slash: bool) -> bool {
    let is_part = |&byte: &u8| {
        byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..) || allows_slash && byte == b'/'
    };
    name.first().is_some_and(|first| !first.is_ascii_digit())
        && name.iter().all(is_part)
        && !name.windows(2).any(|pair| pair == b"//")
}

impl Format<'_> {
    pub(super) fn is_legal_text(&self, text: &[u8]) -> bool {
        // Without an early exit, this loop is vectorised.
        if text.iter().fold(true, |is_ascii, &byte| is_ascii & (byte as i8 > 0)) {
            return true;
        }
        let allows_overlong = self.version < JAVA_1_4;
        let mut rest = text;
        loop {
            rest = match rest {
                [] => return true,
                [1..0x80, rest @ ..] | [0xc0, 0x80, rest @ ..] | [0xc2..0xe0, 0x80..0xc0, rest @ ..] => rest,
                [0xe0, 0xa0..0xc0, 0x80..0xc0, rest @ ..] | [0xe1..0xf0, 0x80..0xc0, 0x80..0xc0, rest @ ..] => rest,
                [0xc0..0xc2, 0x80..0xc0, rest @ ..] | [0xe0, 0x80..0xa0, 0x80..0xc0, rest @ ..] if allows_overlong => {
                    rest
                }
                _ => return false,
            }
        }
    }

    fn is_binary_name(&self, name: &[u8]) -> bool {
        if self.version < JAVA_5 {
            return is_identifier(name, true);
        }
        let mut previous = b'/';
        for &byte in name {
            if matches!(byte, b'.' | b';' | b'[') || byte == b'/' && previous == b'/' {
                return false;
            }
            previous = byte;
        }
        previous != b'/'
    }

    fn is_unqualified_name(&self, name: &[u8]) -> bool {
        if self.version < JAVA_5 {
            return is_identifier(name, false);
        }
        !name.is_empty() && !name.iter().any(|byte| matches!(byte, b'.' | b';' | b'[' | b'/'))
    }

    /// Whether the dimensions and the class name of a descriptor with the right shape are legal.
    fn has_legal_parts(&self, descriptor: &[u8]) -> bool {
        let dimensions = descriptor.iter().take_while(|&&byte| byte == b'[').count();
        match &descriptor[dimensions..] {
            _ if dimensions > MOST_DIMENSIONS => false,
            [b'L', name @ .., b';'] => self.is_binary_name(name),
            _ => true,
        }
    }

    fn is_field_descriptor(&self, text: &[u8]) -> bool {
        descriptor::field_length(text) == Some(text.len()) && self.has_legal_parts(text)
    }

    pub(super) fn check_class_name(&self, name: &Mutf8) -> Result {
        let is_legal = if name.starts_with(b"[") { self.is_field_descriptor(name) } else { self.is_binary_name(name) };
        well_formed!(is_legal, "Illegal class name {name:?}");
        Ok(())
    }

    pub(super) fn check_field_name(&self, name: &Mutf8) -> Result {
        well_formed!(self.is_unqualified_name(name), "Illegal field name {name:?}");
        Ok(())
    }

    pub(super) fn check_method_name(&self, name: &Mutf8) -> Result {
        let is_plain = self.is_unqualified_name(name) && !name.iter().any(|byte| matches!(byte, b'<' | b'>'));
        let is_legal = name == "<init>" || name == "<clinit>" || is_plain;
        well_formed!(is_legal, "Illegal method name {name:?}");
        Ok(())
    }

    pub(super) fn check_field_descriptor(&self, text: &Mutf8) -> Result {
        well_formed!(self.is_field_descriptor(text), "Illegal field descriptor {text:?}");
        Ok(())
    }

    pub(super) fn check_method_descriptor(&self, text: &Mutf8) -> Result {
        let is_legal = |it: MethodDescriptor<'_>| it.parameters().chain([it.result]).all(|it| self.has_legal_parts(it));
        well_formed!(MethodDescriptor::parse(text).is_ok_and(is_legal), "Illegal method descriptor {text:?}");
        Ok(())
    }
}
