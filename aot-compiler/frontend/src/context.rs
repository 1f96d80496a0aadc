//! Answers the optimiser's questions from the VM's classes.

use std::cell::RefCell;
use std::sync::{Arc, LazyLock, Mutex};

use jaot_classfile::{Kind, Mutf8};
use jaot_ir::{
    Access, Alias, ClassId, ClassInfo, Constant, Fault, FieldId, FieldInfo, Graph, Guess, Inlining, JavaOp, Knowledge,
    MethodId, MethodInfo, Named, ObjectId, Op, Ordering, Slot, Symbol, SymbolId, SymbolKind, Template, VirtualCall,
    World, passes,
};
use jaot_vm::{Class, Field, KnownField, Method, Origin, compiler, known, traits};
use rustc_hash::FxHashMap;

use crate::constants::{Interner, Provenance, STRING, is_call_site_target};
use crate::ids::{Get, Id, storage_of, type_of};
use crate::{Options, guesses, intrinsics, parse, symbols};

/// The compilation of one method.
pub struct Context<'a> {
    pub root: &'static Method,
    /// `None` while the result must suit every application.
    pub application: Option<&'a Options>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Addressable {
    Named(Named),
    CallSite(MethodId, u32),
}

static SYMBOLS: LazyLock<Interner<Addressable>> = LazyLock::new(Interner::new);
static TEMPLATES: LazyLock<Mutex<FxHashMap<MethodId, Option<Arc<Template>>>>> = LazyLock::new(Mutex::default);
static VM_CLASS: KnownField<i32> = KnownField::new("java/lang/Class", "vmClass");

thread_local! {
    static FIELDS: RefCell<FxHashMap<FieldId, FieldInfo>> = RefCell::default();
}

/// The class whose code this class's stands in for.
fn host(class: &'static Class) -> &'static Class {
    if let Origin::CallSite(caller, _) = class.origin { host(caller.get().holder()) } else { class }
}

impl Context<'_> {
    pub fn call_site_symbol(&self, method: &Method, offset: u32) -> SymbolId {
        SymbolId(SYMBOLS.number(Addressable::CallSite(method.id(), offset)))
    }

    /// What the verifier guarantees of a value that `user` declares with this descriptor. It checks no interfaces.
    pub fn declared(&self, user: &Class, descriptor: &Mutf8) -> Knowledge {
        match Kind::of(descriptor) {
            Kind::Void => Knowledge::any(type_of(Kind::Void)),
            Kind::Boolean => Knowledge::range(0, 1),
            Kind::Reference => {
                let class = user.loader().load_type(descriptor).ok().filter(|class| symbols::has_symbol(class));
                let trusted = class.and_then(|class| match class.element().is_interface() {
                    true => class.is_array().then(|| known::OBJECT.get().array_class().ok())?,
                    false => Some(class),
                });
                trusted.map_or(Knowledge::any(jaot_ir::Type::Ref), |class| Knowledge::instance(class.id(), self))
            }
            kind => Knowledge::stored_as(storage_of(kind)),
        }
    }

    fn describe_field(&self, field: &'static Field) -> FieldInfo {
        let holder = field.holder();
        let offset =
            if field.is_static() { field.static_address() - holder.mirror().address() } else { field.offset as usize };
        let hash = holder
            .name()
            .iter()
            .chain(field.name().iter())
            .fold(0u32, |hash, &byte| hash.wrapping_mul(0x0100_0193) ^ u32::from(byte));
        let ordering = match field.is_volatile() {
            true => Ordering::SeqCst,
            // The collector clears it.
            false if field.name() == "referent" && holder.name() == "java/lang/ref/Reference" => Ordering::Relaxed,
            false => Ordering::Plain,
        };
        let is_in_string = holder == STRING.get();
        let is_coder = field.name() == "coder" && (is_in_string || holder.name() == "java/lang/AbstractStringBuilder");
        let knowledge = match holder.origin {
            // The one instance of a lambda that captures nothing.
            Origin::CallSite(..) if field.is_static() && field.name() == "LAMBDA_INSTANCE$" => {
                Knowledge::exactly(holder.id())
            }
            _ if is_coder => Knowledge::range(0, 1),
            _ if is_in_string && field.name() == "value" => self.declared(holder, field.descriptor()).not_null(),
            _ => self.declared(holder, field.descriptor()),
        };
        FieldInfo {
            access: Access { ordering, ..Access::plain(storage_of(field.kind), offset as i32, Alias::field(hash)) },
            holder: (!field.is_static()).then(|| holder.id()),
            knowledge,
            is_final: field.is_final() && !field.has(traits::REASSIGNED) && !is_call_site_target(field),
            immutable: is_immutable(field),
            usually_zero: is_coder,
        }
    }
}

