//! A hierarchy over raw class files, to verify without a VM.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::io;
use std::sync::{Arc, PoisonError, RwLock};

use jaot_classfile::{ClassFile, Member, Mutf8, access};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::version::JAVA_17;
use crate::{ClassFacts, Failure, FormatRules, Hierarchy, Rejection, verify};

/// Far beyond real hierarchies, and well within a thread's stack.
const DEEPEST_HIERARCHY: usize = 512;
const SHARDS: usize = 32;
const TOO_DEEP: &str = "is in a hierarchy more than 512 levels deep";
const CIRCULAR: &str = "inherits from it";

/// Why a class that another needs is unavailable. That is no fault of the class being checked, unless it is
/// `Incompatible`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LoadError {
    #[error("class {0} is missing")]
    Missing(String),
    #[error("class {name} is unusable: {reason}")]
    Unusable { name: String, reason: String },
    #[error("class {name} cannot inherit from {supertype}, which {reason}")]
    Incompatible { name: String, supertype: String, reason: &'static str },
}

/// What is kept of a class.
struct Summary {
    name: Box<[u8]>,
    access: u16,
    /// How many superclasses it has.
    depth: usize,
    superclass: Option<Arc<Summary>>,
    /// The permitted subclasses, if it is sealed.
    permitted: Option<Vec<Box<[u8]>>>,
    /// The flags of each member, by its name and descriptor. Empty unless the class can be a superclass.
    members: FxHashMap<Box<[u8]>, u16>,
}

impl Summary {
    fn new(class: &ClassFile<'_>, superclass: Option<Arc<Self>>) -> Self {
        let depth = superclass.as_ref().map_or(0, |superclass| superclass.depth + 1);
        let (pool, members) = (class.pool(), FxHashMap::default());
        let permitted =
            class.attributes.indices(pool, "PermittedSubclasses").filter(|_| class.major_version >= JAVA_17);
        let name_at = |index| Some((**pool.class_name(index).ok()?).into());
        let permitted = permitted.map(|indices| indices.into_iter().filter_map(name_at).collect());
        Self { name: (**class.name).into(), access: class.access, depth, superclass, permitted, members }
    }

    fn ancestry(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |class| class.superclass.as_deref())
    }

    fn shares_package(&self, class: &ClassFile<'_>) -> bool {
        Mutf8::from_bytes(&self.name).package() == class.name.package()
    }

    fn permits(&self, class: &ClassFile<'_>) -> bool {
        self.permitted.as_ref().is_none_or(|names| {
            names.iter().any(|name| **name == **class.name)
                && (class.access & access::PUBLIC != 0 || self.shares_package(class))
        })
    }

    fn has_final_method_of(&self, subclass: &ClassFile<'_>) -> bool {
        let can_override = |method: &&Member<'_>| {
            method.access & (access::PRIVATE | access::STATIC) == 0 && !method.name.starts_with(b"<")
        };
        subclass.methods.iter().filter(can_override).any(|method| {
            let key = member_key(method.name, method.descriptor);
            self.ancestry().any(|class| {
                class.members.get(&key).is_some_and(|flags| {
                    flags & (access::FINAL | access::PRIVATE) == access::FINAL
                        && (flags & (access::PUBLIC | access::PROTECTED) != 0 || class.shares_package(subclass))
                })
            })
        })
    }
}

type Loaded = Result<Arc<Summary>, LoadError>;
type Shard = RwLock<FxHashMap<Box<[u8]>, Loaded>>;

/// Classes that share one name space, as if one loader defined them all. Threads can check classes at the same time.
pub struct ClassSet<F> {
    find: F,
    rules: FormatRules,
    shards: [Shard; SHARDS],
}

fn incompatible(class: &ClassFile<'_>, supertype: &Mutf8, reason: &'static str) -> LoadError {
    LoadError::Incompatible { name: class.name.dotted(), supertype: supertype.dotted(), reason }
}

fn member_key(name: &[u8], descriptor: &[u8]) -> Box<[u8]> {
    // No name holds a zero byte.
    [name, &[0], descriptor].concat().into()
}

impl<'b, F: Fn(&Mutf8) -> io::Result<Option<Cow<'b, [u8]>>>> ClassSet<F> {
    /// `find` returns the class file for a name such as `java/lang/String`.
    pub fn new(rules: FormatRules, find: F) -> Self {
        Self { find, rules, shards: Default::default() }
    }

    /// Parses a class file, checks its format, loads its supertypes and verifies it.
    pub fn check(&self, bytes: &[u8]) -> Result<(), Failure<LoadError>> {
        let class = ClassFile::parse(bytes).map_err(Rejection::from)?;
        self.rules.check(&class)?;
        let superclass = self.load_supertypes(&class, &mut Vec::new()).map_err(Failure::Hierarchy)?;
        // The verifier asks only about the members of superclasses.
        let current = Summary::new(&class, superclass);
        // A cached supertype may descend from the set's own copy of this class.
        let is_circular = current.ancestry().skip(1).any(|class| class.name == current.name);
        if let Some(supertype) = class.super_name.filter(|_| is_circular) {
            return Err(Failure::Hierarchy(incompatible(&class, supertype, CIRCULAR)));
        }
        let mut view = View { set: self, classes: Vec::new() };
        view.add(&Arc::new(current));
        verify(&class, &mut view)
    }

