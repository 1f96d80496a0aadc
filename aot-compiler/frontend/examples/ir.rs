//! Prints the lowered IR of methods, or measures how fast they compile.
//!
//! `ir CLASS_PATH MAIN_CLASS PREFIX [--print]` compiles the methods whose symbols start with `PREFIX`, which holds the
//! start of names in the application or in `java.base`.

use std::error::Error;
use std::time::Instant;

use jaot_classfile::Mutf8;
use jaot_frontend::{Options, compile, method_symbol};
use jaot_sources::{ClassPath, InstalledSources, Jdk};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [class_path, main_class, prefix, flags @ ..] = &arguments[..] else {
        return Err("usage: ir CLASS_PATH MAIN_CLASS PREFIX [--print]".into());
    };
    let sources = Box::leak(Box::new(InstalledSources::new(Jdk::find()?, ClassPath::parse(class_path.as_ref())?)?));
    let class_prefix = prefix.split(' ').next().unwrap_or_default().as_bytes();
    let mut names = sources.image.resource_names("java.base");
    names.retain_mut(|name| name.starts_with(class_prefix) && name.ends_with(b".class"));
    let names = names.iter().map(|name| &name[..name.len() - ".class".len()]);

    Ok(jaot_launcher::image::boot(sources, main_class, &[], |booted| {
        let options = Options::survey([booted.main_class()]);
        let mut classes: Vec<_> =
            names.filter_map(|name| jaot_vm::compiler::load(Mutf8::from_bytes(name)).ok()).collect();
        classes.extend(jaot_vm::compiler::classes().filter(|class| !jaot_frontend::is_jdk(class)));
        let methods =
            classes.iter().flat_map(|class| class.methods()).filter(|it| method_symbol(it).starts_with(prefix));
        let (start, mut compiled, mut nodes, mut bytecode) = (Instant::now(), 0, 0, 0);
        for (method, code) in methods.filter_map(|method| Some((method, method.code()?))) {
            match compile(method, &options) {
                Ok(result) => {
                    compiled += 1;
                    nodes += result.lowered.function.nodes.len();
                    bytecode += code.bytecode.len();
                    if flags == ["--print"] {
                        println!("{}", result.lowered);
                    }
                }
                Err(reason) => eprintln!("{method:?} is not compiled: {reason}"),
            }
        }
        eprintln!("{compiled} methods, {bytecode} bytes of bytecode, {nodes} nodes, {:.2?}", start.elapsed());
    })?)
}
