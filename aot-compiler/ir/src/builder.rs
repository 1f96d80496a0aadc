//! Appends instructions to a graph.

use smallvec::smallvec;

use crate::{
    Access, Binary, BlockId, ClassId, Condition, Conversion, Edge, Exit, Fault, Graph, JavaOp, Knowledge, Op,
    PositionId, Type, Unary, Value,
};

pub struct Builder<'g> {
    pub graph: &'g mut Graph,
    pub block: BlockId,
    pub position: Option<PositionId>,
    /// The exception edge that instructions get if they throw.
    pub handler: Option<Edge>,
}

impl<'g> Builder<'g> {
    pub fn new(graph: &'g mut Graph, block: BlockId) -> Self {
        Self { graph, block, position: None, handler: None }
    }

    pub fn emit(&mut self, op: impl Into<Op>, ty: Type, args: &[Value]) -> Value {
        let inst = self.graph.add_node(op, ty, args);
        self.graph.notes_mut(inst).position = self.position;
        self.place(inst);
        inst
    }

    pub fn place(&mut self, inst: Value) {
        self.graph[self.block].insts.push(inst);
        if let Some(handler) = self.handler.as_ref().filter(|_| self.graph[inst].op.throws()).cloned() {
            let next = self.new_block();
            self.exit(Exit::Try, [next.into(), handler]);
            self.block = next;
        }
    }

    /// Emits an operation that has no result.
    pub fn effect(&mut self, op: impl Into<Op>, args: &[Value]) {
        self.emit(op, Type::Void, args);
    }

    pub fn known(&mut self, value: Value, knowledge: Knowledge) -> Value {
        self.graph.notes_mut(value).knowledge = knowledge;
        value
    }

    pub fn ty(&self, value: Value) -> Type {
        self.graph[value].ty
    }

    pub fn int(&mut self, value: i32) -> Value {
        self.graph.integer(Type::I32, value.into())
    }

    pub fn long(&mut self, value: i64) -> Value {
        self.graph.integer(Type::I64, value)
    }

    pub fn zero(&mut self, ty: Type) -> Value {
        self.graph.integer(ty, 0)
    }

    pub fn class(&mut self, class: ClassId) -> Value {
        self.graph.floating(JavaOp::Class(class), Type::I32)
    }

    pub fn unary(&mut self, op: Unary, a: Value) -> Value {
        self.emit(Op::Unary(op), self.ty(a), &[a])
    }

    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.emit(Op::Binary(op), if op == Binary::Offset { Type::Ptr } else { self.ty(a) }, &[a, b])
    }

    pub fn binary_with(&mut self, op: Binary, a: Value, b: i64) -> Value {
        let b = self.graph.integer(if op == Binary::Offset { Type::I64 } else { self.ty(a) }, b);
        self.binary(op, a, b)
    }

    pub fn compare(&mut self, condition: Condition, a: Value, b: Value) -> Value {
        self.emit(Op::Compare(condition), Type::Bool, &[a, b])
    }

    pub fn compare_with(&mut self, condition: Condition, a: Value, b: i64) -> Value {
        let b = self.graph.integer(self.ty(a), b);
        self.compare(condition, a, b)
    }

    pub fn convert(&mut self, conversion: Conversion, to: Type, value: Value) -> Value {
        self.emit(Op::Convert(conversion), to, &[value])
    }

    pub fn sign_extend(&mut self, value: Value) -> Value {
        self.convert(Conversion::SignExtend, Type::I64, value)
    }

    /// `Bool` to `I32`, or `I32` to `I64`.
    pub fn zero_extend(&mut self, value: Value) -> Value {
        let to = if self.ty(value) == Type::Bool { Type::I32 } else { Type::I64 };
        self.convert(Conversion::ZeroExtend, to, value)
    }

    pub fn truncate(&mut self, value: Value) -> Value {
        self.convert(Conversion::Truncate, Type::I32, value)
    }

    /// A 32-bit address as a `Ptr` or `Ref`.
    pub fn widen_address(&mut self, address: Value, to: Type) -> Value {
        if let op @ Op::Java(JavaOp::Class(_) | JavaOp::Method(_)) = self.graph[address].op {
            return self.graph.floating(op, to);
        }
        let wide = self.zero_extend(address);
        self.convert(Conversion::Bits, to, wide)
    }

    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.emit(Op::Select, self.ty(a), &[condition, a, b])
    }

    pub fn load(&mut self, access: Access, address: &[Value]) -> Value {
        self.emit(Op::Load(access), access.storage.value_type(), address)
    }

    /// Loads from a 32-bit address, such as a class.
    pub fn load_metadata(&mut self, access: Access, address: Value) -> Value {
        let base = self.widen_address(address, Type::Ptr);
        self.load(access, &[base])
    }

    pub fn class_of(&mut self, object: Value) -> Value {
        self.emit(JavaOp::ClassOf, Type::I32, &[object])
    }

    pub fn length(&mut self, array: Value) -> Value {
        self.emit(JavaOp::Length, Type::I32, &[array])
    }

    pub fn null_check(&mut self, object: Value) {
        if !self.graph.knowledge(object).is_not_null() {
            let present = self.compare_with(Condition::Ne, object, 0);
            self.effect(JavaOp::Guard(Fault::NullPointer), &[present]);
        }
    }

    /// A block that is as cold as the current one.
    pub fn new_block(&mut self) -> BlockId {
        let cold = self.graph[self.block].cold;
        self.graph.add_block(cold)
    }

    pub fn cold_block(&mut self) -> BlockId {
        self.graph.add_block(true)
    }

    /// A block with one parameter.
    pub fn merge_block(&mut self, ty: Type) -> (BlockId, Value) {
        let block = self.new_block();
        (block, self.graph.add_param(block, ty))
    }

    pub fn exit(&mut self, exit: Exit, edges: impl IntoIterator<Item = Edge>) {
        let block = &mut self.graph[self.block];
        block.exit = exit;
        block.edges = edges.into_iter().collect();
    }

    pub fn jump(&mut self, target: BlockId, args: &[Value]) {
        self.graph[self.block].jump(Edge::new(target, args));
    }

    /// Jumps, and carries on in the target.
    pub fn enter(&mut self, target: BlockId, args: &[Value]) {
        self.jump(target, args);
        self.block = target;
    }

    pub fn branch(&mut self, condition: Value, if_true: impl Into<Edge>, if_false: impl Into<Edge>) {
        let block = &mut self.graph[self.block];
        block.exit = Exit::Branch(condition);
        block.edges = smallvec![if_true.into(), if_false.into()];
    }

    /// Carries on in a new block if the condition holds, and otherwise takes the edge.
    pub fn require(&mut self, condition: Value, otherwise: impl Into<Edge>) {
        let next = self.new_block();
        self.branch(condition, next, otherwise);
        self.block = next;
    }

    /// Takes the edge if the condition holds, and otherwise carries on in a new block.
    pub fn leave_if(&mut self, condition: Value, edge: impl Into<Edge>) {
        let next = self.new_block();
        self.branch(condition, edge, next);
        self.block = next;
    }

    /// Runs `rare` in a cold block unless the condition holds.
    pub fn unless(&mut self, condition: Value, rare: impl FnOnce(&mut Self)) {
        let (next, cold) = (self.new_block(), self.cold_block());
        self.branch(condition, next, cold);
        self.block = cold;
        rare(self);
        self.enter(next, &[]);
    }

    pub fn finish_with(&mut self, result: Option<Value>) {
        self.exit(Exit::Return(result), []);
    }
}
