//! Bump allocation from the thread's buffer, whose free bytes are zero.

use std::mem::offset_of;

use jaot_abi::call::Helper;
use jaot_abi::object::{ALIGNMENT, CLASS_OFFSET, LENGTH_OFFSET, array_base};
use jaot_abi::thread::ThreadHead;

use super::{Lowering, thread_access};
use crate::{Access, Alias, Binary, ClassId, Condition, Conversion, Op, Storage, Type, Value};

const TOP: usize = offset_of!(ThreadHead, buffer.top);
const END: usize = offset_of!(ThreadHead, buffer.end);

impl Lowering<'_> {
    pub(super) fn new_instance(&mut self, class: ClassId) -> Value {
        let size = self.world.class(class).size;
        let (class, size) = (self.class(class), self.long(size.into()));
        self.allocate(Helper::NewInstance, &mut [class], |_| size)
    }

    pub(super) fn new_array(&mut self, storage: Storage, class: Value, length: Value) -> Value {
        let shift = storage.shift();
        self.allocate(Helper::NewArray, &mut [class, length], |this| {
            // A negative length becomes a size that no buffer has room for.
            let count = this.zero_extend(length);
            let bytes = this.binary_with(Binary::Shl, count, shift.into());
            let padded = this.binary_with(Binary::Add, bytes, (array_base(shift.into()) + ALIGNMENT - 1) as i64);
            this.binary_with(Binary::And, padded, -(ALIGNMENT as i64))
        })
    }

    /// `header` is the class and, for an array, the length.
    fn allocate(&mut self, helper: Helper, header: &mut [Value], size: impl FnOnce(&mut Self) -> Value) -> Value {
        let (done, object) = self.merge_block(Type::Ref);
        if !self.is_doomed {
            let size = size(self);
            let (top, end) = (self.load_thread(TOP, Type::Ptr), self.load_thread(END, Type::Ptr));
            let new_top = self.binary(Binary::Offset, top, size);
            let fits = self.compare(Condition::ULe, new_top, end);
            let full = self.cold_block();
            self.require(fits, full);
            self.effect(Op::StoreThread(thread_access(TOP)), &[new_top]);
            let fresh = self.convert(Conversion::Bits, Type::Ref, top);
            for (&value, (offset, alias)) in
                header.iter().zip([(CLASS_OFFSET, Alias::HEADER), (LENGTH_OFFSET, Alias::LENGTH)])
            {
                self.effect(Op::Store(Access::plain(Storage::I32, offset as i32, alias)), &[value, fresh]);
            }
            self.jump(done, &[fresh]);
            self.block = full;
        }
        header[0] = self.pointer(header[0]);
        let allocated = self.call_helper(helper, Type::Ref, header);
        self.enter(done, &[allocated]);
        object
    }
}
