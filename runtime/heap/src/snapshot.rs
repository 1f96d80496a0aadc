//! Turns the live objects into an image heap. Their order depends on the roots and the graph, not on addresses.

use crate::blocks::{Destination, Kind};
use crate::collection::Spaces;
use crate::immortal::{ImageHeap, Immortal};
use crate::object::{Object, Slot};
use crate::roots::{RootSource, find_pins, update_roots};
use std::collections::HashSet;

/// Changes nothing if it fails.
pub fn take(spaces: &mut Spaces, roots: &mut RootSource) -> Result<(ImageHeap, &'static [u8]), String> {
    spaces.immortal.index();
    if let Some(pin) = find_pins(roots, &spaces.blocks).0.first() {
        let (address, class) = (pin.address(), pin.class_address());
        return Err(format!("a root pins the movable object at {address:#x}, whose class is at {class:#x}"));
    }
    let mut outgoing = Vec::new();
    spaces.immortal.for_each_outgoing(|slot| outgoing.extend(slot.mortal().map(|_| slot)));
    // Which instances the scan meets twice, and when, depends on the cards and so on earlier collections.
    outgoing.sort_unstable_by_key(|slot| slot.address());

    let fits = |bytes: usize| ImageHeap::ending_at(spaces.immortal.range().end + bytes).is_some();
    if !fits(spaces.blocks.used_bytes()) {
        let live = live_bytes(roots, &outgoing);
        if !fits(live) {
            return Err(format!("{live} bytes of live objects do not fit in the image heap"));
        }
    }

    update_roots(roots, |object| move_graph(&mut spaces.immortal, object));
    for slot in outgoing {
        if let Some(object) = slot.mortal() {
            slot.set(move_graph(&mut spaces.immortal, object));
        }
    }

    for block in spaces.blocks.all().filter(|block| block.kind() > Kind::Tail) {
        spaces.blocks.free(block);
    }
    spaces.blocks.rewind();
    spaces.nursery.blocks.clear();
    spaces.promotion = Destination::default();
    Ok(spaces.immortal.seal().expect("the live objects were measured"))
}

/// Depth first, so that an object shares its page with its parts.
fn move_graph(immortal: &mut Immortal, root: Object) -> Object {
    let mut slots = Vec::new();
    let mut move_object = |object: Object, slots: &mut Vec<Slot>| {
        object.moved_to().unwrap_or_else(|| {
            let size = object.size();
            let address = immortal.allocate(size).expect("the live objects were measured");
            // SAFETY: the bytes were just allocated.
            let copy = unsafe { object.move_to(address, size) };
            let first = slots.len();
            copy.for_each_slot(|slot| slots.push(slot));
            slots[first..].reverse();
            copy
        })
    };
    let copy = move_object(root, &mut slots);
    while let Some(slot) = slots.pop() {
        if let Some(object) = slot.mortal() {
            slot.set(move_object(object, &mut slots));
        }
    }
    copy
}

fn live_bytes(roots: &mut RootSource, outgoing: &[Slot]) -> usize {
    let mut stack: Vec<Object> = outgoing.iter().filter_map(|slot| slot.mortal()).collect();
    update_roots(roots, |object| {
        stack.push(object);
        object
    });
    let mut seen = HashSet::new();
    while let Some(object) = stack.pop() {
        if seen.insert(object) {
            object.for_each_slot(|slot| stack.extend(slot.mortal()));
        }
    }
    seen.iter().map(|object| object.size()).sum()
}
