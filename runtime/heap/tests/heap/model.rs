//! Seeded random programs, checked against a model of the object graph.

use crate::vm::{Class, FAR, LEFT, REFERENT, RIGHT, Random, VALUE, Vm, config, exclusive, load, read, store, write};
use jaot_abi::address::HEAP;
use jaot_abi::object::{CONTENDED, HASH_SHIFT, LOCKED, STATUS_OFFSET};
use jaot_heap::{Config, Request, for_each_reference, object_size};
use std::collections::{BTreeMap, HashMap, HashSet};

/// An object's index in the model, which is also its identity hash. Zero is null.
type Id = usize;

struct Shadow {
    class: Class,
    value: usize,
    /// By offset; slots that were never written are left out.
    slots: BTreeMap<usize, Id>,
}

pub struct Program {
    pub vm: Vm,
    random: Random,
    shadows: Vec<Shadow>,
    handles: Vec<Id>,
    /// Objects that must stay where they are: immortal ones, pins, and the targets of stack words.
    immortals: Vec<(usize, Id)>,
    pins: Vec<(usize, Id)>,
    words: Vec<(usize, Id)>,
}

fn id_of(object: usize) -> Id {
    if object == 0 { 0 } else { (read(object + STATUS_OFFSET) >> HASH_SHIFT) as Id }
}

fn status_of(id: Id) -> u32 {
    (id as u32) << HASH_SHIFT | id as u32 & (LOCKED | CONTENDED)
}

fn is_reference(class: Class) -> bool {
    matches!(class, Class::Soft | Class::Weak | Class::Phantom)
}

impl Program {
    pub fn new(config: Config, seed: u64) -> Self {
        let vm = Vm::new(config);
        let (handles, null) = (vec![0; vm.handles.len()], Shadow { class: Class::Node, value: 0, slots: [].into() });
        let (immortals, pins, words) = Default::default();
        let mut program = Self { vm, random: Random(seed), shadows: vec![null], handles, immortals, pins, words };
        program.add_immortal(Class::Objects, 700);
        program.add_immortal(Class::Wide, 0);
        program
    }

    fn add_immortal(&mut self, class: Class, value: usize) {
        let object = self.vm.make_immortal(class, value);
        let id = self.register(object, class, value);
        self.immortals.push((object, id));
    }

    fn register(&mut self, object: usize, class: Class, value: usize) -> Id {
        let id = self.shadows.len();
        let size = class.size(value);
        let mut body = (LEFT..size).step_by(if size > 1000 { 500 } else { 4 }).chain([size - 4]);
        assert!(body.all(|offset| read(object + offset) == 0) && read(object + STATUS_OFFSET) == 0, "not zeroed");
        write(object + STATUS_OFFSET, status_of(id));
        if class == Class::Bytes {
            write(object + size - 4, !(id as u32));
        }
        self.shadows.push(Shadow { class, value, slots: BTreeMap::new() });
        id
    }

    /// A slot that the program may write.
    fn some_offset(&mut self, object: usize) -> Option<usize> {
        let Shadow { class, value, .. } = self.shadows[id_of(object)];
        match class {
            _ if object == 0 => None,
            Class::Node => Some([LEFT, RIGHT][self.random.below(2)]),
            Class::Wide => Some([LEFT, RIGHT, FAR[0] as usize, FAR[1] as usize][self.random.below(4)]),
            Class::Objects if value > 0 => Some(LEFT + 4 * (self.random.below(value.min(40)) * 257 % value)),
            _ => None,
        }
    }

    /// The end of a short walk from a root.
    fn some_object(&mut self) -> usize {
        let mut object = match self.random.below(4) {
            0 => self.immortals[self.random.below(self.immortals.len())].0,
            1 if !self.pins.is_empty() => self.pins[self.random.below(self.pins.len())].0,
            _ => self.vm.handles[self.random.below(self.handles.len())].get(),
        };
        for _ in 0..self.random.below(6) {
            let offset = if is_reference(self.shadows[id_of(object)].class) { Some(REFERENT) } else { None };
            match offset.or_else(|| self.some_offset(object)).map(|offset| load(object + offset)) {
                Some(next) if next != 0 => object = next,
                _ => break,
            }
        }
        object
    }

