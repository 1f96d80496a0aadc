//! Simplifies the operations on objects and classes.

use super::facts::Fact;
use super::memory::Location;
use super::{Outcome, Simplifier};
use crate::passes::effects::Cell;
use crate::{
    ClassId, Condition, Dispatch, FieldId, JavaOp, Knowledge, MethodId, ObjectId, OnNull, Op, Ordering, Slot, Storage,
    Type, Value,
};

impl Simplifier<'_> {
    pub(super) fn simplify_java(&mut self, inst: Value, op: JavaOp) -> Outcome {
        let args = self.graph[inst].args.clone();
        let replacement = match op {
            JavaOp::Guard(_) if self.graph.int(args[0]) == Some(1) => return Outcome::Remove,
            JavaOp::Assume(class) if self.is_instance(args[0], class) == Some(true) => return Outcome::Remove,
            JavaOp::Initialize(class) if self.is_initialized(class) => return Outcome::Remove,
            JavaOp::PutField(field) if self.world.field(field).access.ordering == Ordering::Plain => {
                return self.put(Location { cell: Cell::Field(field), object: args[1], index: None }, args[0]);
            }
            JavaOp::PutElement(storage) => {
                return self
                    .put(Location { cell: Cell::Element(storage), object: args[1], index: Some(args[2]) }, args[0]);
            }
            JavaOp::ClassOf => self.knowledge(args[0]).exact_class().map(|class| self.class_value(class)),
            JavaOp::Length => self.length(args[0]),
            JavaOp::MirrorOf => self
                .class_constant(args[0])
                .map(|class| self.graph.floating(JavaOp::Object(self.world.mirror(class)), Type::Ref)),
            JavaOp::Mirrored => self.class_behind(args[0]),
            JavaOp::InstanceOf(class, on_null) => self.instance_of(inst, class, on_null),
            JavaOp::IsSubtype => self.is_subtype(args[0], args[1]),
            JavaOp::CanStore => self.can_store(inst, args[0], args[1]),
            JavaOp::Selected(method) => self.class_constant(args[0]).and_then(|class| {
                Some(self.graph.floating(JavaOp::Method(self.world.select(class, method)?), Type::I32))
            }),
            JavaOp::IsInitialized(class) => self.is_initialized(class).then(|| self.graph.boolean(true)),
            JavaOp::GetField(field) => self.get_field(inst, field, args[0]),
            JavaOp::GetElement(storage) => self.get_element(inst, storage, args[0], args[1]),
            JavaOp::New(class) => self.note(inst, Knowledge::exactly(class)),
            JavaOp::NewArray(_) => {
                let knowledge = match self.graph[args[0]].op {
                    Op::Java(JavaOp::Class(class)) => Knowledge::exactly(class),
                    Op::Java(JavaOp::ClassOf) => self.knowledge(self.graph[args[0]].args[0]).not_null(),
                    _ => Knowledge::NOT_NULL,
                };
                self.note(inst, knowledge)
            }
            JavaOp::Box(_, field) => {
                self.memory.remember(Location { cell: Cell::Field(field), object: inst, index: None }, args[0]);
                None
            }
            JavaOp::Invoke(method, dispatch @ (Dispatch::Virtual(_) | Dispatch::Fallback)) => {
                self.bind(inst, method, dispatch);
                None
            }
            _ => None,
        };
        replacement.map_or(Outcome::Keep, Outcome::Replace)
    }

    fn note(&mut self, inst: Value, knowledge: Knowledge) -> Option<Value> {
        self.graph.notes_mut(inst).knowledge = self.graph.knowledge(inst).and(knowledge, self.world);
        None
    }

    fn class_value(&mut self, class: ClassId) -> Value {
        self.graph.floating(JavaOp::Class(class), Type::I32)
    }

    fn class_constant(&self, value: Value) -> Option<ClassId> {
        if let Op::Java(JavaOp::Class(class)) = self.graph[value].op { Some(class) } else { None }
    }

    fn object_constant(&self, value: Value) -> Option<ObjectId> {
        if let Op::Java(JavaOp::Object(object)) = self.graph[value].op { Some(object) } else { None }
    }

    /// The class that a value is known to be the mirror of.
    pub(super) fn class_behind(&mut self, mirror: Value) -> Option<Value> {
        match self.graph[mirror].op {
            Op::Java(JavaOp::MirrorOf) => Some(self.graph[mirror].args[0]),
            Op::Java(JavaOp::Object(object)) => self.world.mirrored(object).map(|class| self.class_value(class)),
            _ => None,
        }
    }

    /// Initialising a class initialises its superclasses, but not every interface.
    fn is_initialized(&self, class: ClassId) -> bool {
        let implies = |checked| {
            checked == class || !self.world.class(class).is_interface && self.world.is_subtype(checked, class)
        };
        self.world.is_initialized(class)
            || self
                .initialized
                .iter()
                .rev()
                .take(32)
                .any(|&(checked, scope)| self.facts.is_open(scope) && implies(checked))
    }

    fn length(&mut self, array: Value) -> Option<Value> {
        if let Op::Java(JavaOp::NewArray(_)) = self.graph[array].op {
            return Some(self.graph[array].args[1]);
        }
        let length = self.world.length_of(self.object_constant(array)?)?;
        Some(self.graph.integer(Type::I32, length.into()))
    }

    fn is_instance(&self, object: Value, class: ClassId) -> Option<bool> {
        self.knowledge(object).is_instance(class, self.world).or_else(|| {
            self.facts.about(object).find_map(|fact| match fact {
                Fact::Instance(tested, true) if self.world.is_subtype(tested, class) => Some(true),
                Fact::Instance(tested, false) if self.world.is_subtype(class, tested) => Some(false),
                _ => None,
            })
        })
    }

    fn instance_of(&mut self, inst: Value, class: ClassId, on_null: OnNull) -> Option<Value> {
        let object = self.graph[inst].args[0];
        let knowledge = self.knowledge(object);
        if knowledge.is_null() {
            return Some(self.graph.boolean(on_null == OnNull::True));
        }
        let on_null = if knowledge.is_not_null() { OnNull::Impossible } else { on_null };
        self.graph[inst].op = JavaOp::InstanceOf(class, on_null).into();
        let answer = self.is_instance(object, class)?;
        if on_null == OnNull::Impossible || answer == (on_null == OnNull::True) {
            return Some(self.graph.boolean(answer));
        }
        let null = self.graph.integer(Type::Ref, 0);
        Some(self.emit(Op::Compare(if answer { Condition::Ne } else { Condition::Eq }), Type::Bool, &[object, null]))
    }

    fn is_subtype(&mut self, class: Value, supertype: Value) -> Option<Value> {
        if class == supertype {
            return Some(self.graph.boolean(true));
        }
        let supertype = self.class_constant(supertype)?;
        match self.graph[class].op {
            Op::Java(JavaOp::Class(class)) => Some(self.graph.boolean(self.world.is_subtype(class, supertype))),
            Op::Java(JavaOp::ClassOf) => {
                let object = self.graph[class].args[0];
                Some(self.emit(JavaOp::InstanceOf(supertype, OnNull::Impossible), Type::Bool, &[object]))
            }
            _ => None,
        }
    }

    fn can_store(&mut self, inst: Value, array: Value, value: Value) -> Option<Value> {
        let node = &self.graph[value];
        let source = matches!(node.op, Op::Java(JavaOp::GetElement(_))).then(|| node.args[0]);
        if self.graph.is_zero(value) || source == Some(array) {
            return Some(self.graph.boolean(true));
        }
        self.graph[inst].args = [array, value].into_iter().chain(source).collect();
        let component = self.world.class(self.knowledge(array).exact_class()?).component?;
        Some(self.emit(JavaOp::InstanceOf(component, OnNull::True), Type::Bool, &[value]))
    }

    fn get_field(&mut self, inst: Value, field: FieldId, object: Value) -> Option<Value> {
        if let Some(constant) = self.object_constant(object).and_then(|it| self.world.constant_field(it, field)) {
            let ty = self.graph[inst].ty;
            return Some(self.graph.constant(constant, ty));
        }
        if matches!(self.graph[object].op, Op::Java(JavaOp::Box(_, boxed)) if boxed == field) {
            return Some(self.graph[object].args[0]);
        }
        let info = self.world.field(field);
        self.note(inst, info.knowledge);
        if info.access.ordering != Ordering::Plain {
            return None;
        }
        self.get(inst, Location { cell: Cell::Field(field), object, index: None })
    }

    fn get_element(&mut self, inst: Value, storage: Storage, array: Value, index: Value) -> Option<Value> {
        if let (Some(array), Some(index)) = (self.object_constant(array), self.graph.int(index))
            && let Some(constant) = self.world.constant_element(array, index as i32)
        {
            return Some(self.graph.constant(constant, storage.value_type()));
        }
        let known = self.knowledge(array);
        let component = known.class.and_then(|class| self.world.class(class).component);
        let knowledge = component.map_or(Knowledge::stored_as(storage), |it| Knowledge::instance(it, self.world));
        self.note(inst, knowledge);
        self.get(inst, Location { cell: Cell::Element(storage), object: array, index: Some(index) })
    }

    fn get(&mut self, inst: Value, location: Location) -> Option<Value> {
        let known = self.memory.get(location);
        match known {
            Some(value) => self.refine(value, self.graph.knowledge(inst)),
            None => self.memory.remember(location, inst),
        }
        known
    }

    fn put(&mut self, location: Location, value: Value) -> Outcome {
        self.store(location, value);
        Outcome::Keep
    }

    /// Makes a virtual call direct, or an interface call virtual, if the receiver's class allows.
    fn bind(&mut self, inst: Value, method: MethodId, dispatch: Dispatch) {
        let receiver = self.knowledge(self.graph[inst].args[0]);
        let Some(class) = receiver.class.filter(|&class| !self.world.class(class).is_interface) else { return };
        let dispatch = match dispatch {
            Dispatch::Virtual(declared) if self.world.is_subtype(class, declared) => Dispatch::Virtual(class),
            // The call must still fail if the receiver lacks the interface.
            Dispatch::Virtual(_) => return,
            other => other,
        };
        let is_interface_call = matches!(self.world.method(method).slot, Slot::Interface { .. });
        let target = self.world.select(class, method).map(|target| (target, self.world.method(target)));
        let (method, dispatch) = match target {
            Some((target, info)) if !info.is_abstract && (receiver.exact || info.slot == Slot::Fixed) => {
                (target, Dispatch::Direct)
            }
            Some((target, info)) if matches!(info.slot, Slot::Virtual { .. }) && is_interface_call => {
                (target, dispatch)
            }
            _ => (method, dispatch),
        };
        self.graph[inst].op = JavaOp::Invoke(method, dispatch).into();
    }
}
