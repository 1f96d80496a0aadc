//! Deriving a class from a class file (JVMS 5.3.5).

use std::cell::RefCell;
use std::sync::atomic::{AtomicPtr, AtomicU8, AtomicU32, AtomicU64};

use jaot_abi::call::{Entry, VM_ENTRY_ADDRESS};
use jaot_abi::class::{ClassHead, DISPLAY_DEPTH, Shape, flag};
use jaot_classfile::{ClassFile, FormatError, Kind, Member, MethodDescriptor, Mutf8, NEWEST_VERSION, access};

use super::dispatch::{self, VirtualTable};
use super::{Loader, LoaderKind, Pool, layout, unload};
use crate::arena::{self, Arena, Chain, Ptr, Slot, Span};
use crate::model::{Class, Field, Method, Origin, State, StaticLayout, traits};
use crate::table::stable_hash;
use crate::{Object, Result, Throw, root, throw};

/// What makes a class hidden.
#[derive(Clone, Copy, Default)]
pub struct Hidden {
    /// The host of the nest that it joins.
    pub nest_host: Option<&'static Class>,
    /// Whether it can be unloaded before its loader is.
    pub is_weak: bool,
}

/// A request to define a class.
pub struct Definition<'a> {
    pub loader: &'static Loader,
    pub bytes: &'a [u8],
    /// The name that the class file must have. A hidden class takes this name instead.
    pub name: Option<&'a Mutf8>,
    pub origin: Origin,
    pub hidden: Option<Hidden>,
    pub protection_domain: Option<Object>,
}

/// How many classes may wait for their supertypes at once, so that the recursion fits in any thread's stack.
const DEEPEST_LOADING: usize = 128;

thread_local! {
    /// The classes whose supertypes this thread is loading.
    static WAITING: RefCell<Vec<(&'static Loader, &'static Mutf8)>> = const { RefCell::new(Vec::new()) };
}

/// Fails if this thread is loading the supertypes of that class.
pub(super) fn check_circularity(loader: &'static Loader, name: &Mutf8) -> Result<()> {
    let is_waiting = !name.is_empty() && WAITING.with_borrow(|waiting| waiting.contains(&(loader, name)));
    if is_waiting { Err(Throw::new("java/lang/ClassCircularityError", name)) } else { Ok(()) }
}

/// A member of the class file or of its patch.
struct Declared {
    member: Member<'static>,
    from_patch: bool,
    traits: u8,
}

impl<'a> Definition<'a> {
    pub fn new(loader: &'static Loader, bytes: &'a [u8]) -> Self {
        Self { loader, bytes, name: None, origin: Origin::Defined, hidden: None, protection_domain: None }
    }

