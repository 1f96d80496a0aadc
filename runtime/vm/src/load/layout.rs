//! Where fields go. The result depends only on the class and its superclasses, so compiled code may embed it.

use std::cmp::Reverse;

use jaot_abi::class::Shape;
use jaot_abi::object::{ALIGNMENT, HEADER_SIZE, REFERENCE_SIZE, array_base, array_size};
use jaot_classfile::Kind;

use crate::arena::Arena;
use crate::model::{Class, Field, StaticLayout};

/// Gives offsets from `end` on to the fields, largest first, and returns the new end.
fn pack(mut fields: Vec<&mut Field>, mut end: u32) -> u32 {
    let size = |field: &Field| 1u32 << field.kind.size_shift();
    fields.sort_by_key(|field| (Reverse(size(field)), field.kind != Kind::Reference));
    fields.reverse();
    while !fields.is_empty() {
        // Smaller fields fill the gap that aligning the largest would leave.
        let aligned = fields.iter().rposition(|field| end.is_multiple_of(size(field)));
        let field = fields.remove(aligned.unwrap_or(0));
        field.offset = end.next_multiple_of(size(field));
        end = field.offset + size(field);
    }
    end
}

pub(super) fn place_statics(fields: &mut [Field]) -> StaticLayout {
    let (references, primitives): (Vec<_>, Vec<_>) =
        fields.iter_mut().filter(|field| field.is_static()).partition(|field| field.kind == Kind::Reference);
    let mut layout = StaticLayout { references: references.len() as u32, words: 0 };
    pack(references, array_base(2) as u32);
    let start = (layout.references_size() + array_base(3)) as u32;
    layout.words = (pack(primitives, start) - start).div_ceil(8);
    layout
}

impl StaticLayout {
    pub(super) fn references_size(self) -> usize {
        if self.references == 0 { 0 } else { array_size(2, self.references as usize) }
    }

    pub(super) fn words_size(self) -> usize {
        if self.words == 0 { 0 } else { array_size(3, self.words as usize) }
    }
}

/// Also sets the class's size, shape and reference map.
pub(super) fn place_instance_fields(arena: Arena, class: &mut Class, fields: &mut [Field]) {
    let parent = class.superclass();
    let start = parent.map_or(HEADER_SIZE as u32, |parent| parent.fields_end);
    class.fields_end = pack(fields.iter_mut().filter(|field| !field.is_static()).collect(), start);
    class.head.base_size = class.fields_end.next_multiple_of(ALIGNMENT as u32);
    let inherited = parent.map_or(Shape::Instance, |parent| parent.head.shape);
    class.head.shape = match &**class.name() {
        b"java/lang/ref/SoftReference" => Shape::SoftReference,
        b"java/lang/ref/WeakReference" => Shape::WeakReference,
        b"java/lang/ref/PhantomReference" => Shape::PhantomReference,
        _ => inherited,
    };

    let is_weak = |field: &Field| {
        class.head.shape != Shape::Instance
            && field.name() == "referent"
            && field.holder().name() == "java/lang/ref/Reference"
    };
    let inherited = parent.into_iter().flat_map(Class::lineage).flat_map(Class::fields).filter(|field| !is_weak(field));
    let references = inherited
        .map(|field| -> &Field { field })
        .chain(&*fields)
        .filter(|field| !field.is_static() && field.kind == Kind::Reference);
    let (near, far): (Vec<u32>, Vec<u32>) =
        references.map(|field| field.offset).partition(|&offset| (offset as usize) < 64 * REFERENCE_SIZE);
    class.head.reference_bits = near.iter().fold(0, |bits, offset| bits | 1 << (*offset as usize / REFERENCE_SIZE));
    class.head.far_reference_count = far.len() as u32;
    class.head.far_references = arena.list(far).as_ptr() as u32;
}
