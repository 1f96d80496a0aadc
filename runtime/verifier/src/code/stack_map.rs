//! Reads the `StackMapTable` attribute (JVMS 4.7.4).

use std::ops::Range;

use jaot_classfile::{FormatError, Reader};

use super::types::Type;
use super::{Result, Verifier};
use crate::rejection::{FORMAT_ERROR, require, well_formed};
use crate::{Failure, Hierarchy, Rejection};

const NEW: u8 = 187;

/// A frame that the class file declares. The ranges are in [`StackMap::types`].
#[derive(Clone)]
pub struct DeclaredFrame {
    pub offset: u32,
    pub locals: Range<usize>,
    pub stack: Range<usize>,
    pub must_construct: bool,
}

#[derive(Default)]
pub struct StackMap {
    /// In the order of their offsets.
    pub frames: Vec<DeclaredFrame>,
    pub types: Vec<Type>,
}

impl<H: Hierarchy> Verifier<'_, H> {
    /// Reads the frames, of which the first builds on the current one.
    pub(super) fn read_stack_map(&mut self, data: &[u8]) -> Result<H, StackMap> {
        let (reader, mut map) = (&mut Reader::new(data), StackMap::default());
        // HotSpot does not look past a count of zero.
        if let [] | [0, 0, ..] = data {
            return Ok(map);
        }
        map.types.reserve(self.frame.locals.len() + 2 * data.len());
        map.types.extend(&self.frame.locals);
        let (locals, must_construct) = (0..map.types.len(), self.frame.must_construct);
        let mut frame = DeclaredFrame { offset: u32::MAX, locals, stack: 0..0, must_construct };
        for _ in 0..self.read(reader.u16())? {
            let known_types = map.types.len();
            self.read_frame(reader, &mut map.types, &mut frame)?;
            self.keep(map.types.len() - known_types)?;
            for &new in &map.types[known_types..] {
                let Type::Uninitialized(offset) = new else { continue };
                let is_new = self.starts_instruction(offset) && self.bytecode[offset as usize] == NEW;
                well_formed!(is_new, "The stack map expects the instruction new at offset {offset}");
            }
            well_formed!(frame.locals.len() <= self.max_locals, "A stack map frame has too many local variables");
            well_formed!(frame.stack.len() <= self.max_stack, "A stack map frame has too many stack slots");
            require!(
                self.starts_instruction(frame.offset),
                "No instruction starts at the stack map offset {}",
                frame.offset
            );
            map.frames.push(frame.clone());
        }
        if reader.rest().is_empty() { Ok(map) } else { Err(self.unreadable("it is longer than its frames")) }
    }

    fn unreadable(&mut self, problem: &str) -> Failure<H::Error> {
        self.may_fall_back = false;
        Rejection::new(FORMAT_ERROR, format_args!("Malformed StackMapTable: {problem}")).into()
    }

    fn read<T>(&mut self, value: std::result::Result<T, FormatError>) -> Result<H, T> {
        value.map_err(|_| self.unreadable("it ends within a frame"))
    }

    /// Turns `frame` into the next one.
    fn read_frame(&mut self, reader: &mut Reader<'_>, types: &mut Vec<Type>, frame: &mut DeclaredFrame) -> Result<H> {
        let tag = self.read(reader.u8())?;
        let delta = match tag {
            0..128 => u16::from(tag % 64),
            128..247 => return Err(self.unreadable("a frame has a reserved type")),
            _ => self.read(reader.u16())?,
        };
        frame.offset = frame.offset.wrapping_add(u32::from(delta) + 1);
        frame.stack = 0..0;
        let known_types = types.len();
        match tag {
            64..128 | 247 => frame.stack = self.read_types(reader, 1, types)?,
            248..=250 => {
                for _ in tag..251 {
                    let slots = match types[frame.locals.clone()].last() {
                        Some(last) => 1 + usize::from(*last == Type::SecondHalf),
                        None => return Err(self.unreadable("a frame removes more local variables than there are")),
                    };
                    frame.locals.end -= slots;
                }
                frame.must_construct = types[frame.locals.clone()].contains(&Type::UninitializedThis);
                self.spend(frame.locals.len())?;
            }
            252..=254 => {
                types.extend_from_within(frame.locals.clone());
                frame.locals = known_types..self.read_types(reader, (tag - 251).into(), types)?.end;
            }
            255 => {
                for part in [&mut frame.locals, &mut frame.stack] {
                    let count = self.read(reader.u16())?;
                    *part = self.read_types(reader, count, types)?;
                }
                frame.must_construct = false;
            }
            _ => {}
        }
        frame.must_construct |= types[known_types..].contains(&Type::UninitializedThis);
        Ok(())
    }

    fn read_types(&mut self, reader: &mut Reader<'_>, count: u16, types: &mut Vec<Type>) -> Result<H, Range<usize>> {
        let start = types.len();
        for _ in 0..count {
            self.read_type(reader)?.append_to(types);
        }
        Ok(start..types.len())
    }

    fn read_type(&mut self, reader: &mut Reader<'_>) -> Result<H, Type> {
        use Type::*;
        Ok(match self.read(reader.u8())? {
            tag @ 0..7 => [Top, Int, Float, Double, Long, Null, UninitializedThis][usize::from(tag)],
            7 => {
                let index = self.read(reader.u16())?;
                Reference(self.class_constant(index).map_err(|_| self.unreadable("a type is not a class constant"))?)
            }
            8 => Uninitialized(self.read(reader.u16())?.into()),
            _ => return Err(self.unreadable("a type has an unknown tag")),
        })
    }
}
