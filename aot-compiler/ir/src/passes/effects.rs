//! What instructions do to fields and array elements.

use crate::cfg::{Loop, Loops};
use crate::{Alias, BlockId, Effects, FieldId, Graph, JavaOp, Op, Ordering, Storage, Value, World};

/// A kind of memory cell. Cells of different kinds never overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cell {
    Field(FieldId),
    Element(Storage),
}

/// Cells that an instruction may change, or whose changes by other threads it may make visible.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clobber {
    One(Cell),
    /// What copies and leaf routines write.
    Elements,
    /// All but the immutable fields.
    Mutable,
    /// A raw store, which may hit even a final field.
    All,
}

impl Clobber {
    pub fn of(op: Op, world: &dyn World) -> Option<Self> {
        let is_volatile = |field| world.field(field).access.ordering != Ordering::Plain;
        match op {
            Op::Java(JavaOp::GetField(field) | JavaOp::PutField(field)) if is_volatile(field) => Some(Self::Mutable),
            Op::Java(JavaOp::PutField(field)) => Some(Self::One(Cell::Field(field))),
            Op::Java(JavaOp::PutElement(storage)) => Some(Self::One(Cell::Element(storage))),
            Op::Java(JavaOp::Invoke(..) | JavaOp::Initialize(_) | JavaOp::Lock | JavaOp::Unlock) => Some(Self::Mutable),
            Op::Call(..) | Op::Fence(_) | Op::SpinHint | Op::Atomic(..) | Op::CompareExchange(_) => Some(Self::Mutable),
            Op::Load(access) if access.ordering != Ordering::Plain => Some(Self::Mutable),
            Op::Store(access) if access.alias == Alias::ELEMENTS => Some(Self::Elements),
            Op::Store(_) => Some(Self::All),
            Op::MoveBytes | Op::FillBytes | Op::CallLeaf(_, Effects::Writes) => Some(Self::Elements),
            _ => None,
        }
    }

    pub fn hits(self, cell: Cell, world: &dyn World) -> bool {
        match (self, cell) {
            (Self::One(written), _) => written == cell,
            (Self::Elements, Cell::Field(_)) => false,
            (Self::Mutable, Cell::Field(field)) => !world.field(field).immutable,
            _ => true,
        }
    }
}

/// What a loop does to objects that existed before it, leaving out the instructions that are `ignored`.
pub fn loop_clobbers(
    graph: &Graph,
    world: &dyn World,
    (loops, homes): (&Loops, &[Option<BlockId>]),
    of: &Loop,
    ignored: &[Value],
) -> Vec<Clobber> {
    let born_inside = |object: Value| {
        let home = homes.get(object.index()).copied().flatten();
        graph[object].op.allocates() && home.is_some_and(|home| loops.contains(of, home))
    };
    let mut clobbers = Vec::new();
    for &inst in of.blocks.iter().flat_map(|&block| &graph[block].insts).filter(|inst| !ignored.contains(inst)) {
        match Clobber::of(graph[inst].op, world) {
            Some(Clobber::One(_)) if born_inside(graph[inst].args[1]) => {}
            Some(clobber) if !clobbers.contains(&clobber) => clobbers.push(clobber),
            _ => {}
        }
    }
    clobbers
}
