//! The JDK's modules and the class path, as the patched class library reads them from the VM.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use jaot_classfile::Mutf8;
use jaot_vm::native::Library;
use jaot_vm::{Array, Class, Loader, Object, Origin, Result, Throw, known, natives, string, throw, vm};

use crate::class::internal_name;

/// What `Jaot.originOf` returns in place of the index of a class-path entry.
const IN_MODULE: i32 = -1;
const NOT_FOUND_BY_VM: i32 = -2;

pub const NATIVES: Library = natives! {
    "jdk/internal/vm/Jaot" {
        "moduleResource" => |module, name| {
            contents(vm().sources.module_resource(&string::to_rust(module), &string::to_mutf8(name)))
        },
        "moduleResourceNames" => |module| strings(resource_names(module)?),
        "hasModule" => |module| vm().sources.has_module(&string::to_rust(module)),
        "moduleFolders" => module_folders,
        "moduleNames" => || string::array(vm().sources.module_names().map_err(io_error)?),
        "classPathEntriesWith" => entries_with,
        "classPathResource" => |entry: i32, name| {
            contents(vm().sources.read_class_path_resource(entry as usize, &string::to_mutf8(name)))
        },
        "classPathEntryName" => |entry: i32| {
            string::new(&vm().sources.class_path_entry_names().map_err(io_error)?[entry as usize])
        },
        "classPathFiles" => |entry: i32| strings(vm().sources.class_path_files(entry as usize).map_err(io_error)?),
        "modulePathLength" => || vm().options.module_path_length as i32,
        "originOf" => origin,
        "classInPackage" => |loader, name| -> Result<_> {
            let (loader, name) = (Loader::of(loader)?, internal_name(name));
            Ok(name.and_then(|name| class_in_package(loader, &name)))
        },
        "classOfEachPackage" => |loader| Array::of_classes(packages(Loader::of(loader)?).into_values()),
    }
    "jdk/internal/loader/BootLoader" {
        "getSystemPackageNames" => || strings(packages(Loader::boot()).into_keys()),
        "getSystemPackageLocation" => |name| {
            let module = class_in_package(Loader::boot(), &string::to_mutf8(name)).and_then(|it| it.module().name);
            module.map(|module| string::new(&format!("jrt:/{module}"))).transpose()
        },
    }
};

fn io_error(error: io::Error) -> Throw {
    Throw::new(throw::IO, error)
}

fn contents(found: io::Result<Option<impl AsRef<[u8]>>>) -> Result<Option<Array<u8>>> {
    found.map_err(io_error)?.map(|bytes| Array::from_slice(bytes.as_ref())).transpose()
}

pub fn strings(names: impl IntoIterator<Item: AsRef<[u8]>, IntoIter: ExactSizeIterator>) -> Result<Array> {
    Array::collect(known::STRING.get(), names, |name| string::from_mutf8(Mutf8::from_bytes(name.as_ref())))
}

fn resource_names(module: Object) -> Result<Vec<Vec<u8>>> {
    vm().sources.module_resource_names(&string::to_rust(module)).map_err(io_error)
}

fn module_folders(module: Object) -> Result<Array> {
    let (names, mut folders) = (resource_names(module)?, BTreeSet::new());
    for name in &names {
        let mut folder = Mutf8::from_bytes(name).package();
        while !folder.is_empty() && folders.insert(&**folder) {
            folder = folder.package();
        }
    }
    strings(folders)
}

/// Like the JDK's loaders, it takes what cannot be read for absent.
fn entries_with(name: Object) -> Result<Array<i32>> {
    let entries = vm().sources.class_path_resource(&string::to_mutf8(name)).unwrap_or_default();
    Array::from_slice(
        &entries
            .into_iter()
            .filter(|&entry| entry >= vm().options.module_path_length)
            .map(|entry| entry as i32)
            .collect::<Vec<_>>(),
    )
}

fn origin(class: &'static Class) -> i32 {
    match class.origin {
        Origin::Jdk => IN_MODULE,
        Origin::ClassPath(entry) => entry as i32,
        Origin::CallSite(caller, _) => origin(caller.holder()),
        Origin::Defined | Origin::Array | Origin::Primitive(_) => NOT_FOUND_BY_VM,
    }
}

fn class_in_package(loader: &Loader, package: &[u8]) -> Option<&'static Class> {
    loader.loaded_classes().find(|class| **class.name().package() == *package)
}

/// One class of each package that a built-in loader has loaded from.
fn packages(loader: &Loader) -> BTreeMap<&'static [u8], &'static Class> {
    loader.loaded_classes().map(|class| (&**class.name().package(), class)).collect()
}
