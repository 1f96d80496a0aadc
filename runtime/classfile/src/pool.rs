//! The constant pool (JVMS 4.4), decoded on demand.

use crate::{FormatError, Mutf8, Reader, Result};

/// The kinds of method handle (JVMS 5.4.3.5).
pub mod reference_kind {
    pub const GET_FIELD: u8 = 1;
    pub const GET_STATIC: u8 = 2;
    pub const PUT_FIELD: u8 = 3;
    pub const PUT_STATIC: u8 = 4;
    pub const INVOKE_VIRTUAL: u8 = 5;
    pub const INVOKE_STATIC: u8 = 6;
    pub const INVOKE_SPECIAL: u8 = 7;
    pub const NEW_INVOKE_SPECIAL: u8 = 8;
    pub const INVOKE_INTERFACE: u8 = 9;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant<'a> {
    /// Index zero, the slot after a long or double, or an index beyond the pool.
    Unusable,
    Utf8(&'a Mutf8),
    Integer(i32),
    Float(f32),
    Long(i64),
    Double(f64),
    Class {
        name: u16,
    },
    String {
        text: u16,
    },
    Field {
        class: u16,
        name_and_type: u16,
    },
    Method {
        class: u16,
        name_and_type: u16,
    },
    InterfaceMethod {
        class: u16,
        name_and_type: u16,
    },
    NameAndType {
        name: u16,
        descriptor: u16,
    },
    MethodHandle {
        kind: u8,
        member: u16,
    },
    MethodType {
        descriptor: u16,
    },
    Dynamic {
        bootstrap: u16,
        name_and_type: u16,
    },
    InvokeDynamic {
        bootstrap: u16,
        name_and_type: u16,
    },
    Module {
        name: u16,
    },
    Package {
        name: u16,
    },
}

impl<'a> Constant<'a> {
    #[inline]
    fn read(reader: &mut Reader<'a>) -> Result<Self> {
        Ok(match reader.u8()? {
            1 => {
                let length = reader.u16()?;
                Self::Utf8(Mutf8::from_bytes(reader.bytes(length.into())?))
            }
            3 => Self::Integer(reader.u32()? as i32),
            4 => Self::Float(f32::from_bits(reader.u32()?)),
            5 => Self::Long(reader.u64()? as i64),
            6 => Self::Double(f64::from_bits(reader.u64()?)),
            7 => Self::Class { name: reader.u16()? },
            8 => Self::String { text: reader.u16()? },
            9 => Self::Field { class: reader.u16()?, name_and_type: reader.u16()? },
            10 => Self::Method { class: reader.u16()?, name_and_type: reader.u16()? },
            11 => Self::InterfaceMethod { class: reader.u16()?, name_and_type: reader.u16()? },
            12 => Self::NameAndType { name: reader.u16()?, descriptor: reader.u16()? },
            15 => Self::MethodHandle { kind: reader.u8()?, member: reader.u16()? },
            16 => Self::MethodType { descriptor: reader.u16()? },
            17 => Self::Dynamic { bootstrap: reader.u16()?, name_and_type: reader.u16()? },
            18 => Self::InvokeDynamic { bootstrap: reader.u16()?, name_and_type: reader.u16()? },
            19 => Self::Module { name: reader.u16()? },
            20 => Self::Package { name: reader.u16()? },
            tag => return Err(FormatError::ConstantTag(tag)),
        })
    }
}

/// A field or method reference with its names looked up.
#[derive(Clone, Copy, Debug)]
pub struct MemberRef<'a> {
    pub class_index: u16,
    pub class: &'a Mutf8,
    pub name: &'a Mutf8,
    pub descriptor: &'a Mutf8,
    /// Whether the constant is an `InterfaceMethodref`.
    pub is_interface: bool,
}

/// A view of a class file's constants. The offsets may live shorter than the bytes.
#[derive(Clone, Copy)]
pub struct ConstantPool<'a, 'o> {
    bytes: &'a [u8],
    offsets: &'o [u32],
}

impl<'a, 'o> ConstantPool<'a, 'o> {
    /// `offsets` are those of [`crate::ClassFile::constant_offsets`] for the same `bytes`.
    pub const fn new(bytes: &'a [u8], offsets: &'o [u32]) -> Self {
        Self { bytes, offsets }
    }

    /// Reads past the pool and returns each constant's offset in the class file, or zero for an unusable index.
    pub(crate) fn scan(file_length: usize, reader: &mut Reader<'_>) -> Result<Vec<u32>> {
        let mut offsets = vec![0; reader.u16()?.into()];
        let mut index = 1;
        while index < offsets.len() {
            offsets[index] = (file_length - reader.rest().len()) as u32;
            index += if let Constant::Long(_) | Constant::Double(_) = Constant::read(reader)? { 2 } else { 1 };
        }
        if index != offsets.len() {
            return Err(FormatError::Constant { index: offsets.len() as u16, expected: "the end of the pool" });
        }
        Ok(offsets)
    }

    /// One more than the last index.
    pub fn count(&self) -> u16 {
        self.offsets.len() as u16
    }

    #[inline]
    pub fn get(&self, index: u16) -> Constant<'a> {
        let offset = self.offsets.get(usize::from(index)).filter(|&&offset| offset != 0);
        let bytes = offset.and_then(|&offset| self.bytes.get(offset as usize..));
        bytes.and_then(|bytes| Constant::read(&mut Reader::new(bytes)).ok()).unwrap_or(Constant::Unusable)
    }

    #[inline]
    pub fn utf8(&self, index: u16) -> Result<&'a Mutf8> {
        match self.get(index) {
            Constant::Utf8(text) => Ok(text),
            _ => Err(FormatError::Constant { index, expected: "Utf8" }),
        }
    }

    pub fn class_name(&self, index: u16) -> Result<&'a Mutf8> {
        match self.get(index) {
            Constant::Class { name } => self.utf8(name),
            _ => Err(FormatError::Constant { index, expected: "Class" }),
        }
    }

    /// The name and descriptor of a `NameAndType`, or of the dynamic constant or call site that refers to one.
    pub fn name_and_type(&self, index: u16) -> Result<(&'a Mutf8, &'a Mutf8)> {
        let constant = match self.get(index) {
            Constant::Dynamic { name_and_type, .. } | Constant::InvokeDynamic { name_and_type, .. } => {
                self.get(name_and_type)
            }
            constant => constant,
        };
        match constant {
            Constant::NameAndType { name, descriptor } => Ok((self.utf8(name)?, self.utf8(descriptor)?)),
            _ => Err(FormatError::Constant { index, expected: "NameAndType" }),
        }
    }

    pub fn member(&self, index: u16) -> Result<MemberRef<'a>> {
        let constant = self.get(index);
        let (Constant::Field { class, name_and_type }
        | Constant::Method { class, name_and_type }
        | Constant::InterfaceMethod { class, name_and_type }) = constant
        else {
            return Err(FormatError::Constant { index, expected: "a field or method reference" });
        };
        let (name, descriptor) = self.name_and_type(name_and_type)?;
        let is_interface = matches!(constant, Constant::InterfaceMethod { .. });
        Ok(MemberRef { class_index: class, class: self.class_name(class)?, name, descriptor, is_interface })
    }
}
