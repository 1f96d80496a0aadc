//! `jaot inspect --show`: what the compiler makes of a class's methods.

use std::io::{self, Write};

use anyhow::{Result, anyhow};
use jaot::arguments::{Form, Inspect};
use jaot::main_class::internal_name;
use jaot_classfile::Mutf8;
use jaot_frontend::{Options, method_symbol};

/// Booting for a build needs some main class, and this one is in `java.base`.
const ANY_MAIN_CLASS: &str = "sun.security.tools.keytool.Main";

pub fn inspect(options: &Inspect) -> Result<()> {
    let sources = Box::leak(Box::new(options.class_path.open()?));
    jaot_launcher::image::boot(sources, ANY_MAIN_CLASS, &[], |_| print(options)).map_err(|message| anyhow!(message))?
}

fn print(options: &Inspect) -> Result<()> {
    let name = options.subject.to_string_lossy();
    let class = jaot_vm::compiler::load(Mutf8::from_bytes(&internal_name(&name)));
    let class = class.map_err(|error| anyhow!("cannot load the class {name}: {error}"))?;
    let survey = Options::survey([class]);
    let wanted = options.method.as_deref().unwrap_or_default();
    for method in class.methods().iter().filter(|method| method.name().to_string().contains(wanted)) {
        let listing = match (jaot_frontend::compile(method, &survey), options.show) {
            (Err(reason), _) => format!("not compiled: {reason}\n"),
            (Ok(compiled), Form::Llvm) => jaot_llvm::llvm_ir(&compiled.lowered)?,
            (Ok(compiled), Form::Assembly) => jaot_llvm::assembly(&compiled.lowered)?,
            (Ok(compiled), Form::Ir | Form::Bytecode) => compiled.lowered.to_string(),
        };
        writeln!(io::stdout(), "; {}\n{listing}", method_symbol(method))?;
    }
    Ok(())
}
