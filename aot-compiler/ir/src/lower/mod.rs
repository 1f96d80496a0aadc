//! Expands Java's operations into machine-level ones: checks, barriers, allocation, dispatch and safepoints.

mod allocation;
mod calls;
mod finish;
mod memory;
mod safepoints;
mod types;

use std::ops::{Deref, DerefMut};

use jaot_abi::call::{Helper, leaf};

use crate::cfg::reverse_post_order;
use crate::passes::{doomed_blocks, tidy};
use crate::{
    Access, Alias, BlockId, Builder, Callee, Dispatch, Effects, Exit, Fault, Graph, JavaOp, Lowered, MethodId, Named,
    Op, SiteId, Storage, Type, Value, World,
};

/// Lowers a tidy graph, which is the body of `method`.
pub fn lower(mut graph: Graph, world: &dyn World, method: MethodId) -> Lowered {
    let doomed = doomed_blocks(&graph);
    let counted = safepoints::insert(&mut graph, method);
    let order = reverse_post_order(&graph);
    let needs_barrier = memory::stores_with_barriers(&graph, &order);
    let allocates = graph.insts().any(|(_, inst)| graph[inst].op.allocates());
    for block in order {
        let builder = Builder::new(&mut graph, block);
        let (in_counted_loop, is_doomed) = (counted.contains(&block), doomed.get(block.index()) == Some(&true));
        Lowering { builder, world, needs_barrier: &needs_barrier, allocates, in_counted_loop, is_doomed }
            .lower_block(block);
    }
    tidy(&mut graph, world);
    finish::finish(graph, world, method)
}

struct Lowering<'a> {
    builder: Builder<'a>,
    world: &'a dyn World,
    needs_barrier: &'a [bool],
    allocates: bool,
    in_counted_loop: bool,
    /// The block leads to a throw, so only its size matters. Other cold code may run often if a guess is wrong.
    is_doomed: bool,
}

impl<'a> Deref for Lowering<'a> {
    type Target = Builder<'a>;

    fn deref(&self) -> &Builder<'a> {
        &self.builder
    }
}

impl DerefMut for Lowering<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.builder
    }
}

impl Builder<'_> {
    /// Lowering gives this call and the next their sites.
    pub fn call_helper(&mut self, helper: Helper, ty: Type, args: &[Value]) -> Value {
        self.emit(Op::Call(Callee::Helper(helper), SiteId(0)), ty, args)
    }

    pub fn call_entry(&mut self, entry: Value, ty: Type, args: &[Value]) -> Value {
        self.emit(Op::Call(Callee::Entry, SiteId(0)), ty, &[&[entry], args].concat())
    }

    pub fn load_thread(&mut self, offset: usize, ty: Type) -> Value {
        self.emit(Op::LoadThread(thread_access(offset)), ty, &[])
    }

    /// A class or a method, as the runtime's functions take it.
    pub fn pointer(&mut self, metadata: Value) -> Value {
        self.widen_address(metadata, Type::Ptr)
    }
}

fn thread_access(offset: usize) -> Access {
    Access::plain(Storage::Address, offset as i32, Alias::THREAD)
}

