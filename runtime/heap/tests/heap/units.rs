//! What keeps a unit alive, and what becomes of it afterwards.

use crate::vm::{Class, LEFT, REFERENT, VALUE, Vm, config, exclusive, initialize, load, read, store, write};
use jaot_abi::class::ClassHead;
use jaot_heap::{Config, Request, unit_of};

/// A new unit that starts with a copy of the class of nodes, and a node in it.
fn unit_with_node(vm: &Vm) -> (usize, usize) {
    let unit = vm.heap.allocate_in_unit(None, size_of::<ClassHead>()).unwrap();
    // SAFETY: a class is at the one address, and there is room for one at the other.
    unsafe { (unit as *mut ClassHead).copy_from(Class::Node.address() as *const ClassHead, 1) };
    let format = |object| _ = initialize(object, Class::Node, 0);
    (unit, vm.heap.allocate_objects_in_unit(unit, Class::Node.size(0), format).unwrap())
}

fn dead_units(vm: &mut Vm) -> Vec<usize> {
    vm.collect(Request::Full);
    let mut dead = Vec::new();
    vm.heap.reclaim_units(|units| dead.extend(units));
    dead
}

#[test]
fn a_unit_lives_while_anything_leads_to_it() {
    let _turn = exclusive();
    let mut vm = Vm::new(Config { stress: 1000, ..config(64) });
    let [by_static, by_instance, by_stack, by_unit, by_nothing] = [(); 5].map(|()| unit_with_node(&vm));
    let holder = vm.make_immortal(Class::Node, 0);
    store(holder + LEFT, by_static.1);
    let instance = vm.make(Class::Node, 0);
    write(instance, by_instance.0 as u32);
    vm.handles[0].set(instance);
    vm.stack_words = vec![(by_stack.0 + 8) << 32];
    let link = vm.make(Class::Node, 7);
    store(link + LEFT, by_unit.1);
    store(by_static.1 + LEFT, link);
    vm.collect(Request::Allocation { wanted: 8 });
    assert_eq!(dead_units(&mut vm), [by_nothing.0]);
    assert_eq!(read(load(by_static.1 + LEFT) + VALUE), 7);

    store(holder + LEFT, 0);
    assert_eq!(dead_units(&mut vm), [by_static.0, by_unit.0]);
    vm.handles[0].set(0);
    vm.stack_words.clear();
    assert_eq!(dead_units(&mut vm), [by_instance.0, by_stack.0]);
}

#[test]
fn a_dead_unit_clears_weak_references_and_is_used_again() {
    let _turn = exclusive();
    let mut vm = Vm::new(config(64));
    let (unit, node) = unit_with_node(&vm);
    let large = vm.heap.allocate_in_unit(Some(unit), 100_000).unwrap();
    assert_eq!([node, large + 99_999].map(unit_of), [Some(unit); 2]);
    let reference = vm.make(Class::Weak, 0);
    store(reference + REFERENT, node);
    vm.handles[0].set(reference);
    assert_eq!(dead_units(&mut vm), [unit]);
    assert_eq!((load(vm.handles[0].get() + REFERENT), vm.pending.len(), unit_of(large)), (0, 1, None));
    assert_eq!((vm.heap.allocate_in_unit(None, 8), read(node)), (Some(unit), 0));
}
