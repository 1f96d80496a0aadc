//! Chooses the JDK modules that an executable carries.

use std::collections::{BTreeMap, BTreeSet};

use jaot_classfile::{ClassFile, Constant, MemberRef, Mutf8, Reader};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::{InstalledSources, JImage, name};

const BASE: &str = "java.base";
/// java.base asks for its options by name before it opens any socket.
const SOCKET_OPTIONS: &str = "jdk.net";

/// A program that names this class asks for the JDK's compiler.
const TOOL_PROVIDER: &str = "javax/tools/ToolProvider";

/// The services of java.base whose providers any program may miss. Its others would bring in most of the JDK.
const ALWAYS_BOUND: [&str; 4] = [
    "java/nio/charset/spi/CharsetProvider",
    "java/nio/file/spi/FileSystemProvider",
    "jdk/internal/logger/DefaultLoggerFinder",
    "sun/util/locale/provider/LocaleDataMetaInfo",
];

/// Classes of java.base, each with a service whose providers it shows to the program that names it.
const BOUND_THROUGH: [(&str, &str); 2] = [
    ("java/security/Security", "java/security/Provider"),
    ("javax/security/auth/login/LoginContext", "javax/security/auth/spi/LoginModule"),
];

/// A program that mentions this class, or calls one of these methods, can reach classes that it never mentions.
const OPEN_WORLD: &str = "java/net/URLClassLoader";
const OPEN_WORLD_METHODS: [&str; 7] = [
    "loadClass",
    "defineClass",
    "defineHiddenClass",
    "defineHiddenClassWithClassData",
    "defineModules",
    "defineModulesWithOneLoader",
    "defineModulesWithManyLoaders",
];

/// The starts of the names of modules that mark a development tool or an experiment. Not even an open world gets those
/// unasked.
const SPECIAL: [&str; 5] = ["jdk.compiler", "jdk.hotspot.", "jdk.incubator.", "jdk.internal.", "jdk.jfr"];

/// Large modules, and those that mark a development tool. No provider is worth adding one of them.
const NEVER_FOR_A_PROVIDER: [&str; 4] = ["java.desktop", "jdk.compiler", "jdk.internal.opt", "jdk.jfr"];

/// The sorted names of the modules that a program may need: java.base, jdk.net, those of the classes that the class path
/// mentions, the `seeds`, all that these require, and the providers of the services that they use. A program
/// that can load classes at run time gets every module but the development tools.
///
/// A seed is a module's name, or a class's with dots or slashes; one that names nothing in the JDK is ignored. So are
/// unreadable classes, which the verifier reports.
pub fn required_modules(sources: &InstalledSources, seeds: &[&str]) -> Vec<String> {
    let image = &sources.image;
    let graph = ModuleGraph::read(image);
    let mut mentioned = mentioned_names(sources);
    mentioned.extend(seeds.iter().map(|seed| with_slashes(seed.as_bytes())));

    let owners = mentioned.iter().filter_map(|class| module_of_class(image, class));
    let tools = mentioned.contains(TOOL_PROVIDER.as_bytes()).then_some("jdk.compiler");
    let mut modules =
        graph.with_required(owners.chain(tools).chain(seeds.iter().copied()).chain([BASE, SOCKET_OPTIONS]));
    let is_mentioned = |class: &[u8]| mentioned.contains(class);
    if is_mentioned(OPEN_WORLD.as_bytes()) {
        let is_special = |module: &&str| SPECIAL.iter().any(|start| module.starts_with(start));
        let each_with_required = graph.0.keys().map(|module| graph.with_required([*module]));
        modules.extend(each_with_required.filter(|group| !group.iter().any(is_special)).flatten());
    }
    loop {
        let is_bound = |service: &Mutf8| {
            ALWAYS_BOUND.iter().any(|always| service == *always)
                || BOUND_THROUGH.iter().any(|(class, bound)| service == *bound && is_mentioned(class.as_bytes()))
                || is_mentioned(service)
                || modules.iter().any(|&module| module != BASE && graph.0[module].uses.contains(&service))
        };
        let providers = graph.0.iter().filter(|(_, module)| module.provides.iter().any(|service| is_bound(service)));
        let additions: Vec<_> = providers
            .map(|(name, _)| &graph.with_required([*name]) - &modules)
            .filter(|added| !NEVER_FOR_A_PROVIDER.iter().any(|module| added.contains(module)))
            .flatten()
            .collect();
        if additions.is_empty() {
            return modules.into_iter().map(String::from).collect();
        }
        modules.extend(additions);
    }
}

fn module_of_class<'a>(image: &'a JImage, class: &[u8]) -> Option<&'a str> {
    let module = image.module_of_package(Mutf8::from_bytes(class).package()).ok()??;
    // A property's name, such as `java.awt.headless`, looks like a class's.
    image.resource(module, &name::class_file(class)).ok()?.map(|_| module)
}