impl Lowering<'_> {
    fn lower_block(&mut self, block: BlockId) {
        let insts = std::mem::take(&mut self.graph[block].insts);
        let mut exit = std::mem::take(&mut self.graph[block].exit);
        let mut edges = std::mem::take(&mut self.graph[block].edges);
        let handler = (exit == Exit::Try).then(|| {
            exit = Exit::Jump;
            edges.pop().expect("a block that tries has two edges")
        });
        for (position, &inst) in insts.iter().enumerate() {
            self.handler = handler.clone().filter(|_| position + 1 == insts.len());
            self.position = self.graph.notes(inst).position;
            self.graph[inst].args = self.graph[inst].args.iter().map(|&arg| self.graph.resolve(arg)).collect();
            let result = match self.graph[inst].op {
                Op::Java(op) => self.lower_java(inst, op),
                Op::Load(_) | Op::Store(_) | Op::Atomic(..) | Op::CompareExchange(_) => {
                    Some(self.lower_raw_access(inst))
                }
                _ => {
                    self.place(inst);
                    continue;
                }
            };
            if let Some(result) = result.filter(|&result| self.ty(result) != Type::Void) {
                self.graph.replace(inst, result);
            }
        }
        self.exit(exit, edges);
    }

    fn lower_java(&mut self, inst: Value, op: JavaOp) -> Option<Value> {
        let (ty, args) = (self.graph[inst].ty, self.graph[inst].args.clone());
        match op {
            JavaOp::Assume(_) => {}
            JavaOp::Guard(fault) => self.guard(fault, args[0], &args[1..]),
            JavaOp::ClassOf => return Some(self.load_class(args[0])),
            JavaOp::Length => return Some(self.load_length(args[0])),
            JavaOp::MirrorOf => return Some(self.mirror_of(args[0])),
            JavaOp::Mirrored => {
                let access = Access::plain(Storage::I32, self.world.mirrored_offset(), Alias::HEADER);
                return Some(self.load(access, &args));
            }
            JavaOp::InstanceOf(class, on_null) => return Some(self.instance_of(args[0], class, on_null)),
            JavaOp::IsSubtype => return Some(self.is_subtype(args[0], args[1])),
            JavaOp::CanStore => return Some(self.can_store(args[0], args[1], args.get(2).copied())),
            JavaOp::Selected(method) => return Some(self.selected(args[0], method)),
            JavaOp::IsInitialized(class) => {
                let class = self.class(class);
                return Some(self.is_initialized(class));
            }
            JavaOp::Initialize(class) => self.initialize(class),
            JavaOp::GetField(field) => {
                let access = self.world.field(field).access;
                return Some(self.read(access, &args));
            }
            JavaOp::PutField(field) => {
                let access = self.world.field(field).access;
                self.write(inst, access, args[0], &args[1..]);
            }
            JavaOp::GetElement(storage) => {
                let (access, address) = self.element(storage, args[0], args[1]);
                return Some(self.read(access, &address));
            }
            JavaOp::PutElement(storage) => {
                let (access, address) = self.element(storage, args[1], args[2]);
                self.write(inst, access, args[0], &address);
            }
            JavaOp::New(class) => return Some(self.new_instance(class)),
            JavaOp::NewArray(storage) => return Some(self.new_array(storage, args[0], args[1])),
            JavaOp::Box(method, _) => return Some(self.invoke(method, Dispatch::Direct, ty, &args)),
            JavaOp::Invoke(method, dispatch) => return Some(self.invoke(method, dispatch, ty, &args)),
            JavaOp::Lock => self.monitor(leaf::TRY_LOCK, Helper::Lock, args[0]),
            JavaOp::Unlock => self.monitor(leaf::TRY_UNLOCK, Helper::Unlock, args[0]),
            JavaOp::Throw => return Some(self.call_helper(Helper::Throw, Type::Void, &args)),
            // This becomes a call, with its operands in the site, once liveness has seen them.
            JavaOp::Deoptimize(_) => self.place(inst),
            JavaOp::Object(_)
            | JavaOp::Class(_)
            | JavaOp::Method(_)
            | JavaOp::Caught
            | JavaOp::Copy
            | JavaOp::Removed => {
                unreachable!("a tidy graph has no {op:?} in a block")
            }
        }
        None
    }

    fn guard(&mut self, fault: Fault, condition: Value, details: &[Value]) {
        let failure = self.cold_block();
        self.require(condition, failure);
        let next = std::mem::replace(&mut self.block, failure);
        let mut details = details.to_vec();
        let helper = match fault {
            Fault::NullPointer => Helper::ThrowNullPointer,
            Fault::IndexOutOfBounds => Helper::ThrowIndexOutOfBounds,
            Fault::DivisionByZero => Helper::ThrowDivisionByZero,
            Fault::ArrayStore => Helper::ThrowArrayStore,
            Fault::ClassCast => {
                details[1] = self.pointer(details[1]);
                Helper::ThrowClassCast
            }
        };
        self.call_helper(helper, Type::Void, &details);
        self.block = next;
    }

    fn call_leaf(&mut self, name: &'static str, effects: Effects, ty: Type, args: &[Value]) -> Value {
        let symbol = self.world.symbol_of(Named::External(name));
        self.emit(Op::CallLeaf(symbol, effects), ty, args)
    }
}
