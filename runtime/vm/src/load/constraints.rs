//! Loader constraints (JVMS 5.3.4): where code of two loaders meets, both must mean the same class by a name.

use std::sync::{LazyLock, Mutex};

use jaot_classfile::{Kind, MethodDescriptor, Mutf8, access, descriptor};
use jaot_heap::{UNIT_SPACE, unit_of};
use rustc_hash::FxHashMap;

use super::{Loader, LoaderKind};
use crate::arena::Arena;
use crate::model::{Class, Field, Method};
use crate::{Result, Throw, lock, root, throw};

/// What binds a loader that has not loaded a name yet.
#[derive(Default)]
struct Constraint {
    class: Option<&'static Class>,
    /// Until there is a class, the loaders that must agree with this one.
    partners: Vec<&'static Loader>,
}

/// The constraints on one name.
#[derive(Default)]
struct Constraints(FxHashMap<&'static Loader, Constraint>);

static BY_NAME: LazyLock<Mutex<FxHashMap<Vec<u8>, Constraints>>> = LazyLock::new(Mutex::default);

impl Loader {
    /// The built-in loaders always agree, so one stands for all.
    fn party(&'static self) -> &'static Self {
        if self.kind == LoaderKind::Custom { self } else { Self::application() }
    }

    fn sees(&self, name: &Mutf8) -> Option<&'static Class> {
        match self.kind {
            LoaderKind::Custom => self.loaded(name),
            _ => root().loaders.iter().find_map(|loader| loader.loaded(name)),
        }
    }

    /// Enters a class under its name unless that is taken, and returns what the name then means.
    pub(super) fn record(&'static self, class: &'static Class) -> Result<&'static Class> {
        Arena::of(self).keep(class)?;
        let mut by_name = lock(&BY_NAME);
        if let Some(constraints) = by_name.get_mut(&**class.name()).filter(|_| self.loaded(class.name()).is_none()) {
            if let Some(other) = constraints.0.get(self.party()).and_then(|it| it.class).filter(|&it| it != class) {
                return Err(self.violation(class, other));
            }
            constraints.require(self.party(), class);
            constraints.0.remove(self.party());
        }
        Ok(self.classes.insert(class))
    }

    fn violation(&self, class: &Class, other: &Class) -> Throw {
        let (noun, place) = (other.noun(), other.describe_place_and_parent());
        violation(format!(
            ": loader {} wants to load {} {class}. A different {noun} with the same name was previously loaded by {}. \
             ({place})",
            self.describe(),
            class.noun(),
            other.loader().describe()
        ))
    }
}

impl Constraints {
    fn require(&mut self, loader: &'static Loader, class: &'static Class) {
        let mut bound = vec![loader];
        while let Some(loader) = bound.pop() {
            if loader.sees(class.name()).is_none() {
                let constraint = self.0.entry(loader).or_default();
                constraint.class = Some(class);
                bound.append(&mut constraint.partners);
            }
        }
    }