/// All text in the class path's constant pools that could be the name of a class in a package.
fn mentioned_names(sources: &InstalledSources) -> FxHashSet<Vec<u8>> {
    let entries = sources.class_path.entries().par_iter();
    let classes = entries
        .flat_map(|entry| entry.class_names().unwrap_or_default().into_par_iter().map(move |name| (entry, name)));
    let add_class = |mut names, (entry, class): (&crate::Entry, Vec<u8>)| {
        if let Ok(Some(bytes)) = entry.class(&class)
            && let Ok(file) = ClassFile::parse(&bytes)
        {
            add_mentions(&file, &mut names);
        }
        names
    };
    classes.fold(FxHashSet::default, add_class).flatten_iter().collect()
}

fn add_mentions(file: &ClassFile<'_>, names: &mut FxHashSet<Vec<u8>>) {
    let pool = file.pool();
    let mut add = |name: &[u8]| {
        if name.contains(&b'/') && !names.contains(name) {
            names.insert(name.into());
        }
    };
    for index in 1..pool.count() {
        match pool.get(index) {
            // A descriptor or signature, in which a class's name lies between `L` and `;` or `<`.
            Constant::Utf8(text) if text.contains(&b';') => {
                let pieces = text.split(|byte| b";<:".contains(byte));
                pieces.filter_map(|piece| piece.splitn(2, |&byte| byte == b'L').nth(1)).for_each(&mut add);
            }
            Constant::Utf8(text) if text.contains(&b'.') && !text.contains(&b' ') => add(&with_slashes(text)),
            Constant::Utf8(text) => add(text),
            Constant::Method { .. } if pool.member(index).is_ok_and(opens_world) => add(OPEN_WORLD.as_bytes()),
            _ => {}
        }
    }
}

fn opens_world(MemberRef { class, name, .. }: MemberRef<'_>) -> bool {
    class == "java/lang/Class" && name == "forName" || OPEN_WORLD_METHODS.iter().any(|method| name == *method)
}

fn with_slashes(name: &[u8]) -> Vec<u8> {
    name.iter().map(|&byte| if byte == b'.' { b'/' } else { byte }).collect()
}

struct ModuleGraph<'a>(BTreeMap<&'a str, Descriptor<'a>>);

impl<'a> ModuleGraph<'a> {
    fn read(image: &'a JImage) -> Self {
        let descriptor = |module| Descriptor::parse(image.resource(module, b"module-info.class").ok()??);
        Self(image.module_names().iter().filter_map(|module| Some((module.as_str(), descriptor(module)?))).collect())
    }

    /// Those of `roots` that exist, and all that they require.
    fn with_required<'r>(&self, roots: impl IntoIterator<Item = &'r str>) -> BTreeSet<&'a str>
    where
        'a: 'r,
    {
        let mut pending: Vec<_> = roots.into_iter().collect();
        let mut modules = BTreeSet::new();
        while let Some(next) = pending.pop() {
            if let Some((&name, descriptor)) = self.0.get_key_value(next)
                && modules.insert(name)
            {
                pending.extend(&descriptor.requires);
            }
        }
        modules
    }
}

/// From the `Module` attribute (JVMS 4.7.25).
struct Descriptor<'a> {
    /// Without those needed only at compile time.
    requires: Vec<&'a str>,
    uses: Vec<&'a Mutf8>,
    provides: Vec<&'a Mutf8>,
}

impl<'a> Descriptor<'a> {
    const STATIC_PHASE: u16 = 0x40;

    fn parse(bytes: &'a [u8]) -> Option<Self> {
        let file = ClassFile::parse(bytes).ok()?;
        let pool = file.pool();
        let reader = &mut Reader::new(file.attributes.find(pool, "Module")?);
        let _name_flags_and_version = reader.bytes(6).ok()?;
        let requires = reader.table().ok()?.filter(|[_, flags, _]| flags & Self::STATIC_PHASE == 0);
        let requires = requires.map(|[module, ..]| match pool.get(module) {
            Constant::Module { name } => str::from_utf8(pool.utf8(name).ok()?).ok(),
            _ => None,
        });
        let requires = requires.collect::<Option<_>>()?;
        let _exports = Self::subjects(reader, 2)?;
        let _opens = Self::subjects(reader, 2)?;
        let uses = reader.table().ok()?.map(|[service]| pool.class_name(service).ok()).collect::<Option<_>>()?;
        let provides = Self::subjects(reader, 0)?.into_iter().map(|service| pool.class_name(service).ok());
        Some(Self { requires, uses, provides: provides.collect::<Option<_>>()? })
    }

    /// Reads a table whose rows are a constant, flags and a list, and returns the constants.
    fn subjects(reader: &mut Reader<'_>, flags_size: usize) -> Option<Vec<u16>> {
        let rows = reader.u16().ok()?;
        let mut read_row = || {
            let subject = reader.u16()?;
            reader.bytes(flags_size)?;
            reader.table::<1>().map(|_| subject)
        };
        (0..rows).map(|_| read_row().ok()).collect()
    }
}
