//! Dispatch and monitors.

use std::mem::offset_of;

use jaot_abi::call::{Helper, leaf};
use jaot_abi::class::{ClassHead, InterfaceSlot, vtable_offset};

use super::Lowering;
use crate::{
    Access, Alias, Binary, Callee, Condition, Dispatch, Edge, Effects, JavaOp, MethodId, Named, Op, Ordering, SiteId,
    Slot, Storage, Type, Value,
};

fn published(storage: Storage, offset: usize) -> Access {
    Access { ordering: Ordering::Acquire, ..Access::plain(storage, offset as i32, Alias::METADATA) }
}

impl Lowering<'_> {
    pub(super) fn invoke(&mut self, method: MethodId, dispatch: Dispatch, ty: Type, args: &[Value]) -> Value {
        let entry = match (dispatch, self.world.method(method).slot) {
            (Dispatch::Direct | Dispatch::Outline, _) | (_, Slot::Fixed) => {
                let code = self.world.symbol_of(Named::Code(method));
                return self.emit(Op::Call(Callee::Direct(code), SiteId(0)), ty, args);
            }
            (_, Slot::Virtual { index }) => {
                let class = self.load_class(args[0]);
                self.load_metadata(Access::plain(Storage::I64, vtable_offset(index) as i32, Alias::METADATA), class)
            }
            (_, Slot::Interface { hash }) => self.interface_entry(method, hash, args[0]),
        };
        self.call_entry(entry, ty, args)
    }

    /// The method in the high half of a virtual table's entry.
    pub(super) fn selected(&mut self, class: Value, method: MethodId) -> Value {
        let Slot::Virtual { index } = self.world.method(method).slot else {
            unreachable!("only a virtual table says what it selects")
        };
        self.load_metadata(Access::plain(Storage::I32, vtable_offset(index) as i32 + 4, Alias::METADATA), class)
    }

    fn interface_entry(&mut self, method: MethodId, hash: u32, receiver: Value) -> Value {
        let (done, entry) = self.merge_block(Type::I64);
        let (class, key) = (self.load_class(receiver), self.graph.floating(JavaOp::Method(method), Type::I32));
        let table = self.load_metadata(published(Storage::I64, offset_of!(ClassHead, interface_table)), class);
        let mask = self.binary_with(Binary::UShr, table, 32);
        let (mask, start) = (self.truncate(mask), self.truncate(table));
        let offset = self.binary_with(Binary::And, mask, hash.into());
        let slot = self.binary(Binary::Add, start, offset);
        let found = self.load_metadata(published(Storage::I32, offset_of!(InterfaceSlot, key)), slot);
        let (hit, missed) = (self.compare(Condition::Eq, found, key), self.cold_block());
        self.require(hit, missed);
        let first_try = self.load_metadata(published(Storage::I64, offset_of!(InterfaceSlot, entry)), slot);
        self.jump(done, &[first_try]);

        self.block = missed;
        let [class, key] = [class, key].map(|metadata| self.pointer(metadata));
        let probed = self.call_leaf(leaf::PROBE_INTERFACE, Effects::Reads, Type::I64, &[class, key]);
        let known = self.compare_with(Condition::Ne, probed, 0);
        self.leave_if(known, Edge::new(done, &[probed]));
        let selected = self.call_helper(Helper::SelectInterfaceMethod, Type::I64, &[receiver, key]);
        self.enter(done, &[selected]);
        entry
    }

    pub(super) fn monitor(&mut self, attempt: &'static str, helper: Helper, object: Value) {
        let outcome = self.call_leaf(attempt, Effects::Writes, Type::I32, &[object]);
        let succeeded = self.compare_with(Condition::Ne, outcome, 0);
        self.unless(succeeded, |builder| _ = builder.call_helper(helper, Type::Void, &[object]));
    }
}
