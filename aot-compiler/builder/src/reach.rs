//! Decides which methods to compile, by rapid type analysis. The rest are interpreted, so it decides only speed.
//!
//! Nearly all of `java.base` can be reached from any program, mostly over long chains of calls that are seldom made. So
//! each method has a distance: the length of the shortest chain to it from code outside `java.base`. Methods beyond
//! [`MAX_DISTANCE`] are left out. Distances only shrink, so the result does not depend on the order of the work.

use std::collections::hash_map::Entry;
use std::mem;
use std::rc::Rc;

use jaot_classfile::access;
use jaot_vm::{Class, Method};
use rustc_hash::FxHashMap;

pub type Distance = u32;

pub const MAX_DISTANCE: Distance = 12;

#[derive(Clone, Copy)]
pub enum Step {
    Call(&'static Method),
    /// A virtual or interface call that names this method.
    Dispatch(&'static Method),
    Instantiate(&'static Class),
}

/// Something that a method's code leads to.
#[derive(Clone, Copy)]
pub struct Edge {
    pub step: Step,
    pub length: Distance,
}

/// Why a method was first reached.
#[derive(Clone, Copy)]
pub enum Cause {
    EntryPoint,
    Reflection,
    /// It overrides a method of `java.base`.
    Callback,
    Call(&'static Method),
    VirtualCall(&'static Method),
}

struct Reached {
    distance: Distance,
    cause: Cause,
    edges: Option<Rc<[Edge]>>,
}

#[derive(Default)]
pub struct Reachability {
    methods: FxHashMap<&'static Method, Reached>,
    virtual_calls: FxHashMap<&'static Method, (Distance, Cause)>,
    instantiated: FxHashMap<&'static Class, Distance>,
    /// For each type, its methods that are called virtually.
    called_on: FxHashMap<&'static Class, Vec<&'static Method>>,
    /// For each type, its instantiated subtypes.
    receivers: FxHashMap<&'static Class, Vec<&'static Class>>,
    /// Methods whose edges are not known yet.
    unexplored: Vec<&'static Method>,
    /// Methods whose edges are known, but have not been followed from their present distance.
    unsettled: Vec<&'static Method>,
}

pub fn is_in_base(class: &Class) -> bool {
    class.module().name == Some("java.base")
}

impl Reachability {
    /// Follows all known edges, and returns the methods whose edges are needed to go further.
    pub fn next_methods(&mut self) -> Vec<&'static Method> {
        while let Some(method) = self.unsettled.pop() {
            let Reached { distance, edges: Some(edges), .. } = &self.methods[method] else { continue };
            let (distance, edges) = (*distance, edges.clone());
            for edge in edges.iter() {
                match edge.step {
                    Step::Call(callee) => self.call(callee, distance + edge.length, Cause::Call(method)),
                    Step::Dispatch(declared) => {
                        self.call_virtually(declared, distance + edge.length, Cause::VirtualCall(method));
                    }
                    Step::Instantiate(class) => self.instantiate(class, distance + edge.length),
                }
            }
        }
        mem::take(&mut self.unexplored)
    }

    pub fn set_edges(&mut self, method: &'static Method, edges: Vec<Edge>) {
        self.methods.entry(method).and_modify(|reached| reached.edges = Some(edges.into()));
        self.unsettled.push(method);
    }

    pub fn cause(&self, method: &'static Method) -> Cause {
        self.methods[method].cause
    }

    pub fn call(&mut self, method: &'static Method, distance: Distance, cause: Cause) {
        let distance = if is_in_base(method.holder()) { distance } else { 0 };
        if distance > MAX_DISTANCE || method.is_abstract() {
            return;
        }
        match self.methods.entry(method) {
            Entry::Vacant(entry) => {
                entry.insert(Reached { distance, cause, edges: None });
                self.unexplored.push(method);
            }
            Entry::Occupied(mut entry) if distance < entry.get().distance => {
                entry.get_mut().distance = distance;
                self.unsettled.push(method);
            }
            Entry::Occupied(_) => {}
        }
    }

    fn call_virtually(&mut self, declared: &'static Method, distance: Distance, cause: Cause) {
        match self.virtual_calls.get(declared) {
            Some(&(known, _)) if known <= distance => return,
            Some(_) => {}
            None => self.called_on.entry(declared.holder()).or_default().push(declared),
        }
        self.virtual_calls.insert(declared, (distance, cause));
        for class in self.receivers.get(declared.holder()).cloned().unwrap_or_default() {
            self.dispatch(class, declared);
        }
    }

    pub fn instantiate(&mut self, class: &'static Class, distance: Distance) {
        let known = self.instantiated.get(class).copied();
        if known.is_some_and(|known| known <= distance) {
            return;
        }
        self.instantiated.insert(class, distance);
        for supertype in class.lineage().chain(class.all_interfaces()) {
            if known.is_none() {
                self.receivers.entry(supertype).or_default().push(class);
                self.expect_callbacks(class, supertype);
            }
            for declared in self.called_on.get(supertype).cloned().unwrap_or_default() {
                self.dispatch(class, declared);
            }
        }
    }

    /// The code in `java.base` that calls an application's method may be too distant to have been looked at.
    fn expect_callbacks(&mut self, class: &'static Class, supertype: &'static Class) {
        if is_in_base(class) || !is_in_base(supertype) {
            return;
        }
        for declared in supertype.methods().iter().filter(|method| method.is_overridable()) {
            if let Some(selected) = class.select(declared).ok().filter(|selected| !is_in_base(selected.holder())) {
                self.call(selected, 0, Cause::Callback);
            }
        }
    }

    /// Selecting also fills the class's interface table, so the executable starts with it filled.
    fn dispatch(&mut self, class: &'static Class, declared: &'static Method) {
        let (distance, cause) = self.virtual_calls[declared];
        if let Ok(selected) = class.select(declared) {
            // A call on a type of the API, such as `Object` or `Iterator`, says little about which objects it meets.
            let holder = declared.holder();
            let is_general = holder.access & access::PUBLIC != 0 && holder.name().starts_with(b"java/");
            self.call(selected, if is_general { distance.max(self.instantiated[class]) } else { distance }, cause);
        }
    }
}
