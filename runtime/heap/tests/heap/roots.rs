//! Pins, references, and the checks of stress mode.

use crate::vm::{Class, LEFT, REFERENT, VALUE, Vm, config, exclusive, load, read, store, write};
use jaot_heap::{Config, Request, mark_cards};

const MINOR: Request = Request::Allocation { wanted: 8 };

/// Puts a weak reference to the object in a handle.
fn watch(vm: &mut Vm, handle: usize, object: usize) {
    let reference = vm.make(Class::Weak, 0);
    store(reference + REFERENT, object);
    vm.handles[handle].set(reference);
}

fn watched(vm: &Vm, handle: usize) -> usize {
    load(vm.handles[handle].get() + REFERENT)
}

#[test]
fn an_ambiguous_word_keeps_its_object_and_not_the_neighbours() {
    let _turn = exclusive();
    let mut vm = Vm::new(config(64));
    let nodes = [0, 1, 2].map(|value| vm.make(Class::Node, value));
    let large = vm.make(Class::Bytes, 100_000);
    nodes.into_iter().chain([large]).enumerate().for_each(|(handle, object)| watch(&mut vm, handle, object));
    vm.stack_words = vec![nodes[1], large + 99_999];
    for request in [MINOR, MINOR, MINOR, Request::Full] {
        vm.collect(request);
        assert_eq!([0, 1, 2, 3].map(|handle| watched(&vm, handle)), [0, nodes[1], 0, large]);
        assert_eq!(vm.pending.len(), 2);
    }
    vm.stack_words.clear();
    vm.collect(Request::Full);
    assert_eq!(vm.pending.len(), 4);
}

#[test]
fn an_object_that_survives_once_can_still_die_young() {
    let _turn = exclusive();
    let mut vm = Vm::new(config(64));
    let objects = [vm.make(Class::Node, 1), vm.make(Class::Node, 2), vm.make(Class::Bytes, 100_000)];
    objects.into_iter().enumerate().for_each(|(handle, object)| watch(&mut vm, handle, object));
    vm.pins = objects[1..].to_vec();
    vm.handles[3].set(objects[0]);
    vm.collect(MINOR);
    assert!(vm.pending.is_empty());
    assert_ne!(vm.handles[3].take(), objects[0]);
    vm.pins.clear();
    vm.collect(MINOR);
    assert_eq!((vm.pending.len(), vm.heap.usage().major_collections), (3, 0));
}

#[test]
fn a_range_of_cards_covers_a_bulk_store() {
    let _turn = exclusive();
    let mut vm = Vm::new(Config { stress: 1000, ..config(64) });
    let array = vm.make(Class::Objects, 20_000);
    vm.pins.push(array);
    vm.collect(Request::Full);
    let slots = array + LEFT + 4 * 9_000..array + LEFT + 4 * 9_300;
    let node = vm.make(Class::Node, 77);
    slots.clone().step_by(4).for_each(|slot| write(slot, (node >> 3) as u32));
    mark_cards(slots.clone());
    for _ in 0..3 {
        vm.collect(MINOR);
        assert!(slots.clone().step_by(4).all(|slot| read(load(slot) + VALUE) == 77));
    }
}

#[test]
#[should_panic(expected = "which is young, but its card is not dirty")]
fn stress_mode_finds_a_missing_barrier() {
    let _turn = exclusive();
    let mut vm = Vm::new(Config { stress: 1000, ..config(64) });
    let holder = vm.make_immortal(Class::Node, 0);
    vm.collect(MINOR);
    let nodes: Vec<usize> = (0..100).map(|value| vm.make(Class::Node, value)).collect();
    write(holder + LEFT, (nodes[0] >> 3) as u32);
    vm.collect(MINOR);
}

#[test]
fn stress_mode_poisons_what_an_object_leaves_behind() {
    let _turn = exclusive();
    let mut vm = Vm::new(Config { stress: 1, ..config(64) });
    let node = vm.make(Class::Node, 5);
    vm.handles[0].set(node);
    vm.make(Class::Node, 6);
    assert_eq!((read(node + VALUE), read(vm.handles[0].get() + VALUE)), (0xBDBD_BDBD, 5));
}
