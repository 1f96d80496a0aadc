//! Subtype tests and other reads of class metadata.

use std::mem::offset_of;

use jaot_abi::call::{Helper, leaf};
use jaot_abi::class::{ClassHead, DISPLAY_DEPTH, INITIALIZED};

use super::Lowering;
use crate::{
    Access, Alias, Binary, BlockId, Builder, ClassId, Condition, Edge, Effects, OnNull, Ordering, Storage, Type, Unary,
    Value,
};

fn constant_at(storage: Storage, offset: usize) -> Access {
    Access::plain(storage, offset as i32, Alias::CONSTANT)
}

impl Builder<'_> {
    pub fn is_initialized(&mut self, class: Value) -> Value {
        let access = Access::plain(Storage::U8, offset_of!(ClassHead, state) as i32, Alias::METADATA);
        let state = self.load_metadata(Access { ordering: Ordering::Acquire, ..access }, class);
        self.compare_with(Condition::Eq, state, INITIALIZED.into())
    }
}

impl Lowering<'_> {
    pub(super) fn mirror_of(&mut self, class: Value) -> Value {
        let address = self.load_metadata(constant_at(Storage::I32, offset_of!(ClassHead, mirror)), class);
        self.widen_address(address, Type::Ref)
    }

    pub(super) fn initialize(&mut self, class: ClassId) {
        let class = self.class(class);
        let ready = self.is_initialized(class);
        self.unless(ready, |builder| {
            let class = builder.pointer(class);
            builder.call_helper(Helper::InitializeClass, Type::Void, &[class]);
        });
    }

    /// Builds a test that may give its answer early, by an edge to the block that it is handed.
    fn test(&mut self, build: impl FnOnce(&mut Self, BlockId) -> Value) -> Value {
        let (done, answer) = self.merge_block(Type::Bool);
        let last = build(self, done);
        self.enter(done, &[last]);
        answer
    }

    fn answer_if(&mut self, condition: Value, done: BlockId, answer: bool) {
        let answer = self.graph.boolean(answer);
        self.leave_if(condition, Edge::new(done, &[answer]));
    }

    pub(super) fn instance_of(&mut self, object: Value, target: ClassId, on_null: OnNull) -> Value {
        self.test(|this, done| {
            if on_null != OnNull::Impossible {
                let is_null = this.compare_with(Condition::Eq, object, 0);
                this.answer_if(is_null, done, on_null == OnNull::True);
            }
            let (info, class, wanted) = (this.world.class(target), this.load_class(object), this.class(target));
            if info.is_final {
                return this.compare(Condition::Eq, class, wanted);
            }
            if usize::from(info.depth) < DISPLAY_DEPTH {
                let offset = offset_of!(ClassHead, display) + 4 * usize::from(info.depth);
                let ancestor = this.load_metadata(constant_at(Storage::I32, offset), class);
                return this.compare(Condition::Eq, ancestor, wanted);
            }
            if !info.is_interface {
                let is_same = this.compare(Condition::Eq, class, wanted);
                this.answer_if(is_same, done, true);
            }
            if !this.graph[this.block].cold {
                this.probe_secondaries(class, wanted, info.secondary_hash, done);
            }
            this.ask_runtime(class, wanted)
        })
    }

    /// Answers unless two secondary supertypes have the same hash. Carries on in a cold block.
    fn probe_secondaries(&mut self, class: Value, wanted: Value, hash: u8, done: BlockId) {
        let bits = self.load_metadata(constant_at(Storage::I64, offset_of!(ClassHead, secondary_bits)), class);
        let up_to_hash = self.binary_with(Binary::Shl, bits, 63 - i64::from(hash));
        let absent = self.compare_with(Condition::Ge, up_to_hash, 0);
        self.answer_if(absent, done, false);
        let count = self.unary(Unary::CountOnes, up_to_hash);
        let table = self.load_metadata(constant_at(Storage::I32, offset_of!(ClassHead, secondaries)), class);
        let table = self.pointer(table);
        let found = self.load(Access { shift: 2, ..Access::plain(Storage::I32, -4, Alias::CONSTANT) }, &[table, count]);
        let present = self.compare(Condition::Eq, found, wanted);
        self.answer_if(present, done, true);
        let block = self.block;
        self.graph[block].cold = true;
    }

    fn ask_runtime(&mut self, class: Value, supertype: Value) -> Value {
        let args = [class, supertype].map(|metadata| self.pointer(metadata));
        let answer = self.call_leaf(leaf::IS_SUBTYPE, Effects::Reads, Type::I32, &args);
        self.compare_with(Condition::Ne, answer, 0)
    }

    /// A secondary type's depth wraps to the place of `Object`, which it is not.
    fn dynamic_subtype(&mut self, class: Value, supertype: Value, done: BlockId) -> Value {
        let depth = self.load_metadata(constant_at(Storage::U8, offset_of!(ClassHead, depth)), supertype);
        let depth = self.binary_with(Binary::And, depth, DISPLAY_DEPTH as i64 - 1);
        let address = [self.pointer(class), self.zero_extend(depth)];
        let ancestor =
            self.load(Access { shift: 2, ..constant_at(Storage::I32, offset_of!(ClassHead, display)) }, &address);
        let is_primary_supertype = self.compare(Condition::Eq, ancestor, supertype);
        self.answer_if(is_primary_supertype, done, true);
        self.ask_runtime(class, supertype)
    }

    pub(super) fn is_subtype(&mut self, class: Value, supertype: Value) -> Value {
        self.test(|this, done| this.dynamic_subtype(class, supertype, done))
    }

    /// The value's class is looked at last, since its header may well not be in the cache.
    pub(super) fn can_store(&mut self, array: Value, value: Value, source: Option<Value>) -> Value {
        self.test(|this, done| {
            let array_class = this.load_class(array);
            let component =
                this.load_metadata(constant_at(Storage::I32, offset_of!(ClassHead, component)), array_class);
            let takes_all = match source {
                Some(source) => {
                    let source_class = this.load_class(source);
                    this.compare(Condition::Eq, source_class, array_class)
                }
                None => {
                    let depth = this.load_metadata(constant_at(Storage::U8, offset_of!(ClassHead, depth)), component);
                    this.compare_with(Condition::Eq, depth, 0)
                }
            };
            this.answer_if(takes_all, done, true);
            let is_null = this.compare_with(Condition::Eq, value, 0);
            this.answer_if(is_null, done, true);
            let class = this.load_class(value);
            this.dynamic_subtype(class, component, done)
        })
    }
}
