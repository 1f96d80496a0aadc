//! Places methods in the code area, resolves their symbols and builds the frame table.

use jaot_abi::address::CODE;
use jaot_abi::call::{Entry, Helper, VM_ENTRY_ADDRESS, VM_ENTRY_SYMBOL};
use jaot_frames::{FrameLayout, Position, SiteDescription, TableWriter};
use rustc_hash::FxHashMap;

use crate::{MachineCode, RelocationKind, Symbol, Target, x86_64};

#[derive(Clone, Copy)]
pub struct Method<'a> {
    pub name: &'a str,
    pub symbols: &'a [Symbol],
    pub code: &'a MachineCode,
}

#[derive(Debug, thiserror::Error)]
pub enum LayoutError {
    #[error("the code of {method} names {symbol}, which does not exist")]
    Unresolved { method: String, symbol: String },
    #[error("an address in the code of {0} does not fit its instruction")]
    Overflow(String),
    #[error("the program needs more than {} MiB of machine code", CODE.len() >> 20)]
    TooLarge,
}

/// A method or a stub.
pub struct PlacedCode {
    pub name: String,
    pub address: u32,
    pub size: u32,
}

/// A place that the linker fills with the address of a C function.
pub struct ExternalReference {
    pub offset: usize,
    pub kind: RelocationKind,
    pub name: String,
    pub addend: i64,
}

/// What an executable has at [`CODE`]: the jump into the VM, the methods, the stubs and the frame table.
#[derive(Default)]
pub struct CodeArea {
    bytes: Vec<u8>,
    methods: Vec<PlacedCode>,
    stubs: Vec<PlacedCode>,
    frame_table: u32,
    externals: Vec<ExternalReference>,
}

impl CodeArea {
    /// Places the methods in their order. `resolve` gives the address of a data symbol, and is asked once for each.
    pub fn new(methods: &[Method<'_>], resolve: impl FnMut(&str) -> Option<u32>) -> Result<Self, LayoutError> {
        let mut area = Self::default();
        area.add_stub("vm entry".into(), &[]);
        for method in methods {
            let address = area.append(&method.code.bytes, method.code.alignment as usize);
            area.methods.push(PlacedCode { name: method.name.into(), address, size: method.code.instructions_size });
        }
        let helpers = Helper::ALL
            .iter()
            .map(|&helper| area.add_stub(format!("helper {helper:?}"), &x86_64::load_helper_number(helper as u32)))
            .collect();
        let code = methods.iter().zip(&area.methods).map(|(method, placed)| (method.name, placed.address)).collect();

        let frames = TableWriter::new(CODE.start as u32);
        let mut patcher = Patcher { area, frames, helpers, code, data: FxHashMap::default(), resolve };
        for (index, method) in methods.iter().enumerate() {
            let start = patcher.area.methods[index].address;
            patcher.relocate(method, start)?;
            patcher.describe_sites(method, start)?;
        }
        let Patcher { mut area, frames, .. } = patcher;
        area.frame_table = area.append(&frames.finish(), align_of::<u32>());
        if area.bytes.len() > CODE.len() { Err(LayoutError::TooLarge) } else { Ok(area) }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The methods, in the order in which they were given.
    pub fn methods(&self) -> &[PlacedCode] {
        &self.methods
    }

    pub fn stubs(&self) -> &[PlacedCode] {
        &self.stubs
    }

    pub fn externals(&self) -> &[ExternalReference] {
        &self.externals
    }

    /// The address for [`jaot_frames::FrameTable::at`].
    pub fn frame_table(&self) -> u32 {
        self.frame_table
    }

    fn append(&mut self, bytes: &[u8], alignment: usize) -> u32 {
        let offset = self.bytes.len().next_multiple_of(alignment);
        self.bytes.resize(offset, x86_64::TRAP);
        self.bytes.extend(bytes);
        (CODE.start + offset) as u32
    }

    /// Adds `instruction` and then a jump into the VM.
    fn add_stub(&mut self, name: String, instruction: &[u8]) -> u32 {
        let address = self.append(instruction, x86_64::STUB_ALIGNMENT);
        self.externals.push(ExternalReference {
            offset: self.bytes.len() + x86_64::JUMP_DISPLACEMENT_OFFSET,
            kind: RelocationKind::Relative32,
            name: VM_ENTRY_SYMBOL.into(),
            addend: x86_64::JUMP_ADDEND,
        });
        self.bytes.extend(x86_64::JUMP);
        self.stubs.push(PlacedCode { name, address, size: (instruction.len() + x86_64::JUMP.len()) as u32 });
        address
    }
}

struct Patcher<'a, R> {
    area: CodeArea,
    frames: TableWriter,
    helpers: Vec<u32>,
    code: FxHashMap<&'a str, u32>,
    data: FxHashMap<&'a str, u32>,
    resolve: R,
}

impl<'a, R: FnMut(&str) -> Option<u32>> Patcher<'a, R> {
    fn relocate(&mut self, method: &Method<'a>, start: u32) -> Result<(), LayoutError> {
        for relocation in &method.code.relocations {
            let (place, kind, addend) = (start + relocation.offset, relocation.kind, relocation.addend);
            let offset = place as usize - CODE.start;
            let mut external = |name: &String| {
                self.area.externals.push(ExternalReference { offset, kind, name: name.clone(), addend });
            };
            let target = match &relocation.target {
                Target::Own => start,
                Target::Helper(number) => self.helpers[*number as usize],
                Target::Library(name) => {
                    external(name);
                    continue;
                }
                Target::Symbol(index) => match &method.symbols[*index as usize] {
                    Symbol::Data(name) => self.data_address(name, method)?,
                    Symbol::Code(name) => self.code_address(name, method)?,
                    Symbol::External(name) => {
                        external(name);
                        continue;
                    }
                },
            };
            let value = i64::from(target) + addend;
            let narrow = |value: i64| i32::try_from(value).map_err(|_| LayoutError::Overflow(method.name.into()));
            let mut write = |bytes: &[u8]| self.area.bytes[offset..][..bytes.len()].copy_from_slice(bytes);
            match kind {
                RelocationKind::Absolute32 => write(&narrow(value)?.to_le_bytes()),
                RelocationKind::Absolute64 => write(&value.to_le_bytes()),
                RelocationKind::Relative32 => write(&narrow(value - i64::from(place))?.to_le_bytes()),
            }
        }
        Ok(())
    }

