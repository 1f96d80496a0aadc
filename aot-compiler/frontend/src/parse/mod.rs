//! Turns bytecode into a graph, by running it on abstract frames. Checks are explicit, and nothing is inlined.

mod arithmetic;
mod calls;
mod exceptions;
mod flow;
mod objects;
mod polymorphic;
mod var_handles;

use jaot_classfile::{Instruction, Kind};
use jaot_ir::{
    BlockId, Builder, Edge, Exit, FrameState, Function, Graph, JavaOp, Knowledge, Node, Op, Position, StateId, Type,
    Value, Values,
};
use jaot_vm::{Class, Method};
use rustc_hash::FxHashMap;

pub use self::exceptions::exception_class;
use self::flow::{Flow, Locals};
use crate::constants::Provenance;
use crate::context::Context;
use crate::ids::{Id, type_of};
use crate::{Unsupported, symbols};

/// HotSpot leaves methods of a quarter this size to its interpreter.
const MAX_BYTECODE: usize = 32_000;

/// Copying nested subroutines could take any time.
const MAX_BLOCKS: usize = 30_000;

/// A graph with the method's parameters, what is known of them, and nothing else.
fn empty_graph(context: &Context, method: &'static Method) -> Graph {
    let mut graph = Graph::new(method.argument_kinds().map(type_of), type_of(method.result));
    let holder = method.holder();
    let this =
        if holder.is_interface() { Knowledge::NOT_NULL } else { Knowledge::instance(holder.id(), context).not_null() };
    let parameters = method.signature().parameters().map(|descriptor| context.declared(holder, descriptor));
    for (index, knowledge) in (!method.is_static()).then_some(this).into_iter().chain(parameters).enumerate() {
        let param = graph.params()[index];
        graph.notes_mut(param).knowledge = knowledge;
    }
    graph
}

pub fn parse(context: &Context, method: &'static Method) -> Result<Graph, Unsupported> {
    let code = method.code().ok_or(Unsupported::NoCode)?;
    if !symbols::has_symbol(method.holder()) || method.holder().link().is_err() {
        return Err(Unsupported::BadClass);
    }
    if code.bytecode.len() > MAX_BYTECODE {
        return Err(Unsupported::Bytecode("too many instructions"));
    }
    let flow = Flow::new(&code)?;
    let has = |wanted: Instruction| flow.instructions.iter().any(|(_, instruction)| *instruction == wanted);
    if has(Instruction::MonitorExit) != has(Instruction::MonitorEnter) {
        return Err(Unsupported::Bytecode("unbalanced monitors"));
    }
    let mut graph = empty_graph(context, method);
    let mut parser = Parser {
        context,
        method,
        flow: &flow,
        builder: Builder::new(&mut graph, Function::ENTRY),
        max_locals: code.max_locals,
        frame: Vec::new(),
        locked: None,
        merges: FxHashMap::default(),
        pending: Vec::new(),
        dispatchers: FxHashMap::default(),
        current: 0,
        start: Function::ENTRY,
        offset: 0,
    };
    parser.begin()?;
    while let Some((index, block, frame)) = parser.pending.pop() {
        (parser.current, parser.start, parser.builder.block, parser.frame) = (index, block, block, frame);
        parser.parse_block()?;
        if parser.builder.graph.blocks.len() > MAX_BLOCKS {
            return Err(Unsupported::Bytecode("too many blocks"));
        }
    }
    Ok(graph)
}

/// The locals and then the operand stack. A `long` or `double` is followed by an empty slot.
type Frame = Vec<Option<Value>>;

/// The slots that hold live return addresses, which are `Ptr` constants. A basic block is parsed once for each such
/// list, so each `jsr` gets its own copy of the subroutine, and `ret` is a jump.
type Returns = Vec<(usize, Value)>;

/// Why an instruction was not translated.
enum Stop {
    /// It refers to something that is missing or forbidden, which the interpreter will report if it is ever run.
    Unresolved,
    Unsupported(Unsupported),
}

impl From<jaot_vm::Throw> for Stop {
    fn from(_: jaot_vm::Throw) -> Self {
        Self::Unresolved
    }
}

impl From<Unsupported> for Stop {
    fn from(reason: Unsupported) -> Self {
        Self::Unsupported(reason)
    }
}

type Step<T = ()> = Result<T, Stop>;

