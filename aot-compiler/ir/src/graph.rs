//! A function being optimised, and the edits that passes share.

use std::ops::{Deref, DerefMut};

use rustc_hash::FxHashMap;
use smallvec::smallvec;

use crate::{
    Block, BlockId, Constant, Edge, Exit, Function, JavaOp, Knowledge, MethodId, Node, Op, Type, Value, Values, entity,
};

entity!(PositionId, "at");

/// A bytecode instruction, and the call through which its method was inlined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub method: MethodId,
    pub bytecode_index: u16,
    pub caller: Option<PositionId>,
}

/// Says where in an interpreter frame the operands of a [`JavaOp::Deoptimize`] go. An operand beyond `slots` is the
/// object that a synchronized method has locked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FrameState {
    pub slots: Vec<u32>,
}

/// One edge of a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EdgeId {
    pub from: BlockId,
    pub index: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Notes {
    pub position: Option<PositionId>,
    /// Holds wherever the value is available.
    pub knowledge: Knowledge,
}

/// A function with what is known of its nodes.
#[derive(Clone, Debug)]
pub struct Graph {
    pub function: Function,
    notes: Vec<Notes>,
    pub positions: Vec<Position>,
    pub states: Vec<FrameState>,
    floating: FxHashMap<(Op, Type), Value>,
}

impl Deref for Graph {
    type Target = Function;

    fn deref(&self) -> &Function {
        &self.function
    }
}

impl DerefMut for Graph {
    fn deref_mut(&mut self) -> &mut Function {
        &mut self.function
    }
}

impl Edge {
    pub fn new(target: BlockId, args: &[Value]) -> Self {
        Self { target, args: Values::from_slice(args) }
    }
}

impl From<BlockId> for Edge {
    fn from(target: BlockId) -> Self {
        Self::new(target, &[])
    }
}

impl Exit {
    pub fn operand(&self) -> Option<Value> {
        match *self {
            Self::Branch(value) | Self::Switch(value, _) | Self::Return(Some(value)) => Some(value),
            _ => None,
        }
    }

    pub fn operand_mut(&mut self) -> Option<&mut Value> {
        match self {
            Self::Branch(value) | Self::Switch(value, _) | Self::Return(Some(value)) => Some(value),
            _ => None,
        }
    }
}

impl Block {
    /// The values that the exit and the edges use.
    pub fn exit_uses(&self) -> impl Iterator<Item = Value> {
        self.exit.operand().into_iter().chain(self.edges.iter().flat_map(|edge| edge.args.iter().copied()))
    }

    pub fn exit_uses_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.exit.operand_mut().into_iter().chain(self.edges.iter_mut().flat_map(|edge| &mut edge.args))
    }

    pub fn definitions(&self) -> impl Iterator<Item = Value> {
        self.params.iter().chain(&self.insts).copied()
    }

    pub fn jump(&mut self, edge: impl Into<Edge>) {
        self.exit = Exit::Jump;
        self.edges = smallvec![edge.into()];
    }

    /// Makes the exit a jump along one of its edges.
    pub fn keep_edge(&mut self, index: usize) {
        let edge = self.edges.swap_remove(index);
        self.jump(edge);
    }

    /// The exception edge of the instruction, if it has one.
    pub fn handler_of(&self, inst: Value) -> Option<&Edge> {
        (self.exit == Exit::Try && self.insts.last() == Some(&inst)).then(|| &self.edges[1])
    }
}

impl Function {
    pub fn edge(&self, id: EdgeId) -> &Edge {
        &self[id.from].edges[id.index as usize]
    }

    pub fn edge_mut(&mut self, id: EdgeId) -> &mut Edge {
        &mut self[id.from].edges[id.index as usize]
    }

    pub fn edge_ids(&self, from: BlockId) -> impl Iterator<Item = EdgeId> + use<> {
        (0..self[from].edges.len() as u32).map(move |index| EdgeId { from, index })
    }

    pub fn is_exception_edge(&self, id: EdgeId) -> bool {
        id.index == 1 && self[id.from].exit == Exit::Try
    }

    /// Every instruction, with its block.
    pub fn insts(&self) -> impl Iterator<Item = (BlockId, Value)> {
        self.block_ids().flat_map(|block| self[block].insts.iter().map(move |&inst| (block, inst)))
    }