    pub fn define(self) -> Result<&'static Class> {
        let arena = self.arena()?;
        let file = ClassFile::parse(arena.bytes(self.bytes)).map_err(|error| self.malformed(&error))?;
        let name = match self.name {
            Some(wanted) if wanted != file.name && self.hidden.is_some() => Mutf8::from_bytes(arena.bytes(wanted)),
            Some(wanted) if wanted != file.name => {
                return Err(Throw::new(throw::NO_CLASS_DEF_FOUND, format!("{wanted} (wrong name: {})", file.name)));
            }
            _ => file.name,
        };
        if !self.is_trusted() {
            self.check(&file)?;
        }
        let (superclass, interfaces) = self.load_supertypes(&file)?;
        let class = self.build(arena, &file, name, superclass, &interfaces)?;
        if !self.is_trusted() {
            class.check_supertypes()?;
        }
        if let Some(hidden) = self.hidden {
            arena.keep(hidden.nest_host.unwrap_or(class))?;
            class.nest_host.set(hidden.nest_host.unwrap_or(class));
        }
        class.make_mirror(self.protection_domain)?;
        if self.hidden.is_none() {
            let winner = self.loader.record(class)?;
            if winner != class && matches!(self.origin, Origin::Defined) {
                let (loader, place) = (self.loader.describe(), winner.describe_place_and_parent());
                let message =
                    format!("loader {loader} attempted duplicate {} definition for {winner}. ({place})", winner.noun());
                return Err(Throw::new(throw::LINKAGE, message));
            } else if winner != class {
                return Ok(winner);
            }
        }
        arena.classes().push(class);
        unload::count_definition(arena);
        Ok(class)
    }

    fn arena(&self) -> Result<Arena> {
        match self.origin {
            Origin::CallSite(caller, _) => Ok(Arena::of(caller.get())),
            Origin::Defined => {
                unload::make_room()?;
                let is_weak = self.hidden.is_some_and(|hidden| hidden.is_weak);
                Ok(if is_weak { Arena::unloadable() } else { Arena::of(self.loader) })
            }
            _ => Ok(Arena::PERMANENT),
        }
    }

    fn is_trusted(&self) -> bool {
        self.loader.is_boot() || matches!(self.origin, Origin::Jdk | Origin::CallSite(..))
    }

    fn malformed(&self, error: &FormatError) -> Throw {
        let name = self.name.map_or_else(|| "<Unknown>".to_owned(), Mutf8::to_string);
        match error {
            FormatError::Version { major, minor } if *major > NEWEST_VERSION => Throw::new(
                throw::UNSUPPORTED_CLASS_VERSION,
                format!(
                    "{name} has been compiled by a more recent version of the Java Runtime (class file version \
                     {major}.{minor}), this version of the Java Runtime only recognizes class file versions up to \
                     {NEWEST_VERSION}.0"
                ),
            ),
            FormatError::Version { .. } => Throw::new(throw::UNSUPPORTED_CLASS_VERSION, format!("{name}: {error}")),
            FormatError::Truncated => Throw::new(throw::CLASS_FORMAT, error),
            FormatError::TrailingBytes => Throw::new(throw::CLASS_FORMAT, format!("{error} {name}")),
            _ => Throw::new(throw::CLASS_FORMAT, format!("{error} in class file {name}")),
        }
    }

    fn check(&self, file: &ClassFile) -> Result<()> {
        if file.name.starts_with(b"java/") && self.loader.kind != LoaderKind::Platform {
            let message = format!("Prohibited package name: {}", file.name.package().dotted());
            return Err(Throw::new("java/lang/SecurityException", message));
        }
        Ok(jaot_verifier::FormatRules { preview: crate::vm().options.preview }.check(file)?)
    }

    fn load_supertypes(&self, file: &ClassFile<'static>) -> Result<(Option<&'static Class>, Vec<&'static Class>)> {
        // A hidden class may well extend the class whose name is in its class file.
        let key = (self.loader, if self.hidden.is_some() { Mutf8::new("") } else { file.name });
        check_circularity(key.0, key.1)?;
        if WAITING.with_borrow(Vec::len) >= DEEPEST_LOADING {
            return Err(Throw::new("java/lang/StackOverflowError", format!("loading the supertypes of {}", file.name)));
        }
        WAITING.with_borrow_mut(|waiting| waiting.push(key));
        let interfaces: Result<Vec<_>> = file.interfaces.iter().map(|name| self.loader.load(name)).collect();
        let loaded =
            interfaces.and_then(|it| Ok((file.super_name.map(|name| self.loader.load(name)).transpose()?, it)));
        WAITING.with_borrow_mut(Vec::pop);
        loaded
    }

    fn build(
        &self,
        arena: Arena,
        file: &ClassFile<'static>,
        name: &'static Mutf8,
        superclass: Option<&'static Class>,
        interfaces: &[&'static Class],
    ) -> Result<&'static Class> {
        let patch = matches!(self.origin, Origin::Jdk).then(|| jaot_jdk_subset::patch(name)).flatten();
        let patch = patch.map(|bytes| ClassFile::parse(arena::bytes(bytes)).expect("javac's output"));
        let mut fields = self.declared(file, &file.fields, false);
        let mut methods = self.declared(file, &file.methods, false);
        if let Some(patch) = &patch {
            merge_fields(&mut fields, self.declared(patch, &patch.fields, true));
            merge_methods(&mut methods, self.declared(patch, &patch.methods, true));
        }
        let is_interface = file.access & access::INTERFACE != 0;
        let hashes: Vec<u32> =
            methods.iter().map(|it| Method::signature_hash(it.member.name, it.member.descriptor)).collect();
        let members = methods.iter().map(|it| &it.member).zip(hashes.iter().copied());
        let table = VirtualTable::plan(self.loader, name, file.access, superclass, members)?;
        let this = reserve_class(arena, table.length());
        let pools = [Some(file), patch.as_ref()].map(|file| file.map(|file| Ptr::new(Pool::new(arena, file, this))));

        let mut built = Vec::with_capacity(methods.len());
        for (index, Declared { member, from_patch, traits }) in methods.iter().enumerate() {
            built.push(Method {
                entry: AtomicU64::new(0),
                body: AtomicPtr::default(),
                vtable_index: table.indices[index],
                hash: hashes[index],
                access: member.access,
                traits: traits | if self.hidden.is_some() { traits::HIDDEN } else { 0 },
                result: MethodDescriptor::parse(member.descriptor)
                    .map_err(|error| self.malformed(&error))?
                    .result_kind(),
                holder: this,
                pool: pools[usize::from(*from_patch)].expect("the member's class file"),
                call_sites: Chain::default(),
                name: Span::new(member.name),
                descriptor: Span::new(member.descriptor),
                attributes: member.attributes,
            });
        }
        let methods = arena.list(built);
        methods.iter().for_each(|it| {
            it.entry.store(Entry::new(it.address(), VM_ENTRY_ADDRESS).0, std::sync::atomic::Ordering::Relaxed)
        });

        let mut fields: Vec<Field> = fields
            .iter()
            .map(|Declared { member, traits, .. }| Field {
                access: member.access,
                traits: *traits,
                kind: Kind::of(member.descriptor),
                offset: 0,
                attributes: member.attributes,
                holder: this,
                name: Span::new(member.name),
                descriptor: Span::new(member.descriptor),
            })
            .collect();
        let mut class = blank_class(name, self.origin, self.loader, superclass);
        class.static_layout = layout::place_statics(&mut fields);
        layout::place_instance_fields(arena, &mut class, &mut fields);
        class.access = file.access;
        class.head.flags |= if is_interface { flag::INTERFACE } else { 0 }
            | if file.access & (access::INTERFACE | access::ABSTRACT) != 0 { flag::ABSTRACT } else { 0 }
            | if self.hidden.is_some() { flag::HIDDEN } else { 0 };
        class.interfaces = Span::new(arena.list(interfaces.iter().map(|&it| Ptr::new(it))));
        class.pool = pools[0];
        class.fields = Span::new(arena.list(fields));
        class.methods = Span::new(methods);
        class.vtable_length = table.length();
        let supertypes = superclass.iter().chain(interfaces).copied();
        let class = finish_class(arena, this, class, superclass, supertypes, is_interface);
        table.fill(class);
        Ok(class)
    }

    fn declared(&self, file: &ClassFile<'static>, members: &[Member<'static>], from_patch: bool) -> Vec<Declared> {
        let privileged = matches!(self.loader.kind, LoaderKind::Boot | LoaderKind::Platform);
        let declare = |&member: &Member<'static>| {
            let annotations = if privileged { member.attributes.annotation_types(file.pool()) } else { Vec::new() };
            Declared {
                member,
                from_patch,
                traits: annotations.into_iter().fold(0, |all, it| all | annotation_trait(it)),
            }
        };
        members.iter().map(declare).collect()
    }
}

