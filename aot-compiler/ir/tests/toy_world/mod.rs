//! A few classes for tests to talk about.
//!
//! | class | is | members |
//! |---|---|---|
//! | 0 | `Object` | method3 has no known body |
//! | 1 | a final `Point` | immutable `int`s field0 and field1; a mutable reference field2 |
//! | 2 | `Shape` | a mutable `int` field3; a volatile `int` field4; the virtual method1 |
//! | 3 | `Square`, the likely `Shape` | method2 overrides method1, and divides 100 by field3 |
//! | 4 | `int[]` | |

use std::sync::{Arc, Mutex};

use jaot_ir::*;

pub struct ToyWorld;

const OBJECT: ClassId = ClassId(0);
const POINT: ClassId = ClassId(1);
const SHAPE: ClassId = ClassId(2);
const SQUARE: ClassId = ClassId(3);
const INTS: ClassId = ClassId(4);

const SQUARE_METHOD: &str = "
b0(v0: Ref):
    v1: I32 = GetField(field3) v0
    v2: Bool = Compare(Ne) v1, 0:I32
    Guard(DivisionByZero) v2
    v3: I32 = Binary(Div) 100:I32, v1
    Return v3";

static SYMBOLS: Mutex<Vec<Named>> = Mutex::new(Vec::new());

/// Text has no declared types, so a parameter whose length is taken is given one.
pub fn declare_params(graph: &mut Graph) {
    for (_, inst) in graph.insts().collect::<Vec<_>>() {
        if graph[inst].op == Op::Java(JavaOp::Length) {
            let array = graph[inst].args[0];
            graph.notes_mut(array).knowledge = Knowledge::instance(INTS, &ToyWorld);
        }
    }
}

impl World for ToyWorld {
    fn class(&self, class: ClassId) -> ClassInfo {
        let superclass = (class != OBJECT).then_some(if class == SQUARE { SHAPE } else { OBJECT });
        ClassInfo {
            superclass,
            component: None,
            is_array: class == INTS,
            is_interface: false,
            is_final: class == POINT || class == INTS,
            size: 24,
            depth: superclass.map_or(0, |parent| self.class(parent).depth + 1),
            secondary_hash: 0,
        }
    }

    fn is_subtype(&self, class: ClassId, supertype: ClassId) -> bool {
        class == supertype || self.class(class).superclass.is_some_and(|parent| self.is_subtype(parent, supertype))
    }

    fn is_initialized(&self, class: ClassId) -> bool {
        class == OBJECT
    }

    fn field(&self, FieldId(field): FieldId) -> FieldInfo {
        let storage = if field == 2 { Storage::Reference } else { Storage::I32 };
        let ordering = if field == 4 { Ordering::SeqCst } else { Ordering::Plain };
        FieldInfo {
            access: Access {
                ordering,
                ..Access::plain(storage, 8 + 4 * (field as i32 % 3), Alias::field(100 + field))
            },
            holder: Some(if field < 3 { POINT } else { SHAPE }),
            knowledge: Knowledge::stored_as(storage),
            is_final: field < 2,
            immutable: field < 2,
            usually_zero: false,
        }
    }

    fn method(&self, MethodId(method): MethodId) -> MethodInfo {
        let (holder, slot) = match method {
            1 => (SHAPE, Slot::Virtual { index: 0 }),
            2 => (SQUARE, Slot::Virtual { index: 0 }),
            _ => (OBJECT, Slot::Fixed),
        };
        MethodInfo {
            holder,
            slot,
            is_abstract: method == 1,
            inlining: Inlining::ByCost,
            is_library: false,
            bytecode_size: 10,
        }
    }

    fn select(&self, class: ClassId, method: MethodId) -> Option<MethodId> {
        Some(if class == SQUARE { MethodId(2) } else { method })
    }

    fn catches(&self, _: MethodId, _: u16, fault: Fault) -> bool {
        fault == Fault::DivisionByZero
    }

    fn template(&self, method: MethodId) -> Option<Arc<Template>> {
        (method == MethodId(2)).then(|| Arc::new(Template::new(SQUARE_METHOD.parse().unwrap())))
    }

    fn intrinsic(&self, _: MethodId, _: &[Knowledge]) -> Option<Graph> {
        None
    }

    fn result_at(&self, _: MethodId, _: &mut dyn Iterator<Item = MethodId>) -> Option<ObjectId> {
        None
    }

    fn guesses(&self, _: VirtualCall) -> Vec<Guess> {
        vec![Guess::Receiver(SQUARE)]
    }

    /// The only constant objects are mirrors, numbered as their classes.
    fn mirror(&self, class: ClassId) -> ObjectId {
        ObjectId(class.0)
    }

    fn mirrored(&self, object: ObjectId) -> Option<ClassId> {
        Some(ClassId(object.0))
    }

    fn mirrored_offset(&self) -> i32 {
        8
    }

    fn class_of(&self, _: ObjectId) -> ClassId {
        OBJECT
    }

    fn same_object(&self, a: ObjectId, b: ObjectId) -> Option<bool> {
        Some(a == b)
    }

    fn length_of(&self, _: ObjectId) -> Option<i32> {
        None
    }

    fn constant_field(&self, _: ObjectId, _: FieldId) -> Option<Constant> {
        None
    }

    fn constant_element(&self, _: ObjectId, _: i32) -> Option<Constant> {
        None
    }

    fn symbol_of(&self, named: Named) -> SymbolId {
        let mut symbols = SYMBOLS.lock().unwrap();
        let index = symbols.iter().position(|&known| known == named).unwrap_or_else(|| {
            symbols.push(named);
            symbols.len() - 1
        });
        SymbolId(index as u32)
    }

    fn symbol(&self, symbol: SymbolId) -> Symbol {
        let (kind, name) = match SYMBOLS.lock().unwrap()[symbol.index()] {
            Named::Class(class) => (SymbolKind::Data, format!("{class:?}")),
            Named::Method(method) => (SymbolKind::Data, format!("{method:?}")),
            Named::Object(object) => (SymbolKind::Data, format!("{object:?}")),
            Named::Code(method) => (SymbolKind::Code, format!("{method:?}")),
            Named::External(name) => (SymbolKind::External, name.to_owned()),
        };
        Symbol { kind, name }
    }
}