    fn set(&mut self, object: usize, offset: usize, target: usize) {
        store(object + offset, target);
        self.shadows[id_of(object)].slots.insert(offset, id_of(target));
    }

    fn link(&mut self, holder: usize, target: usize) {
        if let Some(offset) = self.some_offset(holder) {
            self.set(holder, offset, target);
        }
    }

    fn allocate(&mut self) {
        let (class, value) = match self.random.below(200) {
            0 => (Class::Objects, 7_000 + self.random.below(20_000)),
            1 => (Class::Bytes, 20_000 + self.random.below(60_000)),
            2..10 => (Class::Bytes, 4 + self.random.below(6_000)),
            10..30 => (Class::Bytes, 4 + self.random.below(70)),
            30..60 => (Class::Objects, self.random.below(30)),
            60..70 => (Class::Wide, 1),
            70..85 => ([Class::Soft, Class::Weak, Class::Phantom][self.random.below(3)], 2),
            _ => (Class::Node, self.random.below(1000)),
        };
        let Some(object) = self.vm.try_make(class, value) else { return self.drop_everything() };
        let id = self.register(object, class, value);
        let (child, holder) = (self.some_object(), self.some_object());
        if is_reference(class) {
            self.set(object, REFERENT, child);
        }
        self.link(object, child);
        match self.random.below(8) {
            0..2 => {
                let handle = self.random.below(self.handles.len());
                self.vm.handles[handle].set(object);
                self.handles[handle] = id;
            }
            2..6 => self.link(holder, object),
            _ => {}
        }
    }

    /// What a program does about an `OutOfMemoryError`.
    fn drop_everything(&mut self) {
        let reachable = self.check();
        assert!(reachable > self.vm.heap.usage().max_bytes / 4 * 3, "out of memory with {reachable} bytes in use");
        self.unpin();
        self.handles.fill(0);
        self.vm.handles.iter().for_each(|handle| handle.set(0));
        for (object, id) in self.immortals.clone() {
            std::mem::take(&mut self.shadows[id].slots).into_keys().for_each(|offset| store(object + offset, 0));
        }
    }

    fn change_pins(&mut self) {
        self.unpin();
        for _ in 0..self.random.below(5) {
            let object = self.some_object();
            self.vm.pins.push(object);
            self.pins.push((object, id_of(object)));
        }
        for _ in 0..self.random.below(5) {
            let object = self.some_object();
            let Shadow { class, value, .. } = self.shadows[id_of(object)];
            let forms = [object + self.random.below(class.size(value)), object >> 3 | 7 << 32, object >> 3 << 32 | 5];
            self.vm.stack_words.push(forms[self.random.below(3)]);
            self.words.push((object, id_of(object)));
        }
        // Junk: it hits free blocks, gaps and dead objects.
        for _ in 0..8 {
            let address = HEAP.start + self.random.below(6 << 20);
            self.vm.stack_words.extend([address, address >> 3, self.random.below(usize::MAX)]);
        }
    }

    pub fn unpin(&mut self) {
        (self.pins, self.words, self.vm.pins, self.vm.stack_words) = Default::default();
    }

    /// Checks the graph after every collection.
    pub fn run(&mut self, steps: usize) {
        let mut collections = 0;
        for step in 0..steps {
            match self.random.below(1000) {
                0..6 => self.change_pins(),
                6 if self.immortals.len() < 20 => self.add_immortal(Class::Node, step),
                7..200 => {
                    let (holder, target) = (self.some_object(), self.some_object());
                    self.link(holder, target);
                }
                _ => self.allocate(),
            }
            let usage = self.vm.heap.usage();
            assert!(usage.used_bytes <= usage.committed_bytes && usage.committed_bytes <= usage.max_bytes);
            if collections != usage.minor_collections + usage.major_collections {
                collections = usage.minor_collections + usage.major_collections;
                self.check();
            }
        }
    }

