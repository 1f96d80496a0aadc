//! Links hand-written code with a runtime in C, and runs it.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use jaot_abi::address::{IMMORTAL, METADATA};
use jaot_abi::call::{Entry, Helper, VM_ENTRY_ADDRESS};
use jaot_code::*;
use object::read::elf::{ElfFile64, ProgramHeader};
use object::{Endianness, elf};

/// Calls each method, and its VM entry returns `r10`.
const RUNTIME: &str = r#"
#include <stdio.h>
__asm__(".globl jaot_enter_vm; jaot_enter_vm: mov %r10, %rax; ret");
long leaf(void) { return 7; }
int main(void) {
    *(char *) HEAP = 'H';
    puts((char *) HEAP);
    for (unsigned *method = (unsigned *) METADATA; *method; method++)
        printf("%lx\n", ((long (*)(void)) (long) *method)());
}
"#;

fn jump_to(target: Target) -> MachineCode {
    let relocations = vec![Relocation { offset: 1, kind: RelocationKind::Relative32, target, addend: -4 }];
    MachineCode { bytes: vec![0xe9, 0, 0, 0, 0], instructions_size: 5, alignment: 16, relocations, sites: Vec::new() }
}

#[test]
fn an_executable_reaches_methods_stubs_helpers_and_the_runtime() {
    let (to_symbol, to_helper) = (jump_to(Target::Symbol(0)), jump_to(Target::Helper(Helper::Poll as u32)));
    let methods = [
        Method { name: "a/B.leaf()J", symbols: &[Symbol::External("leaf".into())], code: &to_symbol },
        Method { name: "direct", symbols: &[Symbol::Code("a/B.leaf()J".into())], code: &to_symbol },
        Method { name: "uncompiled", symbols: &[Symbol::Code("other".into())], code: &to_symbol },
        Method { name: "--helper\0", symbols: &[], code: &to_helper },
    ];
    let error = CodeArea::new(&methods, |_| None).err().unwrap();
    assert_eq!(error.to_string(), "the code of uncompiled names other, which does not exist");
    let other = METADATA.start as u32 + 64;
    let area = CodeArea::new(&methods, |name| (name == "other").then_some(other)).unwrap();
    let addresses = area.methods().iter().map(|method| method.address).chain([0]);
    let metadata: Vec<u8> = addresses.flat_map(u32::to_le_bytes).collect();

    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    fs::write(path("runtime.c"), RUNTIME).unwrap();
    let defines = [format!("-DHEAP={}", IMMORTAL.start), format!("-DMETADATA={}", METADATA.start)];
    assert!(
        Command::new("cc").current_dir(&folder).args(defines).args(["-c", "runtime.c"]).status().unwrap().success()
    );
    let image = Image { heap: b"heap\0", metadata: &metadata };
    let reasons = vec![Reason::Call(Caller::Compiled(1)), Reason::EntryPoint, Reason::Reflection, Reason::Callback];
    let contents = Contents { code: area, image, provenance: Provenance { reasons, ..Provenance::default() } };
    let mut linked = Linker::find().unwrap().link(&contents, &path("runtime.o")).unwrap();
    io::copy(&mut linked, &mut File::create(path("program")).unwrap()).unwrap();
    fs::set_permissions(path("program"), Permissions::from_mode(0o755)).unwrap();

    let output = String::from_utf8(Command::new(path("program")).output().unwrap().stdout).unwrap();
    assert_eq!(output, format!("Heap\n7\n7\n{:x}\n{:x}\n", Entry::new(other, VM_ENTRY_ADDRESS).0, Helper::Poll as u32));

    let bytes = fs::read(path("program")).unwrap();
    assert!(bytes.len() < 1 << 20, "the gaps between the sections take no room");
    let file = ElfFile64::<Endianness>::parse(&*bytes).unwrap();
    let executable = Executable::parse(&bytes).unwrap();
    assert_eq!((executable.provenance, executable.elf_size), (contents.provenance, bytes.len() as u64));
    assert_eq!(
        (&*executable.methods[0].name, executable.methods[0].address),
        ("a/B.leaf()J", contents.code.methods()[0].address)
    );
    for segment in file.elf_program_headers() {
        assert!(!segment.p_flags(file.endian()).contains(elf::PF_W | elf::PF_X));
    }
}
