//! Checks that a function is well formed:
//!
//! - An exit has as many edges as it chooses among, and an edge's arguments match its target's parameters.
//! - Each value is defined once, and before every use on every path. A result is not there on its own exception edge.
//! - Only an instruction that can throw has an exception edge, and only such an edge passes the exception.
//! - The operands of arithmetic, comparisons and exits have the types that these take.
//! - Nothing leads to the entry.

use crate::cfg::Cfg;
use crate::{Binary, BlockId, Exit, Function, JavaOp, Op, Type, Value};

#[derive(Debug, thiserror::Error)]
#[error("{block:?}: {problem}")]
pub struct Malformed {
    pub block: BlockId,
    pub problem: String,
}

pub fn verify(function: &Function) -> Result<(), Malformed> {
    let cfg = Cfg::new(function);
    let mut verifier = Verifier { function, cfg: &cfg, places: vec![None; function.nodes.len()] };
    for &block in &cfg.order {
        for (index, value) in function[block].definitions().enumerate() {
            if verifier.places[value.index()].replace((block, index)).is_some() {
                return Err(Malformed { block, problem: format!("{value:?} is defined twice") });
            }
        }
    }
    cfg.order.iter().try_for_each(|&block| verifier.block(block).map_err(|problem| Malformed { block, problem }))
}

struct Verifier<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    places: Vec<Option<(BlockId, usize)>>,
}

fn ensure(holds: bool, problem: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(problem()) }
}

impl Verifier<'_> {
    fn block(&self, id: BlockId) -> Result<(), String> {
        let (function, block) = (self.function, &self.function[id]);
        for &param in &block.params {
            ensure(function[param].op == Op::Param, || format!("{param:?} is not a parameter"))?;
        }
        for (index, &inst) in block.insts.iter().enumerate() {
            function[inst].args.iter().try_for_each(|&arg| self.available(arg, id, block.params.len() + index))?;
            ensure(self.is_well_typed(inst), || format!("{inst:?} is not a well-typed instruction"))?;
        }
        let operand =
            block.exit.operand().map(|value| self.available(value, id, usize::MAX).map(|()| function[value].ty));
        let fits = match (&block.exit, operand.transpose()?, block.edges.len()) {
            (Exit::Jump, _, 1) | (Exit::Unreachable, _, 0) | (Exit::Branch(_), Some(Type::Bool), 2) => true,
            (Exit::Switch(_, keys), Some(Type::I32), edges) => edges == keys.len() + 1,
            (Exit::Try, _, 2) => block.insts.last().is_some_and(|&last| function[last].op.throws()),
            (Exit::Return(_), ty, 0) => ty.unwrap_or(Type::Void) == function.result,
            _ => false,
        };
        ensure(fits, || format!("{:?} does not fit its operand or edges", block.exit))?;
        for edge_id in function.edge_ids(id) {
            let edge = function.edge(edge_id);
            let types = |values: &[Value]| values.iter().map(|&value| function[value].ty).collect::<Vec<_>>();
            let matches = edge.target != Function::ENTRY && types(&edge.args) == types(&function[edge.target].params);
            ensure(matches, || format!("the edge to {:?} does not match it", edge.target))?;
            let is_exceptional = function.is_exception_edge(edge_id);
            let end = block.params.len() + block.insts.len() - usize::from(is_exceptional);
            let mut args =
                edge.args.iter().filter(|&&arg| !is_exceptional || function[arg].op != Op::Java(JavaOp::Caught));
            args.try_for_each(|&arg| self.available(arg, id, end))?;
        }
        Ok(())
    }

    fn available(&self, value: Value, block: BlockId, index: usize) -> Result<(), String> {
        let node = &self.function[value];
        let is_available = match self.places[value.index()] {
            None => node.op.floats() && node.op != Op::Java(JavaOp::Caught),
            Some((home, position)) if home == block => position < index,
            Some((home, _)) => match self.function[home].handler_of(value) {
                Some(_) => self.cfg.dominates(self.function[home].edges[0].target, block),
                None => self.cfg.dominates(home, block),
            },
        };
        ensure(is_available && node.ty != Type::Void, || format!("{value:?} is used where it is not defined"))
    }

    fn is_well_typed(&self, inst: Value) -> bool {
        let node = &self.function[inst];
        let args: Vec<Type> = node.args.iter().map(|&arg| self.function[arg].ty).collect();
        match (node.op, &args[..]) {
            (Op::Binary(Binary::Offset), args) => matches!(args, [Type::Ref | Type::Ptr, Type::I64]),
            (Op::Unary(_), &[a]) => a == node.ty,
            (Op::Binary(_), &[a, b]) | (Op::Select, &[Type::Bool, a, b]) => a == node.ty && b == node.ty,
            (Op::Compare(_), &[a, b]) => a == b && node.ty == Type::Bool,
            (Op::Java(JavaOp::Guard(_)), args) => args.first() == Some(&Type::Bool),
            (Op::Unary(_) | Op::Binary(_) | Op::Select | Op::Compare(_) | Op::Param, _) => false,
            (op, _) => !op.floats() && !matches!(op, Op::Java(JavaOp::Copy | JavaOp::Removed)),
        }
    }
}