    fn roots(&self) -> Vec<(usize, Id)> {
        let handles = self.vm.handles.iter().map(|handle| handle.get()).zip(self.handles.iter().copied());
        handles.chain([&self.immortals, &self.pins, &self.words].into_iter().flatten().copied()).collect()
    }

    /// Compares everything reachable with the model, and returns its size.
    pub fn check(&mut self) -> usize {
        for reference in std::mem::take(&mut self.vm.pending) {
            let referent = self.shadows[id_of(reference.get())].slots.insert(REFERENT, 0);
            assert!(referent.is_some_and(|id| id != 0), "a reference is reported once, when it is cleared");
        }
        let (mut stack, mut places) = (self.roots(), HashMap::from([(0, 0)]));
        while let Some((object, id)) = stack.pop() {
            if let Some(place) = places.insert(id, object) {
                assert_eq!(place, object, "object {id} is in two places");
                continue;
            }
            let Shadow { class, value, ref slots } = self.shadows[id];
            let header = [read(object), read(object + STATUS_OFFSET), read(object + VALUE)];
            assert_eq!(header, [class.address() as u32, status_of(id), value as u32], "object {id} at {object:#x}");
            // SAFETY: the header was just checked.
            assert_eq!(unsafe { object_size(object) }, class.size(value));
            assert!(class != Class::Bytes || read(object + class.size(value) - 4) == !(id as u32));
            stack.extend(slots.iter().map(|(offset, &target)| (load(object + offset), target)));
            if value < 1000 {
                let mut filled = 0;
                // SAFETY: as above.
                unsafe { for_each_reference(object, |slot| filled += usize::from(load(slot) != 0)) };
                assert_eq!(filled, slots.values().filter(|&&target| target != 0).count());
            }
        }
        places.into_keys().map(|id| self.shadows[id].class.size(self.shadows[id].value)).sum()
    }

    /// Checks that a full collection clears exactly the weak references whose referents are not softly reachable.
    fn check_full_collection(&mut self) {
        self.unpin();
        self.check();
        let referents: Vec<Option<Id>> =
            self.shadows.iter().map(|shadow| shadow.slots.get(&REFERENT).copied()).collect();
        assert!(self.vm.collect(Request::Full));
        self.check();
        let mut stack: Vec<Id> = self.roots().into_iter().map(|(_, id)| id).collect();
        let (mut reached, mut weak) = (HashSet::from([0]), Vec::new());
        while let Some(id) = stack.pop() {
            let Shadow { class, slots, .. } = &self.shadows[id];
            match class {
                _ if !reached.insert(id) => {}
                Class::Weak | Class::Phantom => weak.push(id),
                _ => stack.extend(slots.values()),
            }
        }
        for id in weak {
            let expected = referents[id].filter(|referent| reached.contains(referent)).unwrap_or(0);
            assert_eq!(self.shadows[id].slots[&REFERENT], expected, "the referent of {id}");
        }
    }
}

#[test]
fn random_programs_keep_their_graphs() {
    let _turn = exclusive();
    for seed in 0..3 {
        let mut program = Program::new(config(6 + 4 * seed as usize), seed);
        for _ in 0..3 {
            program.run(25_000);
            program.check_full_collection();
        }
        assert!(program.vm.heap.usage().minor_collections >= 9);
    }
}

#[test]
fn random_programs_survive_stress() {
    let _turn = exclusive();
    for (seed, stress, steps) in [(10, 1, 1_000), (11, 13, 4_000), (12, 300, 20_000)] {
        let mut program = Program::new(Config { stress, ..config(64) }, seed);
        program.run(steps);
        program.check_full_collection();
        let usage = program.vm.heap.usage();
        assert!(usage.major_collections > 1 && usage.minor_collections > (steps / 2) as u64 / u64::from(stress));
    }
}
