//! Chooses the methods to compile, compiles them on all cores, and completes the image.
//!
//! Everything here runs on the thread that booted the VM, which hands work to rayon's pool.

mod compile;
mod edges;
mod explore;
mod filter;
mod reach;
mod reflection;

use std::collections::BTreeSet;

use jaot_classfile::Instruction;
use jaot_code::{Cache, Caller, CodeArea, Image, Key, LayoutError, Reason, Symbol};
use jaot_frontend::{Options, Resolved, UnknownSymbol, class_symbol, method_symbol, resolve_symbol};
use jaot_launcher::image::Booted;
use jaot_sources::InstalledSources;
use jaot_vm::{Class, Method, Origin, compiler};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::compile::{Code, Compiler, Unit};
use crate::explore::Explorer;
use crate::reach::{Cause, Distance, Reachability};
use crate::reflection::ClassPathScan;

/// The VM calls its entry points in most runs, but few of them often.
const ENTRY_POINT_DISTANCE: Distance = 6;
/// An object of the image matters to a program less than one that the program makes.
const IMAGE_OBJECT_DISTANCE: Distance = 6;

/// Is told how many methods are done, and how many have been found.
pub type Progress<'a> = dyn Fn(usize, usize) + Sync + 'a;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Sources(#[from] jaot_sources::Error),
    #[error(transparent)]
    Symbol(#[from] UnknownSymbol),
    #[error(transparent)]
    Layout(#[from] LayoutError),
    #[error("{0}")]
    Image(String),
}

/// A program whose methods have their code.
pub struct Compilation {
    units: Vec<Unit>,
    code: Code,
    reachability: Reachability,
    /// The classes that the class path's code needs on the way from `main`, without reflection.
    pub needed_classes: BTreeSet<Vec<u8>>,
}

/// All that goes into the linker.
pub struct Assembled {
    pub code: CodeArea,
    pub image: Image<'static>,
    pub reasons: Vec<Reason>,
    /// The methods of the image's classes that have bytecode and no code.
    pub interpreted: usize,
}

/// What the front end is told about the application, with the classes that it starts from.
fn survey(booted: &Booted, scan: &ClassPathScan) -> (Options, Vec<&'static Class>) {
    let named = [&scan.named_in_code, &scan.named_in_resources].into_iter().flatten().copied();
    let roots: Vec<_> = [booted.main_class()].into_iter().chain(named).collect();
    (Options::survey(roots.iter().copied()), roots)
}

pub fn compile(
    booted: &Booted,
    sources: &InstalledSources,
    cache: &Cache,
    progress: &Progress<'_>,
) -> Result<Compilation, Error> {
    let scan = ClassPathScan::new(&sources.class_path)?;
    let (options, roots) = survey(booted, &scan);
    let application = Key::of(&(scan.digest, roots.into_iter().map(class_symbol).collect::<Vec<_>>()));
    let compiler = Compiler::new(cache, &sources.jdk, options, application);

    let mut explorer = Explorer::new(&compiler, progress);
    explorer.initialize(booted.main_class(), Cause::EntryPoint);
    for method in booted.entry_points() {
        explorer.reachability.call(method, ENTRY_POINT_DISTANCE, Cause::EntryPoint);
    }
    for class in booted.instantiated_classes() {
        explorer.reachability.instantiate(class, IMAGE_OBJECT_DISTANCE);
    }
    explorer.explore();
    let needed_classes = explorer.live.iter().flat_map(|method| classes_needed_by(method)).collect();

    scan.whole.iter().for_each(|class| explorer.reflect(class, class.methods()));
    explorer.explore_reflection(scan.named_in_resources);
    let Explorer { mut units, reachability, .. } = explorer;
    let code = compiler.finish();
    units.retain(|unit| code.by_key[&unit.code].is_some());
    Ok(Compilation { units, code, reachability, needed_classes })
}

fn classes_needed_by(method: &'static Method) -> impl Iterator<Item = Vec<u8>> {
    use Instruction::{GetField, GetStatic, Invoke, New, PutField, PutStatic};
    let pool = method.pool().constants();
    let is_own = matches!(method.holder().origin, Origin::ClassPath(_));
    let needed =
        edges::instructions(method).take_while(move |_| is_own).filter_map(move |(_, instruction)| match instruction {
            New(index) => pool.class_name(index).ok(),
            GetStatic(index) | PutStatic(index) | GetField(index) | PutField(index) | Invoke(_, index) => {
                Some(pool.member(index).ok()?.class)
            }
            _ => None,
        });
    needed.filter(|name| !name.starts_with(b"[")).map(|name| name.to_vec())
}

impl Compilation {
    pub fn method_count(&self) -> usize {
        self.units.len()
    }

    /// How many functions were not in the cache.
    pub fn generated_count(&self) -> usize {
        self.code.generated
    }

    /// The methods that the back end failed on, with the reasons. They are left to the interpreter.
    pub fn failures(&self) -> &[String] {
        &self.code.failures
    }

    /// Takes the snapshot, after which the VM is of no more use.
    pub fn assemble(&self, booted: Booted) -> Result<Assembled, Error> {
        let mut resolved = FxHashMap::default();
        for symbol in self.units.iter().flat_map(|unit| &unit.symbols) {
            if !matches!(symbol, Symbol::External(_)) && !resolved.contains_key(symbol.name()) {
                resolved.insert(symbol.name(), resolve_symbol(symbol.name())?);
            }
        }
        // Verifying now saves each run from doing so. A class that fails is left to fail again where it is used.
        compiler::classes().collect::<Vec<_>>().into_par_iter().for_each(|class| _ = class.link());
        let frozen = booted.freeze().map_err(Error::Image)?;

        let methods = self.units.iter().filter_map(|unit| {
            Some(jaot_code::Method {
                name: &unit.name,
                symbols: &unit.symbols,
                code: self.code.by_key[&unit.code].as_ref()?,
            })
        });
        let code = CodeArea::new(&methods.collect::<Vec<_>>(), |name| address(*resolved.get(name)?))?;
        let entries = self.units.iter().zip(code.methods()).map(|(unit, placed)| (unit.method, placed.address));
        let image = Image { heap: frozen.heap(), metadata: frozen.seal(entries, code.frame_table()) };
        let methods = compiler::classes().flat_map(Class::methods);
        let interpreted = methods.filter(|it| !it.is_compiled() && !it.is_abstract() && !it.is_native()).count();
        Ok(Assembled { code, image, reasons: self.reasons(), interpreted })
    }

    fn reasons(&self) -> Vec<Reason> {
        let indices: FxHashMap<_, _> = self.units.iter().map(|unit| unit.method).zip(0..).collect();
        let caller = |method| {
            indices
                .get(method)
                .map_or_else(|| Caller::Interpreted(method_symbol(method)), |&index| Caller::Compiled(index))
        };
        let reason = |unit: &Unit| match self.reachability.cause(unit.method) {
            Cause::EntryPoint => Reason::EntryPoint,
            Cause::Reflection => Reason::Reflection,
            Cause::Callback => Reason::Callback,
            Cause::Call(method) => Reason::Call(caller(method)),
            Cause::VirtualCall(method) => Reason::VirtualCall(caller(method)),
        };
        self.units.iter().map(reason).collect()
    }
}

fn address(resolved: Resolved) -> Option<u32> {
    match resolved {
        Resolved::Class(class) => Some(class.address()),
        Resolved::Method(method) => Some(method.address()),
        Resolved::CallSite(site) => Some(jaot_vm::arena::address(site)),
        Resolved::Object(handle) => handle.get()?.address().try_into().ok(),
    }
}
