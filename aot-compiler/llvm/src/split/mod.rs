//! Splits the object file of a batch into one record for each function.

mod sites;
mod unwind;

use jaot_code::{MachineCode, Relocation, Target};
use jaot_ir::Lowered;
use object::read::elf::{ElfFile64, ElfSection64};
use object::{Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, SectionIndex};
use rustc_hash::FxHashMap;

use crate::{Error, Result, names, x86_64};

type File<'d> = ElfFile64<'d>;
type Section<'d, 'f> = ElfSection64<'d, 'f>;

impl From<object::Error> for Error {
    fn from(error: object::Error) -> Self {
        Self::Output(error.to_string())
    }
}

impl From<gimli::Error> for Error {
    fn from(error: gimli::Error) -> Self {
        Self::Output(error.to_string())
    }
}

fn unexpected(what: &str) -> Error {
    Error::Output(what.into())
}

pub fn split(object: &[u8], functions: &[&Lowered]) -> Result<Vec<MachineCode>> {
    let file = File::parse(object)?;
    let sections: FxHashMap<_, _> =
        file.sections().filter_map(|section| Some((section.name().ok()?, section))).collect();
    let read = |name: &str| sections.get(name).map(|section| Table::new(&file, section)).transpose();
    let mut stack_maps =
        read(".llvm_stackmaps")?.map(|table| sites::stack_maps(&table)).transpose()?.unwrap_or_default();
    let frames = unwind::frame_layouts(&read(".eh_frame")?.ok_or_else(|| unexpected("there is no .eh_frame"))?)?;

    let split_one = |(index, lowered): (usize, &&Lowered)| {
        let section = |prefix| sections.get(format!("{prefix}.{}", names::function(index)).as_str());
        let text = section(".text").ok_or_else(|| unexpected("a function has no section"))?;
        let mut code =
            Gatherer { file: &file, code: MachineCode::default(), pieces: FxHashMap::default() }.gather(text)?;
        let landing_pads = section(".gcc_except_table").map(|table| unwind::landing_pads(table.data()?));
        let landing_pads = landing_pads.transpose()?.unwrap_or_default();
        for record in stack_maps.remove(&text.index()).unwrap_or_default() {
            let layout = frames.get(&text.index()).and_then(|rows| rows.around(record.return_offset));
            let layout = layout.ok_or_else(|| unexpected("a call is made from a frame that cannot be described"))?;
            code.sites.push(record.site(lowered, layout, landing_pads.around(record.return_offset))?);
        }
        Ok(code)
    };
    functions.iter().enumerate().map(split_one).collect()
}

/// A section that describes functions, which its relocations name.
struct Table<'d> {
    bytes: &'d [u8],
    functions: FxHashMap<u64, SectionIndex>,
}

impl<'d> Table<'d> {
    fn new(file: &File<'d>, section: &Section<'d, '_>) -> Result<Self> {
        let functions = section.relocations().filter_map(|(offset, relocation)| {
            let RelocationTarget::Symbol(symbol) = relocation.target() else { return None };
            Some((offset, file.symbol_by_index(symbol).ok()?.section_index()?))
        });
        Ok(Self { bytes: section.data()?, functions: functions.collect() })
    }

    /// The section of the function whose address is at `offset`.
    fn function_at(&self, offset: usize) -> Result<SectionIndex> {
        self.functions.get(&(offset as u64)).copied().ok_or_else(|| unexpected("a table names no function"))
    }
}

/// Copies a function and then all data that it refers to.
struct Gatherer<'d, 'f> {
    file: &'f File<'d>,
    code: MachineCode,
    /// Where the piece that starts at an offset of a section went.
    pieces: FxHashMap<(SectionIndex, u64), i64>,
}

impl<'d> Gatherer<'d, '_> {
    fn gather(mut self, text: &Section<'d, '_>) -> Result<MachineCode> {
        self.code.instructions_size = text.size() as u32;
        self.place(text, 0)?;
        Ok(self.code)
    }

    /// Returns the number to add to an offset in the section to get the offset in the record.
    fn place(&mut self, section: &Section<'d, '_>, offset: u64) -> Result<i64> {
        // The whole batch shares the sections of constants of each size.
        let entry_size = section.name()?.strip_prefix(".rodata.cst").and_then(|size| size.parse::<u64>().ok());
        let (start, size, alignment) = match entry_size {
            Some(size) => (offset / size * size, size, size),
            None => (0, section.size(), section.align().max(1)),
        };
        if let Some(&shift) = self.pieces.get(&(section.index(), start)) {
            return Ok(shift);
        }
        let bytes = section.data_range(start, size)?.ok_or_else(|| unexpected("a constant is outside its section"))?;
        let base = self.code.bytes.len().next_multiple_of(alignment as usize);
        self.code.bytes.resize(base, 0);
        self.code.bytes.extend(bytes);
        self.code.alignment = self.code.alignment.max(alignment as u32);
        let shift = base as i64 - start as i64;
        self.pieces.insert((section.index(), start), shift);

        for (offset, relocation) in section.relocations() {
            let (RelocationFlags::Elf { r_type }, RelocationTarget::Symbol(symbol)) =
                (relocation.flags(), relocation.target())
            else {
                return Err(unexpected("a relocation has no symbol"));
            };
            let kind =
                x86_64::relocation_kind(r_type).ok_or_else(|| Error::Output(format!("relocation {r_type:?}")))?;
            let symbol = self.file.symbol_by_index(symbol)?;
            let (target, addend) = match symbol.section_index() {
                None => (names::target(symbol.name()?), relocation.addend()),
                Some(index) => {
                    let is_section = symbol.kind() == object::SymbolKind::Section;
                    let piece = if is_section { relocation.addend() as u64 } else { symbol.address() };
                    let shift = self.place(&self.file.section_by_index(index)?, piece)?;
                    (Target::Own, shift + symbol.address() as i64 + relocation.addend())
                }
            };
            self.code.relocations.push(Relocation { offset: (offset as i64 + shift) as u32, kind, target, addend });
        }
        Ok(shift)
    }
}
