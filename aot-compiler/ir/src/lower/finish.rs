//! The last steps of lowering: landing blocks, roots, sites, and a numbering that depends on nothing but the code.

use std::mem::offset_of;

use jaot_abi::call::Helper;
use jaot_abi::thread::ThreadHead;
use rustc_hash::FxHashMap;

use super::thread_access;
use crate::passes::renumber;
use crate::{
    Block, BlockId, Builder, Callee, Edge, Exit, Function, Graph, JavaOp, Lowered, MethodId, Named, Node, ObjectId, Op,
    Scope, Site, SiteId, Symbol, SymbolId, Type, Value, Values, World,
};

pub fn finish(mut graph: Graph, world: &dyn World, method: MethodId) -> Lowered {
    add_landing_blocks(&mut graph);
    separate_parallel_edges(&mut graph);
    renumber(&mut graph);
    let mut export = Export {
        roots: roots(&graph),
        graph: &graph,
        world,
        nodes: Vec::new(),
        values: vec![None; graph.nodes.len()],
        symbols: Vec::new(),
        objects: Vec::new(),
        symbol_ids: FxHashMap::default(),
        sites: Vec::new(),
    };
    let blocks = graph.blocks.iter().map(|block| export.block(block)).collect();
    Lowered {
        name: world.symbol(world.symbol_of(Named::Code(method))).name,
        function: Function { nodes: export.nodes, blocks, result: graph.result },
        symbols: export.symbols,
        sites: export.sites,
    }
}

/// Leads each exception edge through a block that takes the exception from the thread. Equal edges share one.
fn add_landing_blocks(graph: &mut Graph) {
    const EXCEPTION: usize = offset_of!(ThreadHead, exception);
    let mut landings: FxHashMap<Edge, BlockId> = FxHashMap::default();
    for block in graph.block_ids() {
        if graph[block].exit != Exit::Try {
            continue;
        }
        let landing = *landings.entry(graph[block].edges[1].clone()).or_insert_with_key(|edge| {
            let landing = graph.add_block(true);
            let mut builder = Builder::new(graph, landing);
            let (exception, null) = (builder.load_thread(EXCEPTION, Type::Ref), builder.zero(Type::Ref));
            builder.effect(Op::StoreThread(thread_access(EXCEPTION)), &[null]);
            let args: Values =
                edge.args.iter().map(|&arg| if builder.graph.is_caught(arg) { exception } else { arg }).collect();
            builder.jump(edge.target, &args);
            landing
        });
        graph[block].edges[1] = landing.into();
    }
}

fn separate_parallel_edges(graph: &mut Graph) {
    let mut last_source = vec![None; graph.blocks.len()];
    for edge in graph.block_ids().flat_map(|block| graph.edge_ids(block)).collect::<Vec<_>>() {
        let Edge { target, args } = graph.edge(edge);
        if last_source[target.index()].replace(edge.from) == Some(edge.from) && !args.is_empty() {
            graph.split_edge(edge);
        }
    }
}

/// A set of the function's references, by their numbers among the references.
#[derive(Clone, PartialEq)]
struct LiveSet(Vec<u64>);

impl LiveSet {
    fn set(&mut self, number: Option<u32>, live: bool) {
        if let Some(number) = number {
            let (word, bit) = (&mut self.0[number as usize / 64], 1 << (number % 64));
            *word = if live { *word | bit } else { *word & !bit };
        }
    }

    fn members(&self) -> impl Iterator<Item = usize> {
        self.0.iter().enumerate().flat_map(|(index, &word)| {
            let remaining = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
            remaining.take_while(|&rest| rest != 0).map(move |rest| index * 64 + rest.trailing_zeros() as usize)
        })
    }
}

/// The references that are live across each call that may collect.
fn roots(graph: &Graph) -> FxHashMap<Value, Vec<Value>> {
    let definitions = graph.blocks.iter().flat_map(Block::definitions);
    let references: Vec<Value> = definitions.filter(|&value| graph[value].ty == Type::Ref).collect();
    let mut numbers = vec![None; graph.nodes.len()];
    for (number, value) in references.iter().enumerate() {
        numbers[value.index()] = Some(number as u32);
    }
    let empty = LiveSet(vec![0; references.len().div_ceil(64)]);
    let mut at_entry = vec![empty.clone(); graph.blocks.len()];
    let mut roots = FxHashMap::default();
    // Without a cycle, the first sweep is already right.
    let mut is_last_sweep = graph.block_ids().all(|id| graph[id].edges.iter().all(|edge| edge.target > id));
    loop {
        let mut changed = false;
        for id in graph.block_ids().rev() {
            let block = &graph[id];
            let mut live = empty.clone();
            for edge in &block.edges {
                live.0.iter_mut().zip(&at_entry[edge.target.index()].0).for_each(|(word, other)| *word |= other);
            }
            block.exit_uses().for_each(|value| live.set(numbers[value.index()], true));
            for &inst in block.insts.iter().rev() {
                live.set(numbers[inst.index()], false);
                if is_last_sweep && matches!(graph[inst].op, Op::Call(..)) {
                    roots.insert(inst, live.members().map(|number| references[number]).collect());
                }
                graph[inst].args.iter().for_each(|arg| live.set(numbers[arg.index()], true));
                if is_last_sweep && matches!(graph[inst].op, Op::Java(JavaOp::Deoptimize(_))) {
                    roots.insert(inst, live.members().map(|number| references[number]).collect());
                }
            }
            block.params.iter().for_each(|param| live.set(numbers[param.index()], false));
            changed |= at_entry[id.index()] != live;
            at_entry[id.index()] = live;
        }
        if is_last_sweep {
            return roots;
        }
        is_last_sweep = !changed;
    }
}

