//! Stack checks and polls.

use std::mem::offset_of;

use jaot_abi::call::Helper;
use jaot_abi::thread::ThreadHead;
use rustc_hash::FxHashSet;

use crate::cfg::{Cfg, Loops};
use crate::passes::induction::is_finite;
use crate::{
    Access, Alias, BlockId, Builder, Callee, Condition, Exit, Function, Graph, JavaOp, MethodId, Op, Ordering,
    Position, PositionId, Storage, Type,
};

/// Checks the stack if the function calls Java code, and polls in every cycle but the counted innermost loops.
/// Returns the blocks of those.
pub fn insert(graph: &mut Graph, method: MethodId) -> FxHashSet<BlockId> {
    let cfg = Cfg::new(graph);
    let loops = Loops::new(&cfg);
    let homes = graph.homes();
    let finite = loops.all.iter().filter(|it| it.innermost && is_finite(graph, (&cfg, &loops), &homes, it));
    let counted: FxHashSet<BlockId> = finite.flat_map(|it| it.blocks.iter().copied()).collect();
    let start = graph.add_position(Position { method, bytecode_index: 0, caller: None });

    let mut checks = Vec::new();
    for &header in cfg.order.iter().filter(|&block| cfg.is_header(*block) && !counted.contains(block)) {
        let position = graph[header].insts.iter().find_map(|&inst| graph.notes(inst).position);
        checks.push((header, Helper::Poll, position.unwrap_or(start)));
    }
    checks.extend(stack_check_block(graph, &cfg, &loops).map(|block| (block, Helper::CheckStack, start)));
    for (block, helper, position) in checks {
        check_limit(graph, block, helper, position);
    }
    counted
}

/// The latest block outside loops that comes before every call. Where an overflow would have to reach a handler or
/// leave a monitor, that is the entry.
fn stack_check_block(graph: &Graph, cfg: &Cfg, loops: &Loops) -> Option<BlockId> {
    let calls = |op| matches!(op, Op::Java(JavaOp::Invoke(..) | JavaOp::Box(..)) | Op::Call(Callee::Entry, _));
    let callers = graph.insts().filter(|&(_, inst)| calls(graph[inst].op)).map(|(block, _)| block);
    let mut block = callers.reduce(|a, b| cfg.common_dominator(a, b))?;
    let locks = graph.insts().any(|(_, inst)| graph[inst].op == Op::Java(JavaOp::Lock));
    if locks || !cfg.reducible || graph.blocks.iter().any(|block| block.exit == Exit::Try) {
        return Some(Function::ENTRY);
    }
    while loops.depth(block) > 0 {
        block = cfg.dominator(block);
    }
    Some(block)
}

fn check_limit(graph: &mut Graph, block: BlockId, helper: Helper, position: PositionId) {
    let rest = graph.split_block(block, 0);
    let mut builder = Builder { position: Some(position), ..Builder::new(graph, block) };
    let access = Access::plain(Storage::I64, offset_of!(ThreadHead, stack_limit) as i32, Alias::THREAD);
    // In this order, the load becomes an operand of the comparison.
    let pointer = builder.emit(Op::StackPointer, Type::I64, &[]);
    let limit = builder.emit(Op::LoadThread(Access { ordering: Ordering::Relaxed, ..access }), Type::I64, &[]);
    let has_room = builder.compare(Condition::UGe, pointer, limit);
    builder.unless(has_room, |builder| _ = builder.call_helper(helper, Type::Void, &[]));
    builder.jump(rest, &[]);
}
