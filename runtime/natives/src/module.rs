//! `java.lang.Module` tells the VM what access checks need.

use jaot_vm::model::Package;
use jaot_vm::native::Library;
use jaot_vm::{Array, Module, Object, Result, Throw, natives, string, throw};

use crate::class::internal_name;

pub const NATIVES: Library = natives! {
    "java/lang/Module" {
        "defineModule0" => define,
        "addReads0" => |from: Object, to: Option<Object>| -> Result<()> {
            Module::of(from)?.add_reads(to.map(Module::of).transpose()?);
            Ok(())
        },
        "addExports0" => |from, package, to: Object| -> Result<()> {
            let to = Module::of(to)?;
            export(from, package, |package| package.export_to(to))
        },
        "addExportsToAll0" => |from, package| export(from, package, Package::export_to_all),
        "addExportsToAllUnnamed0" => |from, package| export(from, package, Package::export_to_all_unnamed),
    }
};

static NAME: jaot_vm::KnownField<Option<Object>> = jaot_vm::KnownField::new("java/lang/Module", "name");

fn define(
    module: Object,
    is_open: bool,
    version: Option<Object>,
    _location: Option<Object>,
    packages: Option<Array>,
) -> Result<()> {
    let name = string::to_rust(
        NAME.get(module).ok_or_else(|| Throw::new(throw::ILLEGAL_ARGUMENT, "Module name cannot be null"))?,
    );
    let packages: Vec<Vec<u8>> =
        packages.into_iter().flat_map(Array::iter).flatten().filter_map(internal_name).collect();
    Module::define(module, &name, version.map(string::to_rust).as_deref(), is_open, &packages)
}

fn export(from: Object, package: Object, change: impl FnOnce(&'static Package)) -> Result<()> {
    let module = Module::of(from)?;
    if let Some(package) = internal_name(package).and_then(|name| module.package(&name)) {
        change(package);
    }
    Ok(())
}
