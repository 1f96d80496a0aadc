//! Attributes (JVMS 4.7), decoded on demand.

use crate::reader::rows;
use crate::{ConstantPool, Instructions, Mutf8, Reader, Result};

#[derive(Clone, Copy)]
pub struct Attribute<'a> {
    pub name_index: u16,
    pub data: &'a [u8],
}

/// A list of attributes whose lengths have been checked.
#[derive(Clone, Copy, Default)]
pub struct Attributes<'a>(&'a [u8]);

#[derive(Clone, Debug)]
pub struct BootstrapMethod {
    /// The pool index of the method handle.
    pub handle: u16,
    pub arguments: Vec<u16>,
}

/// A row of `InnerClasses`. The fields other than `access` are pool indices, or zero.
#[derive(Clone, Copy, Debug)]
pub struct InnerClass {
    pub inner: u16,
    pub outer: u16,
    pub simple_name: u16,
    pub access: u16,
}

impl<'a> Attributes<'a> {
    pub fn read(reader: &mut Reader<'a>) -> Result<Self> {
        let count = reader.u16()?;
        let start = reader.rest();
        for _ in 0..count {
            read_attribute(reader)?;
        }
        Ok(Self(&start[..start.len() - reader.rest().len()]))
    }

    pub fn iter(self) -> impl Iterator<Item = Attribute<'a>> {
        let mut reader = Reader::new(self.0);
        std::iter::from_fn(move || read_attribute(&mut reader).ok())
    }

    pub fn named(self, pool: ConstantPool<'_, '_>, name: &str) -> impl Iterator<Item = &'a [u8]> {
        self.iter().filter(move |it| pool.utf8(it.name_index).is_ok_and(|found| found == name)).map(|it| it.data)
    }

    pub fn find(self, pool: ConstantPool<'_, '_>, name: &str) -> Option<&'a [u8]> {
        self.named(pool, name).next()
    }

    /// The pool index that an attribute such as `SourceFile`, `Signature` or `ConstantValue` consists of.
    pub fn index(self, pool: ConstantPool<'_, '_>, name: &str) -> Option<u16> {
        Reader::new(self.find(pool, name)?).u16().ok()
    }

    /// The pool indices that an attribute such as `Exceptions` or `NestMembers` lists.
    pub fn indices(self, pool: ConstantPool<'_, '_>, name: &str) -> Option<Vec<u16>> {
        Some(Reader::new(self.find(pool, name)?).table().ok()?.map(|[index]| index).collect())
    }

    pub fn code(self, pool: ConstantPool<'_, '_>) -> Result<Option<Code<'a>>> {
        self.find(pool, "Code").map(Code::parse).transpose()
    }

    pub fn inner_classes(self, pool: ConstantPool<'_, '_>) -> Vec<InnerClass> {
        let table = self.find(pool, "InnerClasses").and_then(|data| Reader::new(data).table().ok());
        let row = |[inner, outer, simple_name, access]: [u16; 4]| InnerClass { inner, outer, simple_name, access };
        table.into_iter().flatten().map(row).collect()
    }

    pub fn bootstrap_method(self, pool: ConstantPool<'_, '_>, index: u16) -> Option<BootstrapMethod> {
        let mut reader = Reader::new(self.find(pool, "BootstrapMethods")?);
        let count = reader.u16().ok()?;
        let mut methods = (0..count).map_while(|_| Some((reader.u16().ok()?, reader.table().ok()?)));
        let (handle, arguments) = methods.nth(index.into())?;
        Some(BootstrapMethod { handle, arguments: arguments.map(|[argument]| argument).collect() })
    }

    /// The type descriptors of the run-time visible annotations, up to the first malformed one.
    pub fn annotation_types<'p>(self, pool: ConstantPool<'p, '_>) -> Vec<&'p Mutf8> {
        let mut reader = Reader::new(self.find(pool, "RuntimeVisibleAnnotations").unwrap_or_default());
        let count = reader.u16().unwrap_or(0);
        (0..count).map_while(|_| pool.utf8(skip_annotation(&mut reader, 0)?).ok()).collect()
    }
}