const ILL_TYPED: Unsupported = Unsupported::Bytecode("an ill-typed instruction");

struct Parser<'a> {
    context: &'a Context<'a>,
    method: &'static Method,
    flow: &'a Flow,
    builder: Builder<'a>,
    max_locals: u16,
    frame: Frame,
    /// What a synchronized method has locked.
    locked: Option<Value>,
    /// For each basic block that merges paths and has been reached, its block and the frame it starts with.
    merges: FxHashMap<(usize, Returns), (BlockId, Frame)>,
    pending: Vec<(usize, BlockId, Frame)>,
    /// For each list of handlers, the block that chooses among them, and its frame.
    dispatchers: FxHashMap<(&'a [usize], Returns), (BlockId, Frame)>,
    /// The basic block being parsed, and the block that it starts in.
    current: usize,
    start: BlockId,
    offset: u32,
}

impl Parser<'_> {
    fn begin(&mut self) -> Result<(), Unsupported> {
        for (kind, param) in self.method.argument_kinds().zip(self.builder.graph.params().to_vec()) {
            self.frame.push(Some(param));
            self.frame.extend((kind.slots() == 2).then_some(None));
        }
        self.frame.resize(self.max_locals.into(), None);
        self.move_to(0);
        if self.method.is_synchronized() {
            let object = if self.method.is_static() {
                self.mirror(self.method.holder())
            } else {
                self.builder.graph.params()[0]
            };
            self.builder.effect(JavaOp::Lock, &[object]);
            self.locked = Some(object);
        }
        self.go_to(0)
    }

    fn move_to(&mut self, offset: u32) {
        self.offset = offset;
        let position = Position { method: self.method.id(), bytecode_index: offset as u16, caller: None };
        self.builder.position = Some(self.builder.graph.add_position(position));
    }

    /// A block with a parameter for each live local and stack slot of the current frame, and its frame.
    fn merge_point(&mut self, live: &Locals) -> (BlockId, Frame) {
        let graph = &mut *self.builder.graph;
        let block = graph.add_block(false);
        let mut frame = self.frame.clone();
        for (index, slot) in frame.iter_mut().enumerate() {
            *slot = slot.filter(|_| index >= self.max_locals.into() || live.contains(index)).map(|value| {
                match graph[value].ty {
                    Type::Ptr => value,
                    ty => graph.add_param(block, ty),
                }
            });
        }
        (block, frame)
    }

    fn returns(&self, live: &Locals) -> Returns {
        let slots =
            self.frame.iter().enumerate().filter(|&(index, _)| index >= self.max_locals.into() || live.contains(index));
        slots
            .filter_map(|(index, slot)| Some((index, slot.filter(|&value| self.builder.ty(value) == Type::Ptr)?)))
            .collect()
    }

    /// The values of the current frame that a merge point's parameters stand for.
    fn arguments_for(&self, target: &Frame) -> Result<Values, Unsupported> {
        let wanted = target.iter().enumerate().filter_map(|(index, param)| Some((index, (*param)?)));
        wanted
            .filter(|&(_, param)| self.builder.ty(param) != Type::Ptr)
            .map(|(index, param)| {
                let value = self.frame.get(index).copied().flatten();
                value.filter(|&value| self.builder.ty(value) == self.builder.ty(param)).ok_or(ILL_TYPED)
            })
            .collect()
    }

    fn edge_to(&mut self, offset: u32) -> Result<Edge, Unsupported> {
        let index = self.flow.block_at(offset);
        let basic = &self.flow.blocks[index];
        if !basic.merges {
            let block = self.builder.graph.add_block(false);
            self.pending.push((index, block, self.frame.clone()));
            return Ok(block.into());
        }
        let key = (index, self.returns(&basic.live));
        if !self.merges.contains_key(&key) {
            let (block, frame) = self.merge_point(&basic.live);
            self.merges.insert(key.clone(), (block, frame.clone()));
            self.pending.push((index, block, frame));
        }
        let (target, frame) = &self.merges[&key];
        Ok(Edge { target: *target, args: self.arguments_for(frame)? })
    }

    fn go_to(&mut self, offset: u32) -> Result<(), Unsupported> {
        let edge = self.edge_to(offset)?;
        self.builder.exit(Exit::Jump, [edge]);
        Ok(())
    }

    fn parse_block(&mut self) -> Result<(), Unsupported> {
        let range = self.flow.blocks[self.current].instructions.clone();
        let following = self.flow.instructions.get(range.end).map(|&(offset, _)| offset);
        let instructions = &self.flow.instructions[range];
        for (position, &(offset, instruction)) in instructions.iter().enumerate() {
            self.move_to(offset);
            let next = instructions.get(position + 1).map(|&(_, next)| next);
            let outcome = match (instruction, next) {
                (Instruction::Compare { kind, unordered }, Some(Instruction::IfZero(_, condition, target))) => self
                    .compare_and_test(kind, unordered, condition)
                    .and_then(|test| self.branch(test, target, following)),
                _ => self.control(instruction, following),
            };
            match outcome {
                Ok(true) => {}
                Ok(false) => return Ok(()),
                Err(Stop::Unresolved) => return self.deoptimize(),
                Err(Stop::Unsupported(reason)) => return Err(reason),
            }
        }
        self.go_to(following.ok_or(ILL_TYPED)?)
    }

    /// Translates an instruction, and returns whether the block goes on.
    fn control(&mut self, instruction: Instruction<'static>, following: Option<u32>) -> Step<bool> {
        match instruction {
            Instruction::IfZero(kind, condition, target) => {
                let (value, zero) = (self.pop(kind)?, self.builder.zero(type_of(kind)));
                let test = self.builder.compare(arithmetic::integer_condition(condition), value, zero);
                return self.branch(test, target, following);
            }
            Instruction::If(kind, condition, target) => {
                let (b, a) = (self.pop(kind)?, self.pop(kind)?);
                let test = self.builder.compare(arithmetic::integer_condition(condition), a, b);
                return self.branch(test, target, following);
            }
            Instruction::Goto(target) => self.go_to(target)?,
            Instruction::Switch(switch) => {
                let key = self.pop(Kind::Int)?;
                let (keys, targets): (Vec<i32>, Vec<u32>) =
                    switch.cases().filter(|case| case.1 != switch.default).unzip();
                let edges: Result<Vec<Edge>, _> =
                    targets.into_iter().chain([switch.default]).map(|it| self.edge_to(it)).collect();
                self.builder.exit(Exit::Switch(key, keys.into()), edges?);
            }
            Instruction::Return(kind) => {
                let result = if kind == Kind::Void { None } else { Some(self.pop(kind)?) };
                let result = result.map(|value| self.narrow(value, self.method.result));
                self.locked.into_iter().for_each(|object| self.builder.effect(JavaOp::Unlock, &[object]));
                self.builder.finish_with(result);
            }
            Instruction::Throw => {
                let exception = self.pop(Kind::Reference)?;
                self.null_check(exception)?;
                self.throwing(JavaOp::Throw, Type::Void, &[exception])?;
            }
            Instruction::Jsr(target) => {
                self.push_bits(Type::Ptr, following.ok_or(ILL_TYPED)?.into());
                self.go_to(target)?;
            }
            Instruction::Ret(local) => {
                let address =
                    self.frame.get(usize::from(local)).copied().flatten().map(|value| &self.builder.graph[value]);
                let Some(&Node { op: Op::Const(offset), ty: Type::Ptr, .. }) = address else {
                    return Err(ILL_TYPED.into());
                };
                self.go_to(offset as u32)?;
            }
            _ => return self.operate(instruction).map(|()| true),
        }
        Ok(false)
    }

    /// The next instruction's edge comes first, which keeps the blocks in the order of the source.
    fn branch(&mut self, test: Value, target: u32, following: Option<u32>) -> Step<bool> {
        let (taken, next) = (self.edge_to(target)?, self.edge_to(following.ok_or(ILL_TYPED)?)?);
        let stays = self.builder.binary_with(jaot_ir::Binary::Xor, test, 1);
        self.builder.branch(stays, next, taken);
        Ok(false)
    }

    fn operate(&mut self, instruction: Instruction<'static>) -> Step {
        match instruction {
            Instruction::Nop => {}
            Instruction::Null => self.push_bits(Type::Ref, 0),
            Instruction::Int(value) => self.push_bits(Type::I32, (value as u32).into()),
            Instruction::Long(value) => self.push_bits(Type::I64, value as u64),
            Instruction::Float(value) => self.push_bits(Type::F32, value.to_bits().into()),
            Instruction::Double(value) => self.push_bits(Type::F64, value.to_bits()),
            Instruction::Load(kind, local) => {
                let value = self.local(kind, local)?;
                self.push(value);
            }
            Instruction::Store(kind, local) => {
                let address =
                    self.frame.pop_if(|top| top.is_some_and(|value| self.builder.ty(value) == Type::Ptr)).flatten();
                let value = address.map_or_else(|| self.pop(kind), Ok)?;
                self.set_local(local, value, kind.slots())?;
            }
            Instruction::Increment(local, amount) => {
                let value = self.local(Kind::Int, local)?;
                let sum = self.builder.binary_with(jaot_ir::Binary::Add, value, amount.into());
                self.set_local(local, sum, 1)?;
            }
            Instruction::Shuffle(shuffle) => {
                let (popped, pushed) = shuffle.effect();
                let popped = self.frame.split_off(self.frame.len().checked_sub(popped).ok_or(ILL_TYPED)?);
                self.frame.extend(pushed.iter().map(|&index| popped[index]));
            }
            Instruction::Arithmetic(kind, op) => self.arithmetic(kind, op)?,
            Instruction::Negate(kind) => self.negate(kind)?,
            Instruction::Convert { from, to } => self.convert(from, to)?,
            Instruction::Compare { kind, unordered } => self.compare(kind, unordered)?,
            Instruction::Invoke(invoke, index) => self.invoke(invoke, index)?,
            Instruction::InvokeDynamic(index) => self.invoke_dynamic(index)?,
            other => self.operate_on_objects(other)?,
        }
        Ok(())
    }

    fn local(&self, kind: Kind, local: u16) -> Result<Value, Unsupported> {
        self.frame
            .get(usize::from(local))
            .copied()
            .flatten()
            .filter(|&it| self.builder.ty(it) == type_of(kind))
            .ok_or(ILL_TYPED)
    }

    fn set_local(&mut self, local: u16, value: Value, slots: u16) -> Result<(), Unsupported> {
        let local = usize::from(local);
        self.frame.get_mut(local..local + usize::from(slots)).ok_or(ILL_TYPED)?.fill(None);
        self.frame[local] = Some(value);
        Ok(())
    }

    fn push(&mut self, value: Value) {
        match self.builder.ty(value) {
            Type::Void => {}
            Type::I64 | Type::F64 => self.frame.extend([Some(value), None]),
            _ => self.frame.push(Some(value)),
        }
    }

    fn push_bits(&mut self, ty: Type, bits: u64) {
        let value = self.builder.graph.floating(Op::Const(bits), ty);
        self.push(value);
    }

    fn pop(&mut self, kind: Kind) -> Result<Value, Unsupported> {
        let depth = self.frame.len().checked_sub(kind.slots().into()).filter(|&depth| depth >= self.max_locals.into());
        let value = self.frame.drain(depth.ok_or(ILL_TYPED)?..).next().flatten();
        value.filter(|&value| self.builder.ty(value) == type_of(kind)).ok_or(ILL_TYPED)
    }

    fn mirror(&mut self, class: &'static Class) -> Value {
        self.builder.graph.floating(JavaOp::Object(Provenance::Mirror(class).id()), Type::Ref)
    }

    /// Leaves the rest of the call to the interpreter, starting with the current instruction.
    fn deoptimize(&mut self) -> Result<(), Unsupported> {
        if self.frame.iter().flatten().any(|&value| self.builder.ty(value) == Type::Ptr) {
            return Err(Unsupported::Bytecode("an unresolved instruction in a subroutine"));
        }
        let filled = self.frame.iter().zip(0..).filter_map(|(value, slot)| Some((slot, (*value)?)));
        let (slots, mut values): (Vec<u32>, Vec<Value>) = filled.unzip();
        values.extend(self.locked);
        let graph = &mut *self.builder.graph;
        graph.states.push(FrameState { slots });
        let (state, ty) = (StateId(graph.states.len() as u32 - 1), graph.result);

        let result = self.builder.emit(JavaOp::Deoptimize(state), ty, &values);
        self.builder.finish_with((ty != Type::Void).then_some(result));
        Ok(())
    }

    fn class(&self, index: u16) -> Step<&'static Class> {
        Some(self.method.pool().class(index)?).filter(|class| symbols::has_symbol(class)).ok_or(Stop::Unresolved)
    }
}