fn annotation_trait(annotation: &Mutf8) -> u8 {
    match &**annotation {
        b"Ljdk/internal/vm/annotation/Hidden;" | b"Ljava/lang/invoke/LambdaForm$Compiled;" => traits::HIDDEN,
        b"Ljdk/internal/reflect/CallerSensitive;" => traits::CALLER_SENSITIVE,
        b"Ljdk/internal/vm/annotation/ForceInline;" => traits::FORCE_INLINE,
        b"Ljdk/internal/vm/annotation/DontInline;" => traits::DONT_INLINE,
        b"Ljdk/internal/vm/annotation/IntrinsicCandidate;" => traits::INTRINSIC,
        b"Ljdk/internal/vm/annotation/Stable;" => traits::STABLE,
        _ => 0,
    }
}

fn counterpart<'m>(members: &'m mut [Declared], patch: &Declared) -> Option<&'m mut Declared> {
    members.iter_mut().find(|it| it.member.name == patch.member.name && it.member.descriptor == patch.member.descriptor)
}

fn merge_fields(fields: &mut Vec<Declared>, patch: Vec<Declared>) {
    for field in patch {
        match counterpart(fields, &field) {
            Some(original) if field.member.access & access::FINAL == 0 => original.traits |= traits::REASSIGNED,
            Some(_) => {}
            None => fields.push(Declared { traits: field.traits | traits::INJECTED, ..field }),
        }
    }
}

fn merge_methods(methods: &mut Vec<Declared>, mut patch: Vec<Declared>) {
    for alias in &mut patch {
        let Member { name, descriptor, .. } = alias.member;
        let is_meant = |it: &&Declared| {
            name.strip_prefix(b"original$") == Some(it.member.name) && it.member.descriptor == descriptor
        };
        if let Some(original) = methods.iter().find(is_meant) {
            *alias = Declared { member: Member { name, ..original.member }, ..*original };
        }
    }
    for method in patch.into_iter().filter(|method| !method.member.name.starts_with(b"<")) {
        match counterpart(methods, &method) {
            Some(_) if method.member.access & access::NATIVE != 0 => {}
            Some(original) => *original = Declared { traits: method.traits | original.traits, ..method },
            None => methods.push(Declared { traits: method.traits | traits::INJECTED, ..method }),
        }
    }
}