fn read_attribute<'a>(reader: &mut Reader<'a>) -> Result<Attribute<'a>> {
    let (name_index, length) = (reader.u16()?, reader.u32()?);
    Ok(Attribute { name_index, data: reader.bytes(length as usize)? })
}

const DEEPEST_ANNOTATION: u32 = 64;

/// Reads past one annotation and returns the pool index of its type.
fn skip_annotation(reader: &mut Reader<'_>, depth: u32) -> Option<u16> {
    let type_index = reader.u16().ok()?;
    for _ in 0..reader.u16().ok()? {
        reader.u16().ok()?;
        skip_element(reader, depth)?;
    }
    Some(type_index)
}

fn skip_element(reader: &mut Reader<'_>, depth: u32) -> Option<()> {
    match reader.u8().ok().filter(|_| depth < DEEPEST_ANNOTATION)? {
        b'@' => skip_annotation(reader, depth + 1).map(drop),
        b'[' => (0..reader.u16().ok()?).try_for_each(|_| skip_element(reader, depth + 1)),
        b'e' => reader.u32().ok().map(drop),
        _ => reader.u16().ok().map(drop),
    }
}

#[derive(Clone, Copy, Debug)]
pub struct ExceptionHandler {
    pub start: u16,
    pub end: u16,
    pub handler: u16,
    /// The pool index of the class to catch, or zero for any.
    pub catch_type: u16,
}

impl ExceptionHandler {
    pub fn covers(&self, offset: u32) -> bool {
        (self.start.into()..self.end.into()).contains(&offset)
    }
}

/// A row of `LocalVariableTable`. `name` and `descriptor` are pool indices.
#[derive(Clone, Copy, Debug)]
pub struct LocalVariable {
    pub start: u16,
    pub length: u16,
    pub name: u16,
    pub descriptor: u16,
    pub slot: u16,
}

/// A method's `Code` attribute.
#[derive(Clone, Copy)]
pub struct Code<'a> {
    pub max_stack: u16,
    pub max_locals: u16,
    pub bytecode: &'a [u8],
    handlers: &'a [u8],
    pub attributes: Attributes<'a>,
}

impl<'a> Code<'a> {
    pub fn parse(data: &'a [u8]) -> Result<Self> {
        Self::read(&mut Reader::new(data))
    }

    pub fn read(reader: &mut Reader<'a>) -> Result<Self> {
        let (max_stack, max_locals, length) = (reader.u16()?, reader.u16()?, reader.u32()?);
        let bytecode = reader.bytes(length as usize)?;
        let handler_count = usize::from(reader.u16()?);
        let handlers = reader.bytes(8 * handler_count)?;
        Ok(Self { max_stack, max_locals, bytecode, handlers, attributes: Attributes::read(reader)? })
    }

    pub fn instructions(&self) -> Instructions<'a> {
        Instructions::new(self.bytecode)
    }

    pub fn handlers(&self) -> impl ExactSizeIterator<Item = ExceptionHandler> + Clone + use<'a> {
        rows(self.handlers).map(|[start, end, handler, catch_type]| ExceptionHandler {
            start,
            end,
            handler,
            catch_type,
        })
    }

    pub fn line_number(&self, pool: ConstantPool<'_, '_>, offset: u32) -> Option<u16> {
        let tables = self.attributes.named(pool, "LineNumberTable").filter_map(|data| Reader::new(data).table().ok());
        let mut best: Option<[u16; 2]> = None;
        for row @ [start, line] in tables.flatten() {
            if u32::from(start) == offset {
                return Some(line);
            } else if u32::from(start) < offset && best.is_none_or(|[best_start, _]| start >= best_start) {
                best = Some(row);
            }
        }
        best.map(|[_, line]| line)
    }

    pub fn local_variables(&self, pool: ConstantPool<'_, '_>) -> Vec<LocalVariable> {
        let tables = self.attributes.named(pool, "LocalVariableTable").filter_map(|it| Reader::new(it).table().ok());
        let row =
            |[start, length, name, descriptor, slot]: [u16; 5]| LocalVariable { start, length, name, descriptor, slot };
        tables.flatten().map(row).collect()
    }
}
