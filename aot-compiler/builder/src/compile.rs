//! Takes methods through the front end and LLVM, or from the cache.
//!
//! The cache has two kinds of entry. A [`Summary`] is keyed by the method's name and by all that could change its IR,
//! and saves running the front end. Machine code is keyed by the IR itself, so it outlives changes elsewhere.

use std::cell::Cell;
use std::collections::hash_map::Entry;
use std::os::unix::fs::MetadataExt;
use std::sync::Mutex;
use std::{env, fs, mem, panic};

use jaot_code::{Cache, Key, MachineCode, Symbol};
use jaot_frontend::{Options, is_jdk, method_symbol};
use jaot_ir::Lowered;
use jaot_sources::Jdk;
use jaot_vm::Method;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::edges::{self, StoredUse};
use crate::filter::Filter;
use crate::reach::Edge;

/// How many IR nodes make a batch: enough to hide what a module costs, and few enough to keep all cores busy.
const BATCH_NODES: usize = 10_000;

#[derive(Serialize, Deserialize)]
struct Summary {
    symbols: Vec<Symbol>,
    uses: Vec<StoredUse>,
    code: Key,
}

/// A method that is to get code.
pub struct Unit {
    pub method: &'static Method,
    pub name: String,
    pub symbols: Vec<Symbol>,
    pub code: Key,
}

#[derive(Default)]
struct Batch {
    functions: Vec<(Key, Lowered)>,
    nodes: usize,
}

#[derive(Default)]
pub struct Code {
    /// `None` while LLVM is at work, and after it has failed.
    pub by_key: FxHashMap<Key, Option<MachineCode>>,
    /// How many functions went through LLVM.
    pub generated: usize,
    pub failures: Vec<String>,
}

pub struct Compiler<'a> {
    cache: &'a Cache,
    options: Options,
    only: Option<Filter>,
    dump: Option<Filter>,
    jdk_key: Key,
    application_key: Key,
    back_end: String,
    batch: Mutex<Batch>,
    code: Mutex<Code>,
}

thread_local! {
    static CURRENT: Cell<Option<&'static Method>> = const { Cell::new(None) };
}

impl<'a> Compiler<'a> {
    /// `application` must cover the class path and whatever else `options` was made from.
    pub fn new(cache: &'a Cache, jdk: &Jdk, options: Options, application: Key) -> Self {
        let own =
            env::current_exe().and_then(fs::metadata).ok().map(|it| (it.ino(), it.len(), it.mtime(), it.mtime_nsec()));
        let back_end = jaot_llvm::identity();
        // A jaot that cannot identify itself shares no summaries.
        // Code relies on which classes booting initialised, and resolving a module path initialises more.
        let booted = jaot_vm::compiler::classes().filter(|it| it.is_initialized() && it.initializer().is_some());
        let booted: std::collections::BTreeSet<_> = booted.map(|class| class.name()).collect();
        let jdk_key = Key::of(&(own.ok_or_else(std::time::SystemTime::now), jdk.identity(), &back_end, booted));
        let application_key = Key::of(&(jdk_key, application));
        name_the_method_in_panics();
        let [only, dump] = ["JAOT_COMPILE", "JAOT_DUMP"].map(Filter::from_variable);
        Self {
            cache,
            options,
            only,
            dump,
            jdk_key,
            application_key,
            back_end,
            batch: Mutex::default(),
            code: Mutex::default(),
        }
    }

    /// The unit's code may be missing until [`Self::finish`].
    pub fn compile(&self, method: &'static Method) -> (Vec<Edge>, Option<Unit>) {
        let name = method_symbol(method);
        let is_wanted = self.only.as_ref().is_none_or(|filter| filter.accepts(&name));
        let summary = if edges::runs_only_once(method) { None } else { self.summary(method, &name, is_wanted) };
        match summary {
            Some(Summary { symbols, uses, code }) => {
                (edges::of_code(&uses), is_wanted.then_some(Unit { method, name, symbols, code }))
            }
            None => (edges::of_bytecode(method), None),
        }
    }

