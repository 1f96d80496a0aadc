//! Fields, elements and raw accesses, with their compression and card marks.

use jaot_abi::address::{CARD_DIRTY, CARD_SHIFT, CARDS};
use jaot_abi::object::{CLASS_OFFSET, LENGTH_OFFSET, array_base};

use super::Lowering;
use crate::cfg::predecessors;
use crate::{Access, Alias, Binary, BlockId, Conversion, Graph, JavaOp, Op, Ordering, Storage, Type, Value, Values};

/// Says of each store whether it needs a card mark. None is needed for a constant, which is null or immortal, or in
/// an object that no collection can have seen.
pub fn stores_with_barriers(graph: &Graph, order: &[BlockId]) -> Vec<bool> {
    let incoming = predecessors(graph, order);
    let mut newest_at_exit: Vec<Option<Value>> = vec![None; graph.blocks.len()];
    let mut needed = vec![false; graph.nodes.len()];
    for &block in order {
        let mut entering = incoming[block.index()].iter().map(|&edge| newest_at_exit[edge.from.index()]);
        let mut newest = entering.next().flatten().filter(|&first| entering.all(|other| other == Some(first)));
        for &inst in &graph[block].insts {
            let node = &graph[inst];
            if let Op::Java(JavaOp::PutField(_) | JavaOp::PutElement(_)) = node.op {
                needed[inst.index()] = !graph[node.args[0]].op.floats() && newest != Some(node.args[1]);
            } else if node.op.may_collect() {
                let is_small = node.args.get(1).is_none_or(|&length| graph.int(length).is_some_and(|it| it <= 64));
                newest = (node.op.allocates() && is_small).then_some(inst);
            }
        }
        newest_at_exit[block.index()] = newest;
    }
    needed
}

impl Lowering<'_> {
    pub(super) fn load_class(&mut self, object: Value) -> Value {
        self.load(Access::plain(Storage::I32, CLASS_OFFSET as i32, Alias::HEADER), &[object])
    }

    pub(super) fn load_length(&mut self, array: Value) -> Value {
        self.load(Access::plain(Storage::I32, LENGTH_OFFSET as i32, Alias::LENGTH), &[array])
    }

    pub(super) fn element(&mut self, storage: Storage, array: Value, index: Value) -> (Access, Values) {
        let shift = storage.shift();
        let access =
            Access { shift, ..Access::plain(storage, array_base(shift.into()) as i32, Alias::element(storage)) };
        // Zero extension is free, but only sign extension lets a back end follow an index through a loop.
        let follows_loop = matches!(self.graph[index].op, Op::Param | Op::Binary(Binary::AddNoWrap));
        let index =
            if self.in_counted_loop && follows_loop { self.sign_extend(index) } else { self.zero_extend(index) };
        (access, [array, index].into_iter().collect())
    }

    pub(super) fn read(&mut self, access: Access, address: &[Value]) -> Value {
        if access.storage != Storage::Reference {
            return self.load(access, address);
        }
        let compressed = self.load(Access { storage: Storage::I32, ..access }, address);
        self.convert(Conversion::Decompress, Type::Ref, compressed)
    }

    pub(super) fn write(&mut self, inst: Value, access: Access, value: Value, address: &[Value]) {
        if access.storage != Storage::Reference {
            return self.effect(Op::Store(access), &[&[value], address].concat());
        }
        let needs_barrier = self.needs_barrier[inst.index()];
        if needs_barrier && access.ordering == Ordering::Plain {
            self.order_publication(value);
        }
        let compressed = self.convert(Conversion::Compress, Type::I32, value);
        self.effect(Op::Store(Access { storage: Storage::I32, ..access }), &[&[compressed], address].concat());
        if needs_barrier {
            self.mark_card(access, address);
        }
    }

    /// Another thread that sees a new object must see its header and its final fields. By now an allocation is the
    /// parameter that joins its two paths.
    fn order_publication(&mut self, value: Value) {
        let may_be_new = matches!(self.graph[value].op, Op::Param | Op::Select | Op::Call(crate::Callee::Helper(_), _));
        if self.allocates && may_be_new && !self.graph.params().contains(&value) {
            self.effect(Op::Fence(Ordering::Release), &[]);
        }
    }

    fn address_bits(&mut self, access: Access, address: &[Value]) -> Value {
        let base = self.convert(Conversion::Bits, Type::I64, address[0]);
        let start = self.binary_with(Binary::Add, base, access.offset.into());
        let Some(&index) = address.get(1) else { return start };
        let scaled = self.binary_with(Binary::Shl, index, access.shift.into());
        self.binary(Binary::Add, start, scaled)
    }

    fn mark_card(&mut self, access: Access, address: &[Value]) {
        let slot = self.address_bits(access, address);
        let card = self.binary_with(Binary::UShr, slot, CARD_SHIFT.into());
        let args = [self.int(CARD_DIRTY.into()), self.convert(Conversion::Bits, Type::Ptr, card)];
        self.effect(Op::Store(Access::plain(Storage::U8, CARDS.start as i32, Alias::CARD)), &args);
    }

    /// Lowers an access that the front end made, which may be of a reference, and at an offset from null.
    pub(super) fn lower_raw_access(&mut self, inst: Value) -> Value {
        let node = self.graph[inst].clone();
        let (mut access, operands) = match node.op {
            Op::Load(access) => (access, 0),
            Op::Store(access) | Op::Atomic(_, access) => (access, 1),
            Op::CompareExchange(access) => (access, 2),
            _ => unreachable!("only accesses come here"),
        };
        let (mut values, mut address) =
            (Values::from_slice(&node.args[..operands]), Values::from_slice(&node.args[operands..]));
        if access.alias == Alias::ELEMENTS {
            access.alias = Alias::ANY;
        } else if access.alias == Alias::ANY && self.ty(address[0]) == Type::Ref {
            let bits = self.address_bits(access, &address);
            address = [self.convert(Conversion::Bits, Type::Ptr, bits)].into_iter().collect();
            access.offset = 0;
        }
        let is_reference = access.storage == Storage::Reference;
        let stored = values.last().copied().filter(|&value| is_reference && !self.graph[value].op.floats());
        if is_reference {
            access.storage = Storage::I32;
            stored.into_iter().for_each(|value| self.order_publication(value));
            values.iter_mut().for_each(|value| *value = self.convert(Conversion::Compress, Type::I32, *value));
        }
        let op = match node.op {
            Op::Load(_) => Op::Load(access),
            Op::Store(_) => Op::Store(access),
            Op::Atomic(update, _) => Op::Atomic(update, access),
            _ => Op::CompareExchange(access),
        };
        let gives_reference = is_reference && node.ty == Type::Ref;
        let result =
            self.emit(op, if gives_reference { Type::I32 } else { node.ty }, &[&values[..], &address[..]].concat());
        if stored.is_some() {
            self.mark_card(access, &address);
        }
        if gives_reference { self.convert(Conversion::Decompress, Type::Ref, result) } else { result }
    }
}