    /// `pending` holds the classes whose supertypes are being loaded.
    fn load(&self, name: &Mutf8, pending: &mut Vec<Box<[u8]>>) -> Loaded {
        let shard = &self.shards[(FxBuildHasher.hash_one(name) >> 32) as usize % SHARDS];
        if let Some(loaded) = shard.read().unwrap_or_else(PoisonError::into_inner).get(&**name) {
            return loaded.clone();
        }
        let loaded = self.read(name, pending);
        // No lock is held while reading, so two threads may read the same class, but none waits for another.
        shard.write().unwrap_or_else(PoisonError::into_inner).entry((**name).into()).or_insert(loaded).clone()
    }

    fn read(&self, name: &Mutf8, pending: &mut Vec<Box<[u8]>>) -> Loaded {
        let unusable = |reason: String| LoadError::Unusable { name: name.dotted(), reason };
        let bytes = (self.find)(name).map_err(|error| unusable(error.to_string()))?;
        let bytes = bytes.ok_or_else(|| LoadError::Missing(name.dotted()))?;
        let class = ClassFile::parse(&bytes).map_err(|error| unusable(error.to_string()))?;
        if class.name != name {
            return Err(unusable(format!("its file holds the class {}", class.name.dotted())));
        }
        let superclass = self.load_supertypes(&class, pending)?;
        let members = class
            .fields
            .iter()
            .chain(&class.methods)
            .filter(|_| class.access & (access::FINAL | access::INTERFACE) == 0);
        let members = members.map(|member| (member_key(member.name, member.descriptor), member.access)).collect();
        Ok(Arc::new(Summary { members, ..Summary::new(&class, superclass) }))
    }

    /// Returns the superclass.
    fn load_supertypes(
        &self,
        class: &ClassFile<'_>,
        pending: &mut Vec<Box<[u8]>>,
    ) -> Result<Option<Arc<Summary>>, LoadError> {
        pending.push((**class.name).into());
        let mut load = |supertype: &Mutf8, must_be_interface: bool| {
            let reason = if pending.iter().any(|name| **name == **supertype) {
                CIRCULAR
            } else if pending.len() > DEEPEST_HIERARCHY {
                TOO_DEEP
            } else {
                let loaded = self.load(supertype, pending)?;
                match (loaded.access & access::INTERFACE != 0, must_be_interface) {
                    (true, false) => "is an interface",
                    (false, true) => "is not an interface",
                    _ if loaded.access & access::FINAL != 0 => "is final",
                    _ if !loaded.permits(class) => "is sealed against it",
                    (false, _) if loaded.has_final_method_of(class) => "has a final method that it overrides",
                    _ if loaded.depth >= DEEPEST_HIERARCHY => TOO_DEEP,
                    _ => return Ok(loaded),
                }
            };
            Err(incompatible(class, supertype, reason))
        };
        let interfaces = class.interfaces.iter().try_for_each(|interface| load(interface, true).map(drop));
        let superclass = interfaces.and_then(|()| class.super_name.map(|name| load(name, false)).transpose());
        pending.pop();
        superclass
    }
}

/// The set as one class sees it. A class is a position in `classes`.
struct View<'s, F> {
    set: &'s ClassSet<F>,
    /// Each class with its superclass. The current class is first.
    classes: Vec<(Arc<Summary>, Option<usize>)>,
}

impl<F> View<'_, F> {
    fn add(&mut self, class: &Arc<Summary>) -> usize {
        // By name, so that the class being checked stands in for the set's own copy of it.
        self.classes.iter().position(|(known, _)| known.name == class.name).unwrap_or_else(|| {
            let position = self.classes.len();
            self.classes.push((class.clone(), None));
            self.classes[position].1 = class.superclass.as_ref().map(|superclass| self.add(superclass));
            position
        })
    }
}

impl<'b, F: Fn(&Mutf8) -> io::Result<Option<Cow<'b, [u8]>>>> Hierarchy for View<'_, F> {
    type Class = usize;
    type Error = LoadError;

    fn current(&self) -> usize {
        0
    }

    fn load(&mut self, name: &Mutf8) -> Result<usize, LoadError> {
        self.set.load(name, &mut Vec::new()).map(|class| self.add(&class))
    }

    fn facts(&self, class: usize) -> ClassFacts<'_, usize> {
        let (summary, superclass) = &self.classes[class];
        let is_interface = summary.access & access::INTERFACE != 0;
        ClassFacts {
            name: Mutf8::from_bytes(&summary.name),
            is_interface,
            superclass: *superclass,
            shares_loader: true,
        }
    }

    fn member_access(&self, class: usize, name: &Mutf8, descriptor: &Mutf8) -> Option<u16> {
        self.classes[class].0.members.get(&member_key(name, descriptor)).copied()
    }
}
