//! The top-level structure of a class file (JVMS 4.1).

use crate::{Attributes, ConstantPool, FormatError, Mutf8, Reader, Result};

pub const OLDEST_VERSION: u16 = 45;
pub const NEWEST_VERSION: u16 = 69;

/// A field or method.
#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub access: u16,
    pub name: &'a Mutf8,
    pub descriptor: &'a Mutf8,
    pub attributes: Attributes<'a>,
}

pub struct ClassFile<'a> {
    pub bytes: &'a [u8],
    pub minor_version: u16,
    pub major_version: u16,
    pub constant_offsets: Vec<u32>,
    pub access: u16,
    /// The pool index of this class.
    pub this_class: u16,
    pub name: &'a Mutf8,
    pub super_name: Option<&'a Mutf8>,
    pub interfaces: Vec<&'a Mutf8>,
    pub fields: Vec<Member<'a>>,
    pub methods: Vec<Member<'a>>,
    pub attributes: Attributes<'a>,
}

impl<'a> ClassFile<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let reader = &mut Reader::new(bytes);
        let magic = reader.u32()?;
        if magic != 0xCAFE_BABE {
            return Err(FormatError::Magic(magic));
        }
        let (minor, major) = (reader.u16()?, reader.u16()?);
        // From version 56 on, the only other minor version marks preview features.
        if !(OLDEST_VERSION..=NEWEST_VERSION).contains(&major) || major >= 56 && minor != 0 && minor != u16::MAX {
            return Err(FormatError::Version { major, minor });
        }
        let constant_offsets = ConstantPool::scan(bytes.len(), reader)?;
        let pool = ConstantPool::new(bytes, &constant_offsets);
        let (access, this_class, super_class) = (reader.u16()?, reader.u16()?, reader.u16()?);
        let name = pool.class_name(this_class)?;
        let super_name = (super_class != 0).then(|| pool.class_name(super_class)).transpose()?;
        let interfaces = reader.table()?.map(|[index]| pool.class_name(index)).collect::<Result<_>>()?;
        let fields = read_members(reader, pool)?;
        let methods = read_members(reader, pool)?;
        let attributes = Attributes::read(reader)?;
        if !reader.rest().is_empty() {
            return Err(FormatError::TrailingBytes);
        }
        Ok(Self {
            bytes,
            minor_version: minor,
            major_version: major,
            constant_offsets,
            access,
            this_class,
            name,
            super_name,
            interfaces,
            fields,
            methods,
            attributes,
        })
    }

    pub fn pool(&self) -> ConstantPool<'a, '_> {
        ConstantPool::new(self.bytes, &self.constant_offsets)
    }
}

fn read_members<'a>(reader: &mut Reader<'a>, pool: ConstantPool<'a, '_>) -> Result<Vec<Member<'a>>> {
    (0..reader.u16()?)
        .map(|_| {
            Ok(Member {
                access: reader.u16()?,
                name: pool.utf8(reader.u16()?)?,
                descriptor: pool.utf8(reader.u16()?)?,
                attributes: Attributes::read(reader)?,
            })
        })
        .collect()
}