struct Export<'a> {
    graph: &'a Graph,
    world: &'a dyn World,
    roots: FxHashMap<Value, Vec<Value>>,
    nodes: Vec<Node>,
    values: Vec<Option<Value>>,
    symbols: Vec<Symbol>,
    objects: Vec<ObjectId>,
    symbol_ids: FxHashMap<SymbolId, SymbolId>,
    sites: Vec<Site>,
}

impl Export<'_> {
    fn block(&mut self, original: &Block) -> Block {
        let mut block = original.clone();
        block.params.iter_mut().chain(&mut block.insts).for_each(|value| *value = self.value(*value));
        block.exit_uses_mut().for_each(|value| *value = self.value(*value));
        block
    }

    /// Definitions come before uses, so only a constant is ever exported on demand.
    fn value(&mut self, value: Value) -> Value {
        if let Some(exported) = self.values[value.index()] {
            return exported;
        }
        let node = &self.graph[value];
        let mut args: Values = node.args.iter().map(|&arg| self.value(arg)).collect();
        let op = match node.op {
            Op::Java(JavaOp::Object(object)) => Op::Address(self.object(object)),
            Op::Java(JavaOp::Class(class)) => Op::Address(self.named(Named::Class(class))),
            Op::Java(JavaOp::Method(method)) => Op::Address(self.named(Named::Method(method))),
            Op::Java(JavaOp::Deoptimize(state)) => {
                let (site, slots) = (self.site(value), &self.graph.states[state.index()].slots);
                let scope = &mut self.sites[site.index()].scopes[0];
                scope.slots = slots.iter().copied().zip(args.iter().copied()).collect();
                scope.locked = args.get(slots.len()).copied();
                args.clear();
                Op::Call(Callee::Helper(Helper::Deoptimize), site)
            }
            Op::Address(symbol) => Op::Address(self.symbol(symbol)),
            Op::CallLeaf(symbol, effects) => Op::CallLeaf(self.symbol(symbol), effects),
            Op::Call(Callee::Direct(symbol), _) => Op::Call(Callee::Direct(self.symbol(symbol)), self.site(value)),
            Op::Call(callee, _) => Op::Call(callee, self.site(value)),
            other => other,
        };
        self.nodes.push(Node { op, ty: node.ty, args });
        *self.values[value.index()].insert(Value(self.nodes.len() as u32 - 1))
    }

    /// An object that is reached in two ways gets one symbol, since LLVM takes different symbols not to overlap.
    fn object(&mut self, object: ObjectId) -> SymbolId {
        let earlier = self.objects.iter().copied().find(|&other| self.world.same_object(object, other) == Some(true));
        self.objects.extend(earlier.is_none().then_some(object));
        self.named(Named::Object(earlier.unwrap_or(object)))
    }

    fn named(&mut self, named: Named) -> SymbolId {
        self.symbol(self.world.symbol_of(named))
    }

    fn symbol(&mut self, symbol: SymbolId) -> SymbolId {
        *self.symbol_ids.entry(symbol).or_insert_with(|| {
            self.symbols.push(self.world.symbol(symbol));
            SymbolId(self.symbols.len() as u32 - 1)
        })
    }

    fn site(&mut self, call: Value) -> SiteId {
        let graph = self.graph;
        let scope = |position: crate::Position| Scope {
            method: self.named(Named::Method(position.method)),
            bytecode_index: position.bytecode_index,
            slots: Vec::new(),
            locked: None,
        };
        let scopes = graph.scopes(call).map(scope).collect();
        let roots = self.roots.remove(&call).unwrap_or_default().into_iter().map(|root| self.value(root)).collect();
        self.sites.push(Site { scopes, roots });
        SiteId(self.sites.len() as u32 - 1)
    }
}