    /// The values that the block's instructions, exit and edges use.
    pub fn uses_in(&self, block: BlockId) -> impl Iterator<Item = Value> {
        let block = &self[block];
        block.insts.iter().flat_map(|&inst| self[inst].args.iter().copied()).chain(block.exit_uses())
    }

    pub fn rename_uses(&mut self, block: BlockId, rename: impl Fn(Value) -> Value) {
        let block = &mut self.blocks[block.index()];
        for inst in &block.insts {
            self.nodes[inst.index()].args.iter_mut().for_each(|value| *value = rename(*value));
        }
        block.exit_uses_mut().for_each(|value| *value = rename(*value));
    }

    /// The block of each value that has one.
    pub fn homes(&self) -> Vec<Option<BlockId>> {
        let mut homes = vec![None; self.nodes.len()];
        for block in self.block_ids() {
            self[block].definitions().for_each(|value| homes[value.index()] = Some(block));
        }
        homes
    }

    /// The value of an integer constant, sign-extended.
    pub fn int(&self, value: Value) -> Option<i64> {
        match self[value] {
            Node { op: Op::Const(bits), ty: Type::I32, .. } => Some((bits as i32).into()),
            Node { op: Op::Const(bits), ty: Type::I64 | Type::Bool, .. } => Some(bits as i64),
            _ => None,
        }
    }

    pub fn is_zero(&self, value: Value) -> bool {
        self[value].op == Op::Const(0)
    }

    /// Follows replacements.
    pub fn resolve(&self, mut value: Value) -> Value {
        while matches!(self[value].op, Op::Java(JavaOp::Copy)) {
            value = self[value].args[0];
        }
        value
    }

    /// Makes every use of `old` mean `new`. Tidying finishes the job.
    pub fn replace(&mut self, old: Value, new: Value) {
        debug_assert_ne!(old, self.resolve(new));
        self[old].op = JavaOp::Copy.into();
        self[old].args = smallvec![new];
    }

    /// Drops an instruction whose result is unused. Tidying finishes the job.
    pub fn remove(&mut self, inst: Value) {
        self[inst].op = JavaOp::Removed.into();
        self[inst].args.clear();
    }

    pub fn add_block(&mut self, cold: bool) -> BlockId {
        self.blocks.push(Block { cold, ..Block::default() });
        BlockId(self.blocks.len() as u32 - 1)
    }

    /// Moves the instructions from `at` on, and the exit, to a new block. The old one is left without an exit.
    pub fn split_block(&mut self, block: BlockId, at: usize) -> BlockId {
        let tail = self.add_block(self[block].cold);
        self[tail].insts = self[block].insts.split_off(at);
        self[tail].exit = std::mem::take(&mut self[block].exit);
        self[tail].edges = std::mem::take(&mut self[block].edges);
        tail
    }
}

impl Graph {
    pub fn new(params: impl IntoIterator<Item = Type>, result: Type) -> Self {
        let function = Function { nodes: Vec::new(), blocks: vec![Block::default()], result };
        let mut graph = Self {
            function,
            notes: Vec::new(),
            positions: Vec::new(),
            states: Vec::new(),
            floating: FxHashMap::default(),
        };
        for ty in params {
            graph.add_param(Function::ENTRY, ty);
        }
        graph
    }

    /// Makes a node without placing it.
    pub fn add_node(&mut self, op: impl Into<Op>, ty: Type, args: &[Value]) -> Value {
        self.function.nodes.push(Node { op: op.into(), ty, args: Values::from_slice(args) });
        self.notes.push(Notes { position: None, knowledge: Knowledge::any(ty) });
        Value(self.notes.len() as u32 - 1)
    }

    /// Copies a node with its notes, without placing it.
    pub fn copy_node(&mut self, value: Value) -> Value {
        self.function.nodes.push(self[value].clone());
        self.notes.push(self.notes[value.index()]);
        Value(self.notes.len() as u32 - 1)
    }

    pub fn add_param(&mut self, block: BlockId, ty: Type) -> Value {
        let param = self.add_node(Op::Param, ty, &[]);
        self[block].params.push(param);
        param
    }

    pub fn add_position(&mut self, position: Position) -> PositionId {
        self.positions.push(position);
        PositionId(self.positions.len() as u32 - 1)
    }

    pub fn notes(&self, value: Value) -> &Notes {
        &self.notes[value.index()]
    }

