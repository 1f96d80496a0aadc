//! The types that pool entries stand for, worked out once for each class.

use std::ops::Range;

use jaot_classfile::{Constant, ConstantPool, MethodDescriptor, Mutf8};

use super::types::{Names, Reference, Type};
use crate::Rejection;
use crate::rejection::reject;

type Result<T> = std::result::Result<T, Rejection>;

/// A field, method or call site.
#[derive(Clone)]
pub struct Symbol<'c> {
    /// `Object` for a call site.
    pub owner: Reference,
    pub name: &'c Mutf8,
    pub descriptor: &'c Mutf8,
    /// Positions in [`Constants::parameters`].
    pub parameters: Range<usize>,
    /// The field's type or the result's, which is `Type::Top` for `void`.
    pub value: Type,
}

#[derive(Clone, Copy)]
enum Entry {
    Unknown,
    Class(Reference),
    Symbol(u16),
}

pub struct Constants<'c> {
    pool: ConstantPool<'c, 'c>,
    entries: Vec<Entry>,
    symbols: Vec<Symbol<'c>>,
    pub parameters: Vec<Type>,
}

impl<'c> Constants<'c> {
    pub fn new(pool: ConstantPool<'c, 'c>) -> Self {
        let count = usize::from(pool.count());
        let (symbols, parameters) = (Vec::with_capacity(count / 4), Vec::with_capacity(count / 4));
        Self { pool, entries: vec![Entry::Unknown; count], symbols, parameters }
    }

    pub fn class(&mut self, names: &mut Names<'c>, index: u16) -> Result<Reference> {
        if let Some(&Entry::Class(class)) = self.entries.get(usize::from(index)) {
            return Ok(class);
        }
        let Ok(name) = self.pool.class_name(index) else { reject!(VERIFY_ERROR, "Constant {index} is not a class") };
        let class = names.class(name)?;
        self.entries[usize::from(index)] = Entry::Class(class);
        Ok(class)
    }

    pub fn symbol(&mut self, names: &mut Names<'c>, index: u16) -> Result<Symbol<'c>> {
        if let Some(&Entry::Symbol(position)) = self.entries.get(usize::from(index)) {
            return Ok(self.symbols[usize::from(position)].clone());
        }
        let (owner, (name, descriptor)) = if let Constant::InvokeDynamic { .. } = self.pool.get(index) {
            (Reference::OBJECT, self.pool.name_and_type(index)?)
        } else {
            let member = self.pool.member(index)?;
            (self.class(names, member.class_index)?, (member.name, member.descriptor))
        };
        let (start, mut value) = (self.parameters.len(), descriptor);
        if descriptor.starts_with(b"(") {
            let method = MethodDescriptor::parse(descriptor)?;
            for (position, parameter) in method.parameters().enumerate() {
                if position == usize::from(u8::MAX) {
                    reject!(VERIFY_ERROR, "The method {name} has more than 255 parameters");
                }
                self.parameters.push(names.of_descriptor(parameter)?);
            }
            value = method.result;
        }
        let parameters = start..self.parameters.len();
        let symbol = Symbol { owner, name, descriptor, parameters, value: names.of_descriptor(value)? };
        self.entries[usize::from(index)] = Entry::Symbol(self.symbols.len() as u16);
        self.symbols.push(symbol.clone());
        Ok(symbol)
    }

    /// The type of the value that `ldc` or `ldc2_w` pushes.
    pub fn loadable(&self, names: &mut Names<'c>, index: u16) -> Result<Type> {
        Ok(match self.pool.get(index) {
            Constant::Integer(_) => Type::Int,
            Constant::Float(_) => Type::Float,
            Constant::Long(_) => Type::Long,
            Constant::Double(_) => Type::Double,
            Constant::String { .. } => Type::Reference(Reference::STRING),
            Constant::Class { .. } => Type::Reference(Reference::CLASS),
            Constant::MethodHandle { .. } => Type::Reference(Reference::METHOD_HANDLE),
            Constant::MethodType { .. } => Type::Reference(Reference::METHOD_TYPE),
            Constant::Dynamic { .. } => names.of_descriptor(self.pool.name_and_type(index)?.1)?,
            _ => reject!(VERIFY_ERROR, "Constant {index} is not loadable"),
        })
    }
}
