//! Reads frame layouts from `.eh_frame`, and landing pads from `.gcc_except_table`.

use std::ops::Range;

use gimli::{
    BaseAddresses, CfaRule, CieOrFde, EhFrame, EndianSlice, LittleEndian, Reader, RegisterRule, UnwindContext,
    UnwindSection, UnwindTableRow,
};
use jaot_frames::{FrameLayout, Register};
use object::SectionIndex;
use rustc_hash::FxHashMap;

use super::{Table, unexpected};
use crate::Result;
use crate::x86_64::{DWARF_STACK_POINTER, WORD_SIZE};

/// The offset of a function's address in its frame description: after the length and the pointer to the CIE.
const FDE_ADDRESS_OFFSET: usize = 8;

/// Facts about ranges of a function's code, in rising order.
#[derive(Default)]
pub struct Ranges<T>(Vec<(Range<u64>, T)>);

impl<T: Copy> Ranges<T> {
    /// The fact for the call that returns to this offset.
    pub fn around(&self, return_offset: u32) -> Option<T> {
        let last_byte = u64::from(return_offset) - 1;
        let (range, fact) = self.0.get(self.0.partition_point(|(range, _)| range.end <= last_byte))?;
        range.contains(&last_byte).then_some(*fact)
    }
}

pub fn frame_layouts(table: &Table<'_>) -> Result<FxHashMap<SectionIndex, Ranges<FrameLayout>>> {
    let section = EhFrame::new(table.bytes, LittleEndian);
    let bases = BaseAddresses::default().set_eh_frame(0);
    let mut context = UnwindContext::new();
    let mut layouts = FxHashMap::default();
    let mut entries = section.entries(&bases);
    while let Some(entry) = entries.next()? {
        let CieOrFde::Fde(partial) = entry else { continue };
        let description = partial.parse(EhFrame::cie_from_offset)?;
        let start = description.initial_address();
        let mut ranges = Vec::new();
        let mut rows = description.rows(&section, &bases, &mut context)?;
        while let Some(row) = rows.next_row()? {
            ranges.extend(layout(row).map(|layout| (row.start_address() - start..row.end_address() - start, layout)));
        }
        layouts.insert(table.function_at(description.offset() + FDE_ADDRESS_OFFSET)?, Ranges(ranges));
    }
    Ok(layouts)
}

/// `None` unless the frame has the one shape that the frame table knows.
fn layout(row: &UnwindTableRow<usize>) -> Option<FrameLayout> {
    let &CfaRule::RegisterAndOffset { register: DWARF_STACK_POINTER, offset: size } = row.cfa() else { return None };
    let mut saved: Vec<_> =
        row.registers().filter_map(|(register, rule)| Some((Register::from_dwarf(register.0)?, rule))).collect();
    saved.sort_by_key(|&(register, _)| register);
    let in_order = saved.iter().zip(2..).all(|(&(_, rule), slot)| *rule == RegisterRule::Offset(-WORD_SIZE * slot));
    in_order.then(|| FrameLayout { size: size as u32, saved: saved.iter().map(|(register, _)| register.bit()).sum() })
}

pub fn landing_pads(table: &[u8]) -> Result<Ranges<u32>> {
    let mut reader = EndianSlice::new(table, LittleEndian);
    // Pads count from the function's start, there are no types, and the call sites are variable-length numbers.
    let header = [gimli::DW_EH_PE_omit.0, gimli::DW_EH_PE_omit.0, gimli::DW_EH_PE_uleb128.0];
    if reader.split(header.len())?.slice() != header {
        return Err(unexpected("the table of landing pads has an unknown form"));
    }
    let size = reader.read_uleb128()?;
    let mut reader = reader.split(size as usize)?;
    let mut ranges = Vec::new();
    while !reader.is_empty() {
        let (start, length, pad) = (reader.read_uleb128()?, reader.read_uleb128()?, reader.read_uleb128()?);
        reader.skip_leb128()?;
        if pad != 0 {
            ranges.push((start..start + length, pad as u32));
        }
    }
    Ok(Ranges(ranges))
}