/// Room for a class and, below it, its virtual table. The pointer may be followed once `finish_class` has run.
pub(super) fn reserve_class(arena: Arena, vtable_length: u32) -> Ptr<Class> {
    let table_size = size_of::<Entry>() * vtable_length as usize;
    // SAFETY: nothing follows the pointer before the class is written.
    unsafe { Ptr::promised(arena.reserve(table_size + size_of::<Class>()) + table_size) }
}

/// A class with no members and no supertypes but its superclass.
pub(super) fn blank_class(
    name: &'static Mutf8,
    origin: Origin,
    loader: &'static Loader,
    superclass: Option<&'static Class>,
) -> Class {
    let cloneable = if loader.is_boot() && name == "java/lang/Cloneable" { flag::CLONEABLE } else { 0 };
    Class {
        head: ClassHead {
            shape: Shape::Instance,
            state: AtomicU8::new(State::Loaded as u8),
            flags: cloneable,
            secondary_hash: (stable_hash(name) % 64) as u8,
            interface_table: AtomicU64::new(dispatch::empty_interface_table()),
            ..ClassHead::default()
        },
        access: access::PUBLIC | access::FINAL | access::ABSTRACT,
        origin,
        name: Span::new(name),
        superclass: superclass.map(Ptr::new),
        interfaces: Span::new(arena::list([])),
        secondaries: Span::new(arena::list([])),
        loader: Ptr::new(loader),
        module: Ptr::new(loader.module_of(name)),
        pool: None,
        fields: Span::new(arena::list([])),
        methods: Span::new(arena::list([])),
        vtable_length: 0,
        fields_end: 0,
        static_layout: StaticLayout::default(),
        statics: AtomicU32::new(0),
        nest_host: Slot::default(),
        failure: Slot::default(),
    }
}

/// Records the supertypes and puts the class in its place. It inherits the display of `parent`.
pub(super) fn finish_class(
    arena: Arena,
    this: Ptr<Class>,
    mut class: Class,
    parent: Option<&'static Class>,
    supertypes: impl Iterator<Item = &'static Class>,
    is_secondary: bool,
) -> &'static Class {
    let depth = parent.map_or(0, |parent| usize::from(parent.head.depth) + 1);
    let depth = if is_secondary { DISPLAY_DEPTH } else { depth.min(DISPLAY_DEPTH) };
    class.head.depth = depth as u8;
    class.head.display = parent.map_or([0; DISPLAY_DEPTH], |parent| parent.head.display);
    let mut secondaries = Vec::new();
    match class.head.display.get_mut(depth) {
        Some(own) => *own = this.address(),
        None => secondaries.push((class.head.secondary_hash, this)),
    }
    for supertype in supertypes {
        class.head.flags |= supertype.head.flags & flag::CLONEABLE;
        secondaries.extend(supertype.secondaries.get().iter().map(|&it| (it.head.secondary_hash, it)));
    }
    secondaries.sort_by_key(|&(hash, it)| (hash, it.address()));
    secondaries.dedup_by_key(|(_, it)| it.address());
    let is_first_with_hash = |&(hash, _): &(u8, _)| {
        let before = class.head.secondary_bits;
        class.head.secondary_bits |= 1 << hash;
        before != class.head.secondary_bits
    };
    let (mut ordered, collided): (Vec<_>, Vec<_>) = secondaries.into_iter().partition(is_first_with_hash);
    ordered.extend(collided);
    let secondaries = arena.list(ordered.into_iter().map(|(_, it)| it));
    class.head.secondaries = secondaries.as_ptr() as u32;
    class.secondaries = Span::new(secondaries);
    // SAFETY: `reserve_class` made room there, and no one has looked yet.
    unsafe { (this.address() as usize as *mut Class).write(class) };
    this.get()
}

pub(crate) fn define_primitive(kind: Kind) -> &'static Class {
    let name = Mutf8::from_bytes(arena::bytes(kind.name().as_bytes()));
    let mut class = blank_class(name, Origin::Primitive(kind), Loader::boot(), None);
    class.head.flags = flag::PRIMITIVE | flag::ABSTRACT;
    class.set_state(State::Initialized);
    let arena = Arena::PERMANENT;
    let class = finish_class(arena, reserve_class(arena, 0), class, None, std::iter::empty(), false);
    root().classes.push(class);
    class
}
