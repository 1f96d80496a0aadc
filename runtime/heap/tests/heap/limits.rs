//! Running out of memory, growing and shrinking, and shapes that would overflow a recursive collector.

use crate::vm::{Class, LEFT, REFERENT, VALUE, Vm, config, exclusive, initialize, load, read, store};
use jaot_abi::address::IMMORTAL;
use jaot_abi::thread::AllocationBuffer;
use jaot_heap::{Config, Heap, ImageHeap, Request};
use std::io::ErrorKind;

const MIB: usize = 1 << 20;

/// Adds an object to the front of the list in the first handle.
fn prepend(vm: &mut Vm, class: Class, value: usize) -> Option<usize> {
    let object = vm.try_make(class, value)?;
    store(object + LEFT, vm.handles[0].replace(object));
    Some(object)
}

fn list(vm: &Vm) -> impl Iterator<Item = usize> {
    let non_null = |object| Some(object).filter(|&object| object != 0);
    std::iter::successors(non_null(vm.handles[0].get()), move |&object| non_null(load(object + LEFT)))
}

#[test]
fn fills_up_to_the_limit_and_recovers() {
    let _turn = exclusive();
    let mut vm = Vm::new(config(32));
    for (class, value) in [(Class::Objects, 25_000), (Class::Wide, 0), (Class::Objects, 4_200), (Class::Wide, 0)] {
        let majors = vm.heap.usage().major_collections;
        let count = std::iter::from_fn(|| prepend(&mut vm, class, value)).count();
        assert!((30 * MIB..=32 * MIB).contains(&(count * class.size(value))), "{count} of {class:?}");
        assert!(vm.heap.usage().major_collections - majors <= 12);
        assert_eq!(list(&vm).count(), count);
        vm.handles[0].set(0);
        assert!(vm.try_make(Class::Bytes, 8 * MIB).is_some());
    }
}

#[test]
fn refuses_absurd_sizes() {
    let _turn = exclusive();
    let mut vm = Vm::new(config(32));
    for wanted in [33 * MIB, 16 << 30, usize::MAX - 7, usize::MAX] {
        assert_eq!(vm.heap.allocate(&vm.buffer, wanted), None);
        assert!(!vm.collect(Request::Allocation { wanted }));
    }
    assert_eq!(vm.heap.allocate_immortal(IMMORTAL.len() + 1, |_| unreachable!()), None);
    assert!(vm.try_make(Class::Bytes, 30 * MIB).is_some());
}

#[test]
fn refuses_a_second_heap_and_a_damaged_image() {
    let _turn = exclusive();
    let image = Some(ImageHeap { object_bytes: 8192, total_bytes: 4096 });
    assert_eq!(Heap::new(Config { image, ..config(8) }).err().unwrap().kind(), ErrorKind::InvalidData);
    let _first = Vm::new(config(8));
    assert_eq!(Heap::new(config(8)).err().unwrap().kind(), ErrorKind::AlreadyExists);
}

#[test]
fn soft_references_give_way_only_under_pressure() {
    let _turn = exclusive();
    let mut vm = Vm::new(config(32));
    let cache = vm.make_immortal(Class::Objects, 800);
    for index in 0..800 {
        let bytes = vm.make(Class::Bytes, 200_000);
        vm.handles[0].set(bytes);
        let reference = vm.make(Class::Soft, 0);
        store(reference + REFERENT, vm.handles[0].take());
        store(cache + LEFT + 4 * index, reference);
        if index == 100 {
            vm.collect(Request::Full);
            assert!(vm.pending.is_empty());
        }
    }
    let cleared = (0..800).filter(|index| load(load(cache + LEFT + 4 * index) + REFERENT) == 0).count();
    assert!(cleared > 600);
    assert_eq!(vm.pending.len(), cleared);
}

#[test]
fn traces_long_lists_and_arrays() {
    const LENGTH: usize = 300_000;
    let _turn = exclusive();
    let mut vm = Vm::new(config(256));
    let array = vm.make(Class::Objects, LENGTH);
    vm.handles[1].set(array);
    for index in 0..LENGTH {
        let node = prepend(&mut vm, Class::Node, index).unwrap();
        store(vm.handles[1].get() + LEFT + 4 * index, node);
    }
    vm.collect(Request::Full);
    assert_eq!(list(&vm).count(), LENGTH);
    for (node, index) in list(&vm).zip((0..LENGTH).rev()) {
        assert_eq!((read(node + VALUE) as usize, load(vm.handles[1].get() + LEFT + 4 * index)), (index, node));
    }
}

fn resident_bytes() -> usize {
    let statistics = std::fs::read_to_string("/proc/self/statm").unwrap();
    statistics.split(' ').nth(1).unwrap().parse::<usize>().unwrap() * 4096
}

#[test]
fn defragments_and_returns_memory() {
    let _turn = exclusive();
    let mut vm = Vm::new(config(1024));
    (0..200_000).for_each(|index| _ = prepend(&mut vm, Class::Wide, index));
    vm.collect(Request::Full);
    let resident = resident_bytes();

    // A few objects of every block stay.
    let kept: Vec<usize> = list(&vm).step_by(20).chain([0]).collect();
    kept.windows(2).for_each(|pair| store(pair[0] + LEFT, pair[1]));
    vm.collect(Request::Full);
    vm.collect(Request::Full);
    let usage = vm.heap.usage();
    assert_eq!(usage.used_bytes, 10_000 * Class::Wide.size(0));
    assert!(usage.committed_bytes < 64 * MIB, "{usage:?}");
    assert!(resident_bytes() + 48 * MIB < resident);
    assert!(list(&vm).map(|object| read(object + VALUE)).eq((0..200_000).rev().step_by(20)));
}

#[test]
fn scattered_pins_do_not_exhaust_the_heap() {
    let _turn = exclusive();
    let mut vm = Vm::new(config(8));
    for index in 0..600 {
        let node = vm.make(Class::Node, index);
        vm.pins.push(node);
        (0..4).for_each(|_| _ = vm.make(Class::Bytes, 8_000));
    }
    assert!(vm.pins.iter().map(|pin| read(pin + VALUE)).eq(0..600));
}

#[test]
fn threads_get_disjoint_memory() {
    let _turn = exclusive();
    let heap = &Heap::new(config(64)).unwrap();
    let fill = move |thread: usize| {
        let buffer = AllocationBuffer::default();
        let lengths = [4, 100, 5_000 + thread, 12, 40_000, 20].into_iter().cycle();
        let allocate = |length| {
            let size = Class::Bytes.size(length);
            heap.allocate(&buffer, size).map(|object| (initialize(object, Class::Bytes, length), size))
        };
        lengths.map_while(allocate).collect::<Vec<_>>()
    };
    let mut objects: Vec<(usize, usize)> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..4).map(|thread| scope.spawn(move || fill(thread))).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    objects.sort_unstable();
    assert!(objects.len() > 200 && objects.windows(2).all(|pair| pair[0].0 + pair[0].1 <= pair[1].0));
}
