//! A method's body, ready to be inlined, with the figures that decide whether it is.

use crate::{Dispatch, Exit, Graph, JavaOp, Op, Storage, Value};

#[derive(Clone, Copy, Default)]
pub struct ParamUse {
    /// It is a receiver, has its type tested, or is passed on: its class is worth knowing.
    pub dispatches: bool,
    /// It decides a branch.
    pub decides: bool,
    /// It is stored in the heap.
    pub escapes: bool,
}

pub struct Template {
    pub graph: Graph,
    pub size: u32,
    pub params: Vec<ParamUse>,
    pub returns_new_object: bool,
    pub has_loop: bool,
}

/// Roughly the machine instructions that a node becomes.
pub fn cost(graph: &Graph, inst: Value) -> u32 {
    let node = &graph[inst];
    let call = 3 + node.args.len() as u32;
    match node.op {
        Op::Convert(_) | Op::Compare(_) | Op::Java(JavaOp::Assume(_)) => 0,
        Op::Java(JavaOp::Guard(_) | JavaOp::Initialize(_) | JavaOp::InstanceOf(..)) => 2,
        Op::Java(JavaOp::PutField(_)) if graph[node.args[0]].ty == crate::Type::Ref => 2,
        Op::Java(JavaOp::PutElement(Storage::Reference)) => 3,
        Op::Java(JavaOp::New(_) | JavaOp::CanStore | JavaOp::IsSubtype | JavaOp::Lock | JavaOp::Unlock) => 6,
        Op::Java(JavaOp::NewArray(_)) => 10,
        Op::Java(JavaOp::Invoke(_, Dispatch::Virtual(_) | Dispatch::Fallback)) => call + 3,
        Op::Java(JavaOp::Invoke(..) | JavaOp::Box(..) | JavaOp::Throw) | Op::Call(..) | Op::CallLeaf(..) => call,
        _ => 1,
    }
}

/// The cost of a graph, in which cold blocks count for half.
pub fn size(graph: &Graph) -> u32 {
    let of_block = |block: &crate::Block| {
        let exit = if block.exit.operand().is_some() { block.edges.len() as u32 / 2 } else { 0 };
        (block.insts.iter().map(|&inst| cost(graph, inst)).sum::<u32>() + exit) >> u32::from(block.cold)
    };
    graph.blocks.iter().map(of_block).sum()
}

impl Template {
    /// The graph must be tidy.
    pub fn new(graph: Graph) -> Self {
        let mut params = vec![ParamUse::default(); graph.params().len()];
        let mut mark = |value: Value, set: fn(&mut ParamUse)| {
            graph.params().iter().position(|&it| it == value).into_iter().for_each(|index| set(&mut params[index]));
        };
        let (mut returns_new_object, mut has_loop) = (false, false);
        for id in graph.block_ids().filter(|&id| !graph[id].cold) {
            let block = &graph[id];
            has_loop |= block.edges.iter().any(|edge| edge.target <= id);
            match block.exit {
                Exit::Return(Some(result)) => returns_new_object |= graph[result].op.allocates(),
                Exit::Switch(key, _) => mark(key, |it| it.decides = true),
                _ => {}
            }
            for node in block.insts.iter().map(|&inst| &graph[inst]) {
                match node.op {
                    Op::Java(JavaOp::Invoke(_, Dispatch::Direct) | JavaOp::InstanceOf(..) | JavaOp::ClassOf) => {
                        node.args.iter().for_each(|&arg| mark(arg, |it| it.dispatches = true));
                    }
                    Op::Java(JavaOp::Invoke(_, Dispatch::Virtual(_))) => mark(node.args[0], |it| it.dispatches = true),
                    Op::Java(JavaOp::PutField(_) | JavaOp::PutElement(_)) => mark(node.args[0], |it| it.escapes = true),
                    Op::Compare(_) if graph[node.args[1]].op.floats() => mark(node.args[0], |it| it.decides = true),
                    _ => {}
                }
            }
        }
        Self { size: size(&graph), params, returns_new_object, has_loop, graph }
    }
}
