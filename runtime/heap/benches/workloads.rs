//! Allocation patterns under the mock VM: `cargo bench -p jaot-heap [NAME]`.

#[path = "../tests/heap/vm.rs"]
pub mod vm;

use jaot_heap::{Config, Request};
use std::hint::black_box;
use std::time::Instant;
use vm::{Class, LEFT, RIGHT, Random, VALUE, Vm, config, load, read, store, write};

/// Like compiled code, it pins what it holds across an allocation and needs no barrier for a new object.
fn tree(vm: &mut Vm, depth: usize) -> usize {
    if depth == 0 {
        return vm.make(Class::Node, 1);
    }
    let frame = vm.pins.len();
    let children = [(); 2].map(|()| {
        let child = tree(vm, depth - 1);
        vm.pins.push(child);
        child
    });
    let node = vm.make(Class::Node, depth);
    vm.pins.truncate(frame);
    write(node + LEFT, (children[0] >> 3) as u32);
    write(node + RIGHT, (children[1] >> 3) as u32);
    node
}

fn weigh(node: usize) -> u32 {
    if node == 0 { 0 } else { read(node + VALUE) + weigh(load(node + LEFT)) + weigh(load(node + RIGHT)) }
}

fn short_lived_trees(vm: &mut Vm) {
    for index in 0..40_000 {
        let root = tree(vm, 6 + index % 7);
        vm.handles[index % 8].set(root);
        black_box(weigh(root));
    }
}

fn large_trees(vm: &mut Vm) {
    let lasting = tree(vm, 21);
    vm.handles[0].set(lasting);
    for _ in 0..60 {
        black_box(weigh(tree(vm, 19)));
    }
}

/// Old objects keep getting new children, which dirties cards all over the old space.
fn mutated_graph(vm: &mut Vm) {
    const MEMBERS: usize = 500_000;
    let members = vm.make(Class::Objects, MEMBERS);
    vm.pins.push(members);
    for index in 0..MEMBERS {
        let member = vm.make(Class::Node, index);
        store(members + LEFT + 4 * index, member);
    }
    let mut random = Random(1);
    for index in 0..30_000_000 {
        let post = vm.make(Class::Node, index);
        let among = if index % 4 == 0 { MEMBERS } else { MEMBERS / 10 };
        let member = load(members + LEFT + 4 * random.below(among));
        store(post + LEFT, member);
        store(member + LEFT, post);
    }
}

fn large_arrays(vm: &mut Vm) {
    let mut random = Random(2);
    for index in 0..20_000 {
        let array = vm.make(Class::Bytes, 1 << (10 + random.below(11)));
        vm.handles[index % 16].set(array);
    }
}

fn full_collections(vm: &mut Vm) {
    let lasting = tree(vm, 21);
    vm.handles[0].set(lasting);
    (0..10).for_each(|_| _ = vm.collect(Request::Full));
}

fn start_up(vm: &mut Vm) {
    black_box(tree(vm, 7));
}

fn main() {
    let _turn = vm::exclusive();
    let workloads = [
        ("start_up", start_up as fn(&mut Vm)),
        ("short_lived_trees", short_lived_trees),
        ("large_trees", large_trees),
        ("mutated_graph", mutated_graph),
        ("large_arrays", large_arrays),
        ("full_collections", full_collections),
    ];
    let only = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    for (name, workload) in workloads.into_iter().filter(|(name, _)| only.as_ref().is_none_or(|only| only == name)) {
        let started = Instant::now();
        let mut vm = Vm::new(Config { verbose: only.is_some(), ..config(4096) });
        workload(&mut vm);
        let (time, usage) = (started.elapsed(), vm.heap.usage());
        println!(
            "{name:18} {time:8.1?}  {:4} minor {:7.1?}  {:2} major {:7.1?}  {:4} MiB allocated  {:3} MiB committed",
            usage.minor_collections,
            usage.minor_time,
            usage.major_collections,
            usage.major_time,
            usage.allocated_bytes >> 20,
            usage.committed_bytes >> 20,
        );
    }
}
