//! Alternates between the analysis and the compiler, until every reached method has been through both.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use jaot_code::Symbol;
use jaot_frontend::{Resolved, resolve_symbol};
use jaot_vm::{Class, Method};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::Progress;
use crate::compile::{Compiler, Unit};
use crate::edges;
use crate::reach::{Cause, Reachability, Step, is_in_base};
use crate::reflection;

pub struct Explorer<'a> {
    compiler: &'a Compiler<'a>,
    progress: &'a Progress<'a>,
    pub reachability: Reachability,
    /// In the order in which they were reached.
    pub units: Vec<Unit>,
    /// The methods outside `java.base` that were reached or inlined.
    pub live: Vec<&'static Method>,
    is_live: FxHashSet<&'static Method>,
    explored: usize,
}

impl<'a> Explorer<'a> {
    pub fn new(compiler: &'a Compiler<'a>, progress: &'a Progress<'a>) -> Self {
        let reachability = Reachability::default();
        Self {
            compiler,
            progress,
            reachability,
            units: Vec::new(),
            live: Vec::new(),
            is_live: FxHashSet::default(),
            explored: 0,
        }
    }

    pub fn initialize(&mut self, class: &'static Class, cause: Cause) {
        let mut initializers = Vec::new();
        edges::add_initializers(class, &mut initializers);
        for edge in initializers {
            if let Step::Call(initializer) = edge.step {
                self.reachability.call(initializer, edge.length, cause);
            }
        }
    }

    /// Follows calls from the roots given so far.
    pub fn explore(&mut self) {
        loop {
            let methods = self.reachability.next_methods();
            if methods.is_empty() {
                return;
            }
            let done = AtomicUsize::new(self.explored);
            self.explored += methods.len();
            let (compiler, progress, total) = (self.compiler, self.progress, self.explored);
            let compile = |&method: &&'static Method| {
                let (edges, unit) = compiler.compile(method);
                let inlined = unit.as_ref().filter(|_| !is_in_base(method.holder())).map(methods_named);
                progress(done.fetch_add(1, Relaxed) + 1, total);
                (method, edges, unit, inlined)
            };
            for (method, edges, unit, inlined) in methods.par_iter().with_max_len(1).map(compile).collect::<Vec<_>>() {
                self.reachability.set_edges(method, edges);
                self.units.extend(unit);
                let outside_base = inlined.into_iter().flatten().chain([method]).filter(|it| !is_in_base(it.holder()));
                self.live.extend(outside_base.filter(|method| self.is_live.insert(method)));
            }
        }
    }

    /// Explores from these classes, and then from whatever live classes name, as if reflection were used on them.
    pub fn explore_reflection(&mut self, mut named: Vec<&'static Class>) {
        let (mut scanned_classes, mut scanned_methods) = (FxHashSet::default(), 0);
        loop {
            for class in self.live[scanned_methods..].iter().map(|method| method.holder()) {
                if scanned_classes.insert(class) {
                    named.extend(reflection::named_by(class));
                    named.extend(reflection::providers_for(class));
                    reflection::annotated_members(class)
                        .for_each(|it| self.reachability.call(it, 0, Cause::Reflection));
                }
            }
            scanned_methods = self.live.len();
            for class in named.drain(..) {
                self.reflect(class, reflection::likely_members(class));
            }
            self.explore();
            if self.live.len() == scanned_methods {
                return;
            }
        }
    }

    pub fn reflect(&mut self, class: &'static Class, members: impl IntoIterator<Item = &'static Method>) {
        self.initialize(class, Cause::Reflection);
        members.into_iter().for_each(|method| self.reachability.call(method, 0, Cause::Reflection));
        if !class.is_abstract() {
            self.reachability.instantiate(class, 0);
        }
    }
}

/// The methods whose metadata the code names, which are mostly those that it has inlined.
fn methods_named(unit: &Unit) -> Vec<&'static Method> {
    let method = |symbol: &Symbol| match symbol {
        // Only the VM's thread may resolve an object, and only a method's symbol ends with a step that has a dot first.
        Symbol::Data(name) if name.rsplit_once(' ')?.1.starts_with('.') => match resolve_symbol(name) {
            Ok(Resolved::Method(method)) => Some(method),
            _ => None,
        },
        _ => None,
    };
    unit.symbols.iter().filter_map(method).collect()
}