    /// Binds two loaders together, unless they already disagree.
    fn join(&mut self, name: &Mutf8, loaders: [&'static Loader; 2]) -> bool {
        match loaders.map(|loader| loader.sees(name).or_else(|| self.0.get(loader)?.class)) {
            [Some(one), Some(other)] => return one == other,
            [Some(class), None] => self.require(loaders[1], class),
            [None, Some(class)] => self.require(loaders[0], class),
            [None, None] => {
                // A built-in loader may have thousands of partners, so the custom one is searched.
                let [custom, other] =
                    if loaders[0].kind == LoaderKind::Custom { loaders } else { [loaders[1], loaders[0]] };
                let partners = &mut self.0.entry(custom).or_default().partners;
                if !partners.contains(&other) {
                    partners.push(other);
                    self.0.entry(other).or_default().partners.push(custom);
                }
            }
        }
        true
    }
}

/// The classes in a descriptor that could differ between loaders. Only the JDK defines those under `java/`.
fn contested_names(member: &Mutf8) -> impl Iterator<Item = &Mutf8> {
    let signature = MethodDescriptor::parse(member).ok();
    let types = signature.into_iter().flat_map(|it| it.parameters()).chain([signature.map_or(member, |it| it.result)]);
    let elements = types.map(|it| Mutf8::from_bytes(&it[it.iter().take_while(|&&byte| byte == b'[').count()..]));
    let names = elements.filter(|element| Kind::of(element) == Kind::Reference).map(descriptor::class_name);
    names.filter(|name| !name.starts_with(b"java/"))
}

/// Constrains the loaders of two classes on each class in a descriptor, and returns one on which they disagree.
fn disagreement(descriptor: &'static Mutf8, one: &Class, other: &Class) -> Option<&'static Mutf8> {
    let loaders = [one, other].map(|class| class.loader().party());
    if loaders[0] == loaders[1] {
        return None;
    }
    contested_names(descriptor).find(|name| match loaders.map(|loader| loader.sees(name)) {
        [Some(one), Some(other)] => one != other,
        _ => !lock(&BY_NAME).entry(name.to_vec()).or_default().join(name, loaders),
    })
}

fn violation(detail: String) -> Throw {
    Throw::new(throw::LINKAGE, format!("loader constraint violation{detail}"))
}

fn places(one: &Class, other: &Class) -> String {
    format!("({}; {})", one.describe_place_and_parent(), other.describe_place_and_parent())
}

impl Class {
    /// For code of this class that uses a field.
    pub(super) fn constrain_field(&self, field: &Field) -> Result<()> {
        let holder = field.holder();
        let Some(name) = disagreement(field.descriptor(), self, holder).map(Mutf8::dotted) else { return Ok(()) };
        Err(violation(format!(
            ": when resolving field \"{}\" of type {name}, the class loader {} of the current class, {self}, and the class \
             loader {} for the field's defining {}, {holder}, have different Class objects for type {name} {}",
            field.name(),
            self.loader().describe(),
            holder.loader().describe(),
            holder.noun(),
            places(self, holder)
        )))
    }

    /// For code of this class that calls a method by naming the class `named`.
    pub(super) fn constrain_call(&self, named: &Class, method: &Method) -> Result<()> {
        let holder = method.holder();
        let Some(name) = disagreement(method.descriptor(), self, holder) else { return Ok(()) };
        Err(violation(format!(
            ": when resolving {}method '{}' the class loader {} of the current class, {}, and the class loader {} for \
             the method's defining class, {}, have different Class objects for the type {name} used in the signature {}",
            if named.is_interface() { "interface " } else { "" },
            Method::describe(Some(named), method.name(), method.descriptor()),
            self.loader().describe(),
            self.name(),
            holder.loader().describe(),
            holder.name(),
            places(self, holder)
        )))
    }

    /// For the methods that this class overrides or implements (JVMS 5.4.2).
    pub(super) fn constrain_overrides(&'static self) -> Result<()> {
        let Some(parent) =
            self.superclass().filter(|_| self.loader().kind == LoaderKind::Custom && !self.is_interface())
        else {
            return Ok(());
        };
        for slot in 0..parent.vtable_length() {
            let (method, above) = (self.virtual_method(slot), parent.virtual_method(slot).holder());
            if let Some(name) = disagreement(method.descriptor(), method.holder(), above) {
                return Err(violation(format!(
                    " for class {self}: when selecting overriding method '{method}' the class loader {} of the selected \
                     method's type {self}, and the class loader {} for its super type {above} have different Class \
                     objects for the type {} used in the signature {}",
                    self.loader().describe(),
                    above.loader().describe(),
                    name.dotted(),
                    places(self, above)
                )));
            }
        }
        let is_exposed = |method: &&Method| {
            method.access & (access::STATIC | access::PRIVATE) == 0
                && contested_names(method.descriptor()).next().is_some()
        };
        for declared in self.all_interfaces().flat_map(Class::methods).filter(is_exposed) {
            let Ok(holder) = self.select_interface_method(declared).map(Method::holder) else { continue };
            let interface = declared.holder();
            if let Some(name) = disagreement(declared.descriptor(), holder, interface) {
                return Err(violation(format!(
                    " in interface itable initialization for class {self}: when selecting method '{declared}' the class \
                     loader {} for super interface {interface}, and the class loader {} of the selected method's {}, \
                     {holder} have different Class objects for the type {} used in the signature {}",
                    interface.loader().describe(),
                    holder.loader().describe(),
                    holder.noun(),
                    name.dotted(),
                    places(interface, holder)
                )));
            }
        }
        Ok(())
    }
}

/// Drops what mentions a unit that the collector has just found dead.
pub(super) fn forget_unloaded() {
    let is_live = |address: u32| !UNIT_SPACE.contains(&(address as usize)) || unit_of(address as usize).is_some();
    lock(&BY_NAME).retain(|_, Constraints(constraints)| {
        constraints.retain(|loader, constraint| {
            constraint.partners.retain(|partner| is_live(partner.address()));
            constraint.class = constraint.class.filter(|class| is_live(class.address()));
            is_live(loader.address()) && (constraint.class.is_some() || !constraint.partners.is_empty())
        });
        !constraints.is_empty()
    });
}
