//! Says what an executable was built from, where its bytes go, and why a method is compiled.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};
use jaot::{count, megabytes};
use jaot_code::{Caller, Executable, Reason};
use jaot_sources::{EmbeddedSources, Sources};

pub fn print(path: &Path, bytes: &[u8], method: Option<&str>) -> Result<()> {
    let executable = Executable::parse(bytes);
    let executable =
        executable.with_context(|| format!("{} was not built by this jaot, or is stripped", path.display()))?;
    let out = &mut BufWriter::new(io::stdout().lock());
    match method {
        Some(text) => print_methods(out, &executable, text)?,
        None => print_summary(out, &executable, &EmbeddedSources::open(path)?, bytes.len() as u64)?,
    }
    Ok(out.flush()?)
}

fn print_summary(out: &mut impl Write, executable: &Executable, sources: &impl Sources, size: u64) -> io::Result<()> {
    let provenance = &executable.provenance;
    let facts = [
        ("Main class", provenance.main_class.clone()),
        ("Class path", sources.class_path_entry_names()?.join(":")),
        ("VM options", provenance.vm_options.join(" ")),
        ("Built with", format!("jaot {} and JDK {}", provenance.jaot_version, provenance.jdk_version)),
        ("JDK modules", sources.module_names()?.join(" ")),
        ("Compiled", count(executable.methods.len(), "method")),
    ];
    for (label, fact) in facts.iter().filter(|(_, fact)| !fact.is_empty()) {
        writeln!(out, "{label:<13}{fact}")?;
    }
    let [code, heap, metadata] = executable.section_sizes;
    let parts = [
        ("compiled code and its frame table", code),
        ("objects of the booted JDK", heap),
        ("loaded classes", metadata),
        ("runtime and symbols", executable.elf_size.saturating_sub(code + heap + metadata)),
        ("JDK modules and class path, compressed", size.saturating_sub(executable.elf_size)),
        ("in all", size),
    ];
    writeln!(out)?;
    parts.into_iter().try_for_each(|(label, bytes)| writeln!(out, "{:>10}  {label}", megabytes(bytes)))
}

/// `text` may be as in a symbol (`java/lang/String .hashCode`) or as in Java (`java.lang.String.hashCode`).
fn print_methods(out: &mut impl Write, executable: &Executable, text: &str) -> io::Result<()> {
    let matches = |name: &str| name.contains(text) || name.replace(" .", ".").replace('/', ".").contains(text);
    let Executable { methods, provenance, .. } = executable;
    let mut found = methods.iter().zip(&provenance.reasons).filter(|(method, _)| matches(&method.name)).peekable();
    if found.peek().is_none() {
        writeln!(out, "No such method has code of its own. Where it is not inlined, it is interpreted.")?;
    }
    for (method, reason) in found {
        writeln!(out, "{}: {} at {:#x}", method.name, count(method.size as usize, "byte"), method.address)?;
        let mut reason = Some(reason);
        // No chain is longer than this, unless the file is damaged.
        for _ in methods {
            let (how, caller) = match reason.take() {
                None => break,
                Some(Reason::EntryPoint) => ("is called by the VM", None),
                Some(Reason::Reflection) => ("may be called by reflection", None),
                Some(Reason::Callback) => ("overrides a method of java.base", None),
                Some(Reason::Call(caller)) => ("is called by ", Some(caller)),
                Some(Reason::VirtualCall(caller)) => ("may be called by ", Some(caller)),
            };
            let caller = match caller {
                None => "",
                Some(Caller::Interpreted(name)) => name,
                Some(&Caller::Compiled(index)) => {
                    reason = provenance.reasons.get(index as usize);
                    methods.get(index as usize).map_or("?", |method| &method.name)
                }
            };
            writeln!(out, "  which {how}{caller}")?;
        }
    }
    Ok(())
}