    fn describe_sites(&mut self, method: &Method<'a>, start: u32) -> Result<(), LayoutError> {
        let mut addresses = vec![0; method.symbols.len()];
        let mut positions = Vec::new();
        for site in &method.code.sites {
            positions.clear();
            for &(symbol, offset) in &site.positions {
                let address = &mut addresses[symbol as usize];
                if *address == 0 {
                    *address = self.data_address(method.symbols[symbol as usize].name(), method)?;
                }
                positions.push(Position { method: *address, offset });
            }
            self.frames.add(&SiteDescription {
                return_address: start + site.return_offset,
                layout: FrameLayout { size: site.frame_size, saved: site.saved_registers },
                handler: site.handler_offset.map(|offset| start + offset),
                positions: &positions,
                values: &site.values,
            });
        }
        Ok(())
    }

    fn data_address(&mut self, name: &'a str, user: &Method<'_>) -> Result<u32, LayoutError> {
        if let Some(&address) = self.data.get(name) {
            return Ok(address);
        }
        let unresolved = || LayoutError::Unresolved { method: user.name.into(), symbol: name.into() };
        let address = (self.resolve)(name).ok_or_else(unresolved)?;
        self.data.insert(name, address);
        Ok(address)
    }

    /// The method's code, or else a stub that has the VM run it.
    fn code_address(&mut self, name: &'a str, user: &Method<'_>) -> Result<u32, LayoutError> {
        if let Some(&address) = self.code.get(name) {
            return Ok(address);
        }
        let entry = Entry::new(self.data_address(name, user)?, VM_ENTRY_ADDRESS);
        let address = self.area.add_stub(format!("stub {name}"), &x86_64::load_entry(entry));
        self.code.insert(name, address);
        Ok(address)
    }
}
