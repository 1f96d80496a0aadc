//! A quick look over an application, which guides the compilation of its classes. Nothing found here is relied on.

use jaot_classfile::{Constant, Instruction, MethodDescriptor};
use jaot_ir::Budget;
use jaot_vm::{Class, Method, Origin};
use rustc_hash::{FxHashMap, FxHashSet};

/// Bytes of bytecode up to which an application gets each budget, since all of it must compile in seconds.
const BUDGETS: [(usize, Budget); 2] = [(40_000, Budget::GENEROUS), (400_000, Budget::MODERATE)];
/// Beyond this many implementations of a type, it is no use knowing them.
const MAX_LISTED: usize = 64;

#[derive(Clone, Copy)]
enum Instance {
    Of(&'static Class),
    /// The class of a lambda is generated only if it is asked for.
    Lambda(&'static Method, u32),
}

/// What is known of the application as a whole. The default knows nothing.
#[derive(Default)]
pub struct Options {
    bytecode_size: usize,
    /// By supertype.
    instances: FxHashMap<&'static Class, Vec<Instance>>,
}

impl Options {
    /// Looks at the given classes and at every class of the class path that they lead to, which it loads.
    pub fn survey(roots: impl IntoIterator<Item = &'static Class>) -> Self {
        let mut options = Self::default();
        let mut pending: Vec<&'static Class> = roots.into_iter().collect();
        let (mut seen, mut instantiated) = (FxHashSet::default(), FxHashSet::default());
        while let Some(class) = pending.pop() {
            let Some(pool) =
                class.pool().filter(|_| matches!(class.origin, Origin::ClassPath(_)) && seen.insert(class))
            else {
                continue;
            };
            let constants = pool.constants();
            let named = (0..constants.count()).filter(|&index| matches!(constants.get(index), Constant::Class { .. }));
            pending.extend(named.filter_map(|index| pool.class(index).ok()));
            for (method, code) in class.methods().iter().filter_map(|method| Some((method, method.code()?))) {
                options.bytecode_size += code.bytecode.len();
                for (offset, instruction) in code.instructions().flatten() {
                    match instruction {
                        Instruction::New(index) => {
                            if let Some(made) =
                                pool.instantiable_class(index).ok().filter(|&it| instantiated.insert(it))
                            {
                                options.record(made, Instance::Of(made));
                            }
                        }
                        Instruction::InvokeDynamic(index) => {
                            let signature = constants.name_and_type(index).and_then(|it| MethodDescriptor::parse(it.1));
                            let made = signature.ok().and_then(|it| class.loader().load_type(it.result).ok());
                            if let Some(interface) = made.filter(|it| it.is_interface()) {
                                options.record(interface, Instance::Lambda(method, offset));
                            }
                        }
                        _ => {}
                    }
                }
            }
        }
        options
    }

    fn record(&mut self, class: &'static Class, instance: Instance) {
        for supertype in class.lineage().filter(|it| !it.is_interface()).chain(class.all_interfaces()) {
            self.instances.entry(supertype).or_default().push(instance);
        }
    }

    pub(crate) fn budget(&self) -> Budget {
        BUDGETS.iter().find(|(limit, _)| self.bytecode_size <= *limit).map_or(Budget::FRUGAL, |(_, budget)| *budget)
    }

    /// The subtypes that the application makes instances of; only some of them if there are many.
    pub(crate) fn instantiated(&self, supertype: &'static Class) -> Vec<&'static Class> {
        let instances = self.instances.get(supertype).map_or(&[][..], Vec::as_slice);
        let has_lambdas = instances.iter().any(|it| matches!(it, Instance::Lambda(..)));
        let class = |instance: &Instance| match *instance {
            Instance::Of(class) => Some(class),
            Instance::Lambda(method, offset) => method.call_site(offset).generated().map(Method::holder),
        };
        instances.iter().take(if has_lambdas { 4 } else { MAX_LISTED }).filter_map(class).collect()
    }
}