/// Reflection can change the other final fields, but not in the JDK's closed modules.
fn is_immutable(field: &'static Field) -> bool {
    let holder = field.holder();
    let is_special = field.has(traits::REASSIGNED) || is_call_site_target(field) || holder.name() == "java/lang/System";
    if is_special || !field.is_final() || !field.is_trusted_final() && !crate::is_jdk(holder) {
        return false;
    }
    // Before version 53, any method of a class could write its final fields.
    holder.pool().is_some_and(|pool| pool.major_version >= 53)
        || guesses::stores(field).all(|(method, _)| method.name().starts_with(b"<"))
}

impl World for Context<'_> {
    fn class(&self, class: ClassId) -> ClassInfo {
        let class = class.get();
        ClassInfo {
            superclass: class.superclass().map(Id::id),
            component: class.component().filter(|component| !component.is_primitive()).map(Id::id),
            is_array: class.is_array(),
            is_interface: class.is_interface(),
            is_final: class.is_leaf(),
            size: class.head.base_size,
            depth: class.head.depth,
            secondary_hash: class.head.secondary_hash,
        }
    }

    fn is_subtype(&self, class: ClassId, supertype: ClassId) -> bool {
        class == supertype || class.get().is_subtype_of(supertype.get())
    }

    fn is_initialized(&self, class: ClassId) -> bool {
        let own = self.root.holder();
        own.id() == class || host(own).lineage().any(|it| it.id() == class)
    }

    fn field(&self, field: FieldId) -> FieldInfo {
        FIELDS.with_borrow_mut(|fields| *fields.entry(field).or_insert_with(|| self.describe_field(field.get())))
    }

    fn method(&self, method: MethodId) -> MethodInfo {
        let method = method.get();
        let slot = match method.holder().is_interface() {
            _ if !method.is_overridable() => Slot::Fixed,
            true => Slot::Interface { hash: method.interface_hash() },
            false => Slot::Virtual { index: method.vtable_index },
        };
        let inlining = match (method.has(traits::DONT_INLINE), method.has(traits::FORCE_INLINE)) {
            (true, _) => Inlining::Never,
            (_, true) => Inlining::Always,
            _ => Inlining::ByCost,
        };
        let bytecode_size = method.code().map_or(0, |code| code.bytecode.len() as u32);
        MethodInfo {
            holder: method.holder().id(),
            slot,
            is_abstract: method.is_abstract(),
            inlining,
            is_library: crate::is_jdk(method.holder()),
            bytecode_size,
        }
    }

    fn select(&self, class: ClassId, method: MethodId) -> Option<MethodId> {
        let (class, method) = (class.get(), method.get());
        if class.is_interface() || !class.is_subtype_of(method.holder()) {
            return None;
        }
        let selected = match method.holder().is_interface() {
            _ if !method.is_overridable() => method,
            true => class.select_interface_method(method).ok()?,
            false => class.virtual_method(method.vtable_index),
        };
        Some(selected.id())
    }

    fn catches(&self, method: MethodId, bytecode_index: u16, fault: Fault) -> bool {
        let (method, thrown) = (method.get(), parse::exception_class(fault));
        let handlers = method.code().into_iter().flat_map(|code| code.handlers());
        method.is_synchronized()
            || handlers.filter(|handler| handler.covers(bytecode_index.into())).any(|handler| {
                handler.catch_type == 0
                    || !method.pool().class(handler.catch_type).is_ok_and(|it| !thrown.is_subtype_of(it))
            })
    }

    fn template(&self, method: MethodId) -> Option<Arc<Template>> {
        if let Some(known) = jaot_vm::lock(&TEMPLATES).get(&method) {
            return known.clone();
        }
        let context = Context { root: method.get(), application: None };
        let template = parse::parse(&context, method.get()).ok().and_then(|mut graph| {
            passes::prepare(&mut graph, &context);
            // A frame state describes one frame, so what may leave for the interpreter has a frame to itself.
            let deoptimizes = graph.insts().any(|(_, inst)| matches!(graph[inst].op, Op::Java(JavaOp::Deoptimize(_))));
            (!deoptimizes).then(|| Arc::new(Template::new(graph)))
        });
        jaot_vm::lock(&TEMPLATES).insert(method, template.clone());
        template
    }

    fn intrinsic(&self, method: MethodId, args: &[Knowledge]) -> Option<Graph> {
        intrinsics::expand(self, method.get(), args)
    }

    fn result_at(&self, method: MethodId, frames: &mut dyn Iterator<Item = MethodId>) -> Option<ObjectId> {
        let method = method.get();
        if method.name() != "getCallerClass" || method.holder().name() != "jdk/internal/reflect/Reflection" {
            return None;
        }
        // A walk of the stack skips some of the JDK's frames, but none of the class path's.
        let (asker, caller) = (frames.next()?.get(), frames.next()?.get().holder());
        (asker.has(traits::CALLER_SENSITIVE) && matches!(caller.origin, Origin::ClassPath(_)))
            .then(|| self.mirror(caller.id()))
    }

    fn guesses(&self, call: VirtualCall) -> Vec<Guess> {
        guesses::guess(self, call)
    }

    fn mirror(&self, class: ClassId) -> ObjectId {
        Provenance::Mirror(class.get()).id()
    }

    fn mirrored(&self, object: ObjectId) -> Option<ClassId> {
        if let Provenance::Mirror(class) = Provenance::of(object) { Some(class.id()) } else { None }
    }

    fn mirrored_offset(&self) -> i32 {
        VM_CLASS.field().offset as i32
    }

    fn class_of(&self, object: ObjectId) -> ClassId {
        Provenance::of(object).class().id()
    }

    fn same_object(&self, a: ObjectId, b: ObjectId) -> Option<bool> {
        Provenance::of(a).is_same_as(Provenance::of(b))
    }

    fn length_of(&self, array: ObjectId) -> Option<i32> {
        Provenance::of(array).length()
    }

    fn constant_field(&self, object: ObjectId, field: FieldId) -> Option<Constant> {
        Provenance::of(object).field(field.get())
    }

    fn constant_element(&self, array: ObjectId, index: i32) -> Option<Constant> {
        Provenance::of(array).element(index)
    }

    fn symbol_of(&self, named: Named) -> SymbolId {
        SymbolId(SYMBOLS.number(Addressable::Named(named)))
    }

    fn symbol(&self, symbol: SymbolId) -> Symbol {
        let (kind, name) = match SYMBOLS.get(symbol.0) {
            Addressable::Named(Named::Class(class)) => (SymbolKind::Data, symbols::class_symbol(class.get())),
            Addressable::Named(Named::Method(method)) => (SymbolKind::Data, symbols::method_symbol(method.get())),
            Addressable::Named(Named::Code(method)) => (SymbolKind::Code, symbols::method_symbol(method.get())),
            Addressable::Named(Named::Object(object)) => (SymbolKind::Data, Provenance::of(object).symbol()),
            Addressable::Named(Named::External(name)) => (SymbolKind::External, name.to_owned()),
            Addressable::CallSite(method, offset) => {
                (SymbolKind::Data, symbols::call_site_symbol(method.get(), offset))
            }
        };
        Symbol { kind, name }
    }
}

/// Whether code of `context`'s method has to make sure that the class is initialised.
pub fn needs_initialization(context: &Context, class: &'static Class) -> bool {
    !context.is_initialized(class.id()) && !compiler::is_initialized_in_image(class)
}
