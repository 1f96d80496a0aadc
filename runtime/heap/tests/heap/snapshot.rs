//! Writing an image heap and resuming from it.

use crate::model::Program;
use crate::vm::{Class, LEFT, REFERENT, RIGHT, VALUE, Vm, config, exclusive, load, map, read, store};
use jaot_abi::address::IMMORTAL;
use jaot_heap::{Config, ImageHeap, Request};

fn snapshot(vm: &Vm) -> Result<(ImageHeap, Vec<u8>), String> {
    vm.heap.retire(&vm.buffer);
    // SAFETY: this is the only thread, the roots are complete, and the bytes are copied at once.
    unsafe { vm.heap.snapshot(&mut |roots| vm.report(roots)) }.map(|(image, bytes)| (image, bytes.to_vec()))
}

/// An immortal array of nodes, each with a string of bytes; and a weak reference that alone reaches its referent.
fn build(vm: &mut Vm) -> usize {
    let table = vm.make_immortal(Class::Objects, 500);
    for index in 0..500 {
        let node = vm.make(Class::Node, index);
        store(table + LEFT + 4 * index, node);
        let bytes = vm.make(Class::Bytes, if index == 7 { 50_000 } else { index });
        store(load(table + LEFT + 4 * index) + LEFT, bytes);
    }
    let reference = vm.make(Class::Weak, 0);
    vm.handles[0].set(reference);
    let referent = vm.make(Class::Node, 42);
    store(vm.handles[0].get() + REFERENT, referent);
    table
}

#[test]
fn a_random_graph_is_intact_afterwards() {
    let _turn = exclusive();
    let mut program = Program::new(Config { stress: 500, ..config(64) }, 20);
    program.run(8_000);
    program.unpin();
    snapshot(&program.vm).unwrap();
    assert_eq!(program.vm.heap.usage().used_bytes, 0);
    program.check();
    program.run(8_000);
}

#[test]
fn the_bytes_do_not_depend_on_collections() {
    let _turn = exclusive();
    let [calm, stressed] = [0, 7].map(|stress| {
        let mut vm = Vm::new(Config { stress, ..config(64) });
        build(&mut vm);
        snapshot(&vm).unwrap()
    });
    assert!(calm == stressed);
}

#[test]
fn a_pin_prevents_it_and_changes_nothing() {
    let _turn = exclusive();
    let mut vm = Vm::new(config(64));
    let table = build(&mut vm);
    let reference = vm.handles[0].get();
    vm.pins = vec![table, 0, reference];
    assert!(snapshot(&vm).unwrap_err().contains("pins the movable object"));
    assert_eq!(vm.handles[0].get(), reference);
    vm.pins.pop();
    assert!(snapshot(&vm).is_ok());
}

#[test]
fn a_new_heap_resumes_from_it() {
    let _turn = exclusive();
    let mut vm = Vm::new(config(64));
    let table = build(&mut vm);
    let (image, bytes) = snapshot(&vm).unwrap();
    let reference = vm.handles[0].get();
    drop(vm);

    map(IMMORTAL.start, bytes.len());
    // SAFETY: that many bytes were just mapped.
    unsafe { (IMMORTAL.start as *mut u8).copy_from(bytes.as_ptr(), bytes.len()) };
    let mut vm = Vm::new(Config { image: Some(image), stress: 40, ..config(64) });
    let node = |index: usize| load(table + LEFT + 4 * index);
    for index in 0..500 {
        let child = vm.make(Class::Node, 1000 + index);
        store(node(index) + RIGHT, child);
    }
    vm.collect(Request::Full);
    let values_are_right = || (0..500).all(|index| read(load(node(index) + RIGHT) + VALUE) as usize == 1000 + index);
    assert!(values_are_right());
    assert_eq!(read(load(reference + REFERENT) + VALUE), 42);

    // A second layer goes on top of the first.
    assert!(snapshot(&vm).unwrap().0.object_bytes > image.total_bytes);
    assert!(values_are_right() && IMMORTAL.contains(&load(node(3) + RIGHT)));
    // SAFETY: the test mapped these bytes and is done with them.
    unsafe { libc::munmap(IMMORTAL.start as _, bytes.len()) };
}
