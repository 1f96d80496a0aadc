//! What an executable says about itself, in a section that is not loaded.

use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection, ObjectSymbol};
use serde::{Deserialize, Serialize};

use crate::PlacedCode;
use crate::elf::{PROVENANCE_SECTION, SECTIONS};

#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Provenance {
    pub jaot_version: String,
    pub jdk_version: String,
    pub main_class: String,
    pub vm_options: Vec<String>,
    /// For each method of the code area, in order.
    pub reasons: Vec<Reason>,
}

/// Why a method was compiled.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reason {
    EntryPoint,
    Reflection,
    /// It overrides a method of `java.base`.
    Callback,
    Call(Caller),
    VirtualCall(Caller),
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Caller {
    /// An index among the methods of the code area.
    Compiled(u32),
    Interpreted(String),
}

/// What can be read back from an executable.
pub struct Executable {
    pub provenance: Provenance,
    pub methods: Vec<PlacedCode>,
    /// The sizes of the code area, the heap and the metadata.
    pub section_sizes: [u64; 3],
    /// Where the ELF contents end and the archive begins.
    pub elf_size: u64,
}

impl Executable {
    /// `None` unless this version of jaot linked it and it still has its symbols.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let file = ElfFile64::<Endianness>::parse(bytes).ok()?;
        let provenance: Provenance =
            postcard::from_bytes(file.section_by_name(PROVENANCE_SECTION)?.data().ok()?).ok()?;
        let [code, heap, metadata] = SECTIONS.map(|(name, _)| file.section_by_name(name));
        let (code, heap, metadata) = (code?, heap?, metadata?);
        let symbols = file.symbols().filter(|symbol| symbol.section_index() == Some(code.index()));
        let placed = symbols.filter_map(|symbol| {
            Some(PlacedCode {
                name: symbol.name().ok()?.into(),
                address: symbol.address() as u32,
                size: symbol.size() as u32,
            })
        });
        let mut methods: Vec<_> = placed.collect();
        methods.sort_by_key(|method| method.address);
        // The jump into the VM comes before the methods, and the stubs after them.
        let methods: Vec<_> = methods.into_iter().skip(1).take(provenance.reasons.len()).collect();
        let (header, endian) = (file.elf_header(), file.endian());
        let section_headers = u64::from(header.e_shnum.get(endian)) * u64::from(header.e_shentsize.get(endian));
        (methods.len() == provenance.reasons.len()).then(|| Self {
            provenance,
            methods,
            section_sizes: [code, heap, metadata].map(|section| section.size()),
            elf_size: header.e_shoff.get(endian) + section_headers,
        })
    }
}
