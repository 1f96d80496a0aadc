//! What optimised code may make run, for a build to decide what else to compile.

use jaot_ir::{Dispatch, Graph, JavaOp, Op, World};
use jaot_vm::Origin;
use rustc_hash::FxHashMap;

use crate::context::Context;
use crate::ids::Get;
use crate::symbols::{class_symbol, method_symbol};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UseKind {
    /// The symbol is a method's.
    Calls,
    /// The symbol is that of a virtual or interface method, which the receiver may override.
    Dispatches,
    /// The symbol is that of a class of which the code allocates an instance, or holds a constant one.
    Instantiates,
    /// The symbol is that of a class whose initialiser may run.
    Initializes,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Use {
    pub kind: UseKind,
    pub symbol: String,
    /// Only on paths that throw or handle an exception.
    pub cold: bool,
}

pub fn collect(graph: &Graph, context: &Context) -> Vec<Use> {
    let exceptional = exceptional_blocks(graph);
    let mut uses: Vec<Use> = Vec::new();
    let mut places = FxHashMap::default();
    for block in graph.block_ids() {
        let constants = graph.uses_in(block).filter(|&value| graph[value].op.floats());
        for value in graph[block].insts.iter().copied().chain(constants) {
            let Op::Java(op) = graph[value].op else { continue };
            let (kind, method, class) = match op {
                JavaOp::Invoke(method, Dispatch::Direct | Dispatch::Outline) => (UseKind::Calls, Some(method), None),
                JavaOp::Invoke(method, _) => (UseKind::Dispatches, Some(method), None),
                JavaOp::New(class) => (UseKind::Instantiates, None, Some(class)),
                JavaOp::Object(object) => (UseKind::Instantiates, None, Some(context.class_of(object))),
                // The instance of a lambda that captures nothing.
                JavaOp::GetField(field)
                    if field.get().is_static() && matches!(field.get().holder().origin, Origin::CallSite(..)) =>
                {
                    (UseKind::Instantiates, None, context.field(field).knowledge.exact_class())
                }
                JavaOp::Initialize(class) => (UseKind::Initializes, None, Some(class)),
                _ => continue,
            };
            let place = *places.entry((kind, method, class)).or_insert_with(|| {
                let symbol = method.map(|it| method_symbol(it.get())).or(class.map(|it| class_symbol(it.get())))?;
                uses.push(Use { kind, symbol, cold: true });
                Some(uses.len() - 1)
            });
            place.into_iter().for_each(|place| uses[place].cold &= exceptional[block.index()]);
        }
    }
    uses
}

/// The blocks that cannot lead to a return, or that only an exception leads to. A cold block need be neither: the
/// code for an unexpected receiver is cold, and may well be what runs.
fn exceptional_blocks(graph: &Graph) -> Vec<bool> {
    let normal_edges = |block| graph.edge_ids(block).filter(|&edge| !graph.is_exception_edge(edge));
    let doomed = jaot_ir::passes::doomed_blocks(graph);
    let mut exceptional = vec![true; graph.blocks.len()];
    exceptional[0] = doomed[0];
    for block in graph.block_ids() {
        for target in normal_edges(block).map(|edge| graph.edge(edge).target.index()) {
            exceptional[target] &= exceptional[block.index()] || doomed[target];
        }
    }
    exceptional
}