    fn summary(&self, method: &'static Method, name: &str, needs_code: bool) -> Option<Summary> {
        let key = Key::of(&(if is_jdk(method.holder()) { self.jdk_key } else { self.application_key }, name));
        let is_dumped = self.dump.as_ref().is_some_and(|filter| filter.accepts(name));
        let cached = self.cache.get::<Summary>(key).filter(|_| !is_dumped);
        if let Some(summary) = cached.filter(|summary| !needs_code || self.find_code(summary.code)) {
            return Some(summary);
        }
        CURRENT.set(Some(method));
        let compiled = jaot_frontend::compile(method, &self.options);
        CURRENT.set(None);
        let jaot_frontend::Compiled { mut lowered, uses } = compiled.ok()?;
        let symbols = jaot_llvm::symbols(&lowered);
        if is_dumped {
            let [llvm_ir, assembly] = [jaot_llvm::llvm_ir, jaot_llvm::assembly]
                .map(|show| show(&lowered).unwrap_or_else(|error| error.to_string()));
            eprintln!("{lowered}\n{llvm_ir}\n{assembly}");
        }

        // Machine code has no names in it, so methods that differ only in names share it.
        lowered.name.clear();
        lowered.symbols.iter_mut().for_each(|symbol| symbol.name.clear());
        let code = Key::of(&(&self.back_end, &lowered));
        if needs_code && !self.find_code(code) {
            self.enqueue(code, Lowered { name: name.into(), ..lowered });
        }
        let summary = Summary { symbols, uses: uses.into_iter().map(StoredUse::from).collect(), code };
        self.cache.put(key, &summary);
        Some(summary)
    }

    /// Whether the code is at hand or on its way.
    fn find_code(&self, key: Key) -> bool {
        if self.code.lock().unwrap().by_key.contains_key(&key) {
            return true;
        }
        let Some(code) = self.cache.get(key) else { return false };
        self.code.lock().unwrap().by_key.insert(key, Some(code));
        true
    }

    /// The thread that fills a batch compiles it, which also keeps the front end from running far ahead.
    fn enqueue(&self, key: Key, function: Lowered) {
        match self.code.lock().unwrap().by_key.entry(key) {
            Entry::Occupied(_) => return,
            Entry::Vacant(entry) => entry.insert(None),
        };
        let mut batch = self.batch.lock().unwrap();
        batch.nodes += function.function.nodes.len();
        batch.functions.push((key, function));
        if batch.nodes >= BATCH_NODES {
            let full = mem::take(&mut *batch);
            drop(batch);
            self.generate(&full.functions);
        }
    }

    fn generate(&self, batch: &[(Key, Lowered)]) {
        match (jaot_llvm::compile(&batch.iter().map(|(_, function)| function).collect::<Vec<_>>()), batch) {
            (Ok(generated), _) => {
                for (&(key, _), machine_code) in batch.iter().zip(generated) {
                    self.cache.put(key, &machine_code);
                    let mut code = self.code.lock().unwrap();
                    code.by_key.insert(key, Some(machine_code));
                    code.generated += 1;
                }
            }
            (Err(error), [(_, function)]) => {
                self.code.lock().unwrap().failures.push(format!("{}: {error}", function.name))
            }
            (Err(_), _) => batch.chunks(1).for_each(|single| self.generate(single)),
        }
    }

    pub fn finish(self) -> Code {
        let rest = mem::take(&mut self.batch.lock().unwrap().functions);
        rest.par_chunks(rest.len().div_ceil(rayon::current_num_threads()).max(1))
            .for_each(|batch| self.generate(batch));
        self.code.into_inner().unwrap()
    }
}

fn name_the_method_in_panics() {
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |information| {
        report(information);
        if let Some(method) = CURRENT.get() {
            eprintln!("jaot: this fault was met while compiling {}", method_symbol(method));
        }
    }));
}
