//! Writes the code area and the image as one ELF object.

use std::io::Write;

use jaot_abi::address::{CODE, IMMORTAL, METADATA, PAGE_SIZE};
use object::write::{Object, Relocation, Symbol, SymbolSection};
use object::{BinaryFormat, Endianness, RelocationFlags, SectionKind, SymbolFlags, SymbolKind, SymbolScope};
use rustc_hash::FxHashMap;

use crate::{CodeArea, Provenance, x86_64};

/// The state of a booted VM.
#[derive(Clone, Copy)]
pub struct Image<'a> {
    /// The bytes at the start of [`IMMORTAL`].
    pub heap: &'a [u8],
    /// The bytes at the start of [`METADATA`].
    pub metadata: &'a [u8],
}

/// What a build adds to the runtime.
pub struct Contents<'a> {
    pub code: CodeArea,
    pub image: Image<'a>,
    pub provenance: Provenance,
}

pub const PROVENANCE_SECTION: &str = ".jaot.provenance";

/// The name and the address of each loaded section, in rising order.
pub const SECTIONS: [(&str, usize); 3] =
    [(".jaot.code", CODE.start), (".jaot.heap", IMMORTAL.start), (".jaot.metadata", METADATA.start)];

pub fn write_object(contents: &Contents<'_>, out: impl Write) -> Result<(), Box<dyn std::error::Error>> {
    let Contents { code, image, provenance } = contents;
    let mut object = Object::new(BinaryFormat::Elf, x86_64::ARCHITECTURE, Endianness::Little);
    let mut add_section = |index: usize, kind, bytes| {
        let section = object.add_section(Vec::new(), SECTIONS[index].0.into(), kind);
        object.set_section_data(section, bytes, PAGE_SIZE as u64);
        section
    };
    let text = add_section(0, SectionKind::Text, code.bytes());
    add_section(1, SectionKind::Data, image.heap);
    add_section(2, SectionKind::Data, image.metadata);
    let section = object.add_section(Vec::new(), PROVENANCE_SECTION.into(), SectionKind::Other);
    object.set_section_data(section, postcard::to_allocvec(provenance).expect("plain data"), 1);

    for placed in code.methods().iter().chain(code.stubs()) {
        object.add_symbol(Symbol {
            // Java names are only labels for profilers and debuggers: nothing refers to these symbols.
            name: placed.name.replace('\0', "\u{fffd}").into(),
            value: u64::from(placed.address) - CODE.start as u64,
            size: placed.size.into(),
            kind: SymbolKind::Text,
            scope: SymbolScope::Compilation,
            weak: false,
            section: SymbolSection::Section(text),
            flags: SymbolFlags::None,
        });
    }
    let mut undefined = FxHashMap::default();
    for external in code.externals() {
        let symbol = *undefined.entry(&external.name).or_insert_with(|| {
            object.add_symbol(Symbol {
                name: external.name.clone().into(),
                value: 0,
                size: 0,
                kind: SymbolKind::Text,
                scope: SymbolScope::Dynamic,
                weak: false,
                section: SymbolSection::Undefined,
                flags: SymbolFlags::None,
            })
        });
        let flags = RelocationFlags::Elf { r_type: x86_64::elf_relocation_type(external.kind) };
        object.add_relocation(
            text,
            Relocation { offset: external.offset as u64, symbol, addend: external.addend, flags },
        )?;
    }
    object.write_stream(out)
}