    pub fn notes_mut(&mut self, value: Value) -> &mut Notes {
        &mut self.notes[value.index()]
    }

    pub fn knowledge(&self, value: Value) -> Knowledge {
        self.notes(value).knowledge
    }

    /// The node's position and those of the calls that it was inlined through, innermost first.
    pub fn scopes(&self, value: Value) -> impl Iterator<Item = Position> {
        let at = |id: Option<PositionId>| id.map(|id| self.positions[id.index()]);
        std::iter::successors(at(self.notes(value).position), move |position| at(position.caller))
    }

    /// The one node for an operation that belongs to no block.
    pub fn floating(&mut self, op: impl Into<Op>, ty: Type) -> Value {
        let op = op.into();
        if let Some(&value) = self.floating.get(&(op, ty)) {
            return value;
        }
        let value = self.add_node(op, ty, &[]);
        self.floating.insert((op, ty), value);
        self.notes_mut(value).knowledge = match (self.int(value), op, ty) {
            (Some(number), ..) => Knowledge::range(number, number),
            (_, Op::Const(_), Type::Ref) => Knowledge::NULL,
            (.., Type::Ref) => Knowledge::NOT_NULL,
            _ => Knowledge::any(ty),
        };
        value
    }

    /// An integer constant, wrapped to the type; or, from zero, any type's default value.
    pub fn integer(&mut self, ty: Type, value: i64) -> Value {
        let bits = match ty {
            Type::Bool => value as u64 & 1,
            Type::I32 => u64::from(value as u32),
            _ => value as u64,
        };
        self.floating(Op::Const(bits), ty)
    }

    pub fn boolean(&mut self, value: bool) -> Value {
        self.integer(Type::Bool, value.into())
    }

    pub fn constant(&mut self, constant: Constant, ty: Type) -> Value {
        match constant {
            Constant::Bits(bits) => self.floating(Op::Const(bits), ty),
            Constant::Object(object) => self.floating(JavaOp::Object(object), ty),
        }
    }

    pub fn caught(&mut self) -> Value {
        self.floating(JavaOp::Caught, Type::Ref)
    }

    pub fn is_caught(&self, value: Value) -> bool {
        matches!(self[value].op, Op::Java(JavaOp::Caught))
    }

    /// Makes a block that passes its parameters on to `header`. The caller leads the edges from outside to it.
    pub fn add_preheader(&mut self, header: BlockId) -> BlockId {
        let cold = self[header].cold;
        let preheader = self.add_block(cold);
        let params: Values = self[header].params.clone().into_iter().map(|param| self.copy_node(param)).collect();
        params.iter().for_each(|&param| self[param] = Node { op: Op::Param, ty: self[param].ty, args: Values::new() });
        self[preheader].jump(Edge::new(header, &params));
        self[preheader].params = params;
        preheader
    }

    /// Puts a new block on the edge.
    pub fn split_edge(&mut self, id: EdgeId) -> BlockId {
        let mut onward = self.edge(id).clone();
        let cold = self[id.from].cold || self[onward.target].cold;
        let middle = self.add_block(cold);
        let mut inward = Edge::from(middle);
        if self.is_exception_edge(id) {
            let (caught, exception) = (self.caught(), self.add_param(middle, Type::Ref));
            inward.args.push(caught);
            onward.args.iter_mut().filter(|arg| **arg == caught).for_each(|arg| *arg = exception);
        }
        self[middle].jump(onward);
        *self.edge_mut(id) = inward;
        middle
    }

    /// Takes an instruction out of its block, which is left without an exit. Returns the block that carries on, whose
    /// parameter replaces the result, and the instruction's exception edge.
    pub fn open_at(&mut self, block: BlockId, inst: Value) -> (BlockId, Option<Edge>) {
        let handler = self[block].handler_of(inst).cloned();
        let index = self[block].insts.iter().position(|&it| it == inst).expect("the instruction is in the block");
        let after = self.split_block(block, index + 1);
        self[block].insts.pop();
        if handler.is_some() {
            self[after].keep_edge(0);
        }
        if self[inst].ty != Type::Void {
            let result = self.add_param(after, self[inst].ty);
            self.notes_mut(result).knowledge = self.knowledge(inst);
            self.replace(inst, result);
        }
        (after, handler)
    }
}
