//! Reads `.llvm_stackmaps` (version 3), and joins its records with the IR's sites.

use gimli::{EndianSlice, LittleEndian, Reader};
use jaot_code::Site;
use jaot_frames::{FrameLayout, Location, Operand, Register, Scope, encode_values};
use jaot_ir::{Lowered, SiteId, Type};
use object::SectionIndex;
use rustc_hash::FxHashMap;

use super::{Table, unexpected};
use crate::translate::{BundleItem, bundle_items};
use crate::x86_64::DWARF_STACK_POINTER;
use crate::{Error, Result};

type Bytes<'d> = EndianSlice<'d, LittleEndian>;

const VERSION: u32 = 3;
/// A statepoint's locations begin with its calling convention, its flags and the number of bundle operands.
const STATEPOINT_PREFIX: usize = 3;

mod kind {
    pub const REGISTER: u8 = 1;
    pub const INDIRECT: u8 = 3;
    pub const CONSTANT: u8 = 4;
    pub const CONSTANT_INDEX: u8 = 5;
}

pub struct Record {
    pub return_offset: u32,
    locations: Vec<Location>,
}

pub fn stack_maps(table: &Table<'_>) -> Result<FxHashMap<SectionIndex, Vec<Record>>> {
    let start = Bytes::new(table.bytes, LittleEndian);
    let mut reader = start;
    if reader.read_u32()? != VERSION {
        return Err(unexpected("the stack map has an unknown version"));
    }
    let (function_count, constant_count, _records) = (reader.read_u32()?, reader.read_u32()?, reader.read_u32()?);
    let mut functions = Vec::new();
    for _ in 0..function_count {
        let function = table.function_at(reader.offset_from(start))?;
        let (_address, _frame_size, record_count) = (reader.read_u64()?, reader.read_u64()?, reader.read_u64()?);
        functions.push((function, record_count));
    }
    let constants = (0..constant_count).map(|_| reader.read_i64()).collect::<Result<Vec<_>, _>>()?;

    let align = |reader: &mut Bytes<'_>| reader.skip(reader.offset_from(start).wrapping_neg() % 8);
    let mut record = || -> Result<Record> {
        let (_id, return_offset, _flags) = (reader.read_u64()?, reader.read_u32()?, reader.read_u16()?);
        let locations = (0..reader.read_u16()?).map(|_| location(&mut reader, &constants)).collect::<Result<_>>()?;
        align(&mut reader)?;
        let (_padding, live_out_count) = (reader.read_u16()?, reader.read_u16()?);
        reader.skip(4 * usize::from(live_out_count))?;
        align(&mut reader)?;
        Ok(Record { return_offset, locations })
    };
    functions
        .into_iter()
        .map(|(function, count)| Ok((function, (0..count).map(|_| record()).collect::<Result<_>>()?)))
        .collect()
}

fn location(reader: &mut Bytes<'_>, constants: &[i64]) -> Result<Location> {
    let (kind, _reserved, _size) = (reader.read_u8()?, reader.read_u8()?, reader.read_u16()?);
    let (register, _reserved, offset) = (reader.read_u16()?, reader.read_u16()?, reader.read_i32()?);
    let location = match kind {
        kind::REGISTER if offset == 0 => Register::from_dwarf(register).map(Location::Register),
        kind::INDIRECT if register == DWARF_STACK_POINTER.0 => u32::try_from(offset).ok().map(Location::Stack),
        kind::CONSTANT => Some(Location::Constant(offset.into())),
        kind::CONSTANT_INDEX => constants.get(offset as usize).copied().map(Location::Constant),
        _ => None,
    };
    location.ok_or_else(|| Error::Output(format!("a value is at kind {kind}, register {register}, offset {offset}")))
}

impl Record {
    pub fn site(&self, lowered: &Lowered, layout: FrameLayout, handler_offset: Option<u32>) -> Result<Site> {
        let Some(&[Location::Constant(number), ref locations @ ..]) = self.locations.get(STATEPOINT_PREFIX..) else {
            return Err(unexpected("a call has lost its site's number"));
        };
        let id = SiteId(number as u32);
        if bundle_items(lowered, id).count() != locations.len() {
            return Err(unexpected("a call has lost some of its site's values"));
        }
        let scopes = &lowered.site(id).scopes;
        let (mut roots, mut state) = (Vec::new(), vec![Scope::default(); scopes.len()]);
        for ((item, value), &location) in bundle_items(lowered, id).zip(locations) {
            let operand =
                Operand { location, wide: !matches!(lowered.function[value].ty, Type::Bool | Type::I32 | Type::F32) };
            match item {
                BundleItem::Root => roots.push(location),
                BundleItem::Slot { scope, slot } => state[scope].slots.push((slot, operand)),
                BundleItem::Locked { scope } => state[scope].locked = Some(operand),
            }
        }
        if state.iter().all(|scope| *scope == Scope::default()) {
            state.clear();
        }
        Ok(Site {
            return_offset: self.return_offset,
            frame_size: layout.size,
            saved_registers: layout.saved,
            handler_offset,
            positions: scopes.iter().map(|scope| (scope.method.0, scope.bytecode_index)).collect(),
            values: encode_values(&roots, &state),
        })
    }
}
