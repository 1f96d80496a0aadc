//! Restores single assignment after a pass has given a value several definitions.

use rustc_hash::FxHashMap;

use crate::cfg::{Predecessors, predecessors, reverse_post_order};
use crate::{BlockId, Graph, Type, Value};

/// A quantity that some blocks assign. Reading it adds block parameters, of which tidying removes the needless.
pub struct Variable {
    ty: Type,
    at_exit: FxHashMap<BlockId, Value>,
    at_entry: FxHashMap<BlockId, Value>,
}

impl Variable {
    pub fn new(ty: Type) -> Self {
        Self { ty, at_exit: FxHashMap::default(), at_entry: FxHashMap::default() }
    }

    /// Sets the value with which the block ends. All assignments come before the first read.
    pub fn assign(&mut self, block: BlockId, value: Value) {
        self.at_exit.insert(block, value);
    }

    /// The value with which the block starts: zero where nothing was assigned.
    pub fn read(&mut self, graph: &mut Graph, predecessors: &Predecessors, block: BlockId) -> Value {
        let mut unfilled = Vec::new();
        let value = self.find(graph, predecessors, block, &mut unfilled);
        while let Some(merge) = unfilled.pop() {
            for &edge in &predecessors[merge.index()] {
                let assigned = self.at_exit.get(&edge.from).copied();
                let arg = assigned.unwrap_or_else(|| self.find(graph, predecessors, edge.from, &mut unfilled));
                graph.edge_mut(edge).args.push(arg);
            }
        }
        value
    }

    fn find(
        &mut self,
        graph: &mut Graph,
        predecessors: &Predecessors,
        start: BlockId,
        unfilled: &mut Vec<BlockId>,
    ) -> Value {
        let mut block = start;
        let value = loop {
            if let Some(&value) = self.at_entry.get(&block) {
                break value;
            }
            match predecessors[block.index()][..] {
                [] => break graph.integer(self.ty, 0),
                [edge] => match self.at_exit.get(&edge.from) {
                    Some(&value) => break value,
                    None => block = edge.from,
                },
                _ => {
                    unfilled.push(block);
                    break graph.add_param(block, self.ty);
                }
            }
        };
        self.at_entry.insert(block, value);
        self.at_entry.insert(start, value);
        value
    }
}

/// Copies of regions of a tidy graph. The caller redirects edges to the copies, and then repairs the graph.
#[derive(Default)]
pub struct Duplication {
    /// For each value of an original, its definitions.
    variables: FxHashMap<Value, Variable>,
}

impl Duplication {
    /// Copies blocks, of which the first dominates the rest, and returns the copies in the same order.
    pub fn copy(&mut self, graph: &mut Graph, region: &[BlockId]) -> Vec<BlockId> {
        let copies: Vec<BlockId> = region.iter().map(|_| graph.add_block(false)).collect();
        let blocks: FxHashMap<BlockId, BlockId> = region.iter().copied().zip(copies.iter().copied()).collect();
        let mut values = FxHashMap::default();
        for (&original, &copy) in region.iter().zip(&copies) {
            let mut block = graph[original].clone();
            for value in block.params.iter_mut().chain(&mut block.insts) {
                let twin = graph.copy_node(*value);
                if graph[twin].ty != Type::Void {
                    let variable = self.variables.entry(*value).or_insert_with(|| Variable::new(graph[twin].ty));
                    variable.assign(original, *value);
                    variable.assign(copy, twin);
                    values.insert(*value, twin);
                }
                *value = twin;
            }
            graph[copy] = block;
        }
        for &copy in &copies {
            graph.rename_uses(copy, |value| values.get(&value).copied().unwrap_or(value));
            for edge in &mut graph[copy].edges {
                edge.target = blocks.get(&edge.target).copied().unwrap_or(edge.target);
            }
        }
        copies
    }

    /// Makes each use of a copied value see whichever definition reaches it.
    pub fn repair(mut self, graph: &mut Graph) {
        let order = reverse_post_order(graph);
        let predecessors = predecessors(graph, &order);
        for block in order {
            let foreign = |value: &Value| self.variables.get(value).is_some_and(|it| !it.at_exit.contains_key(&block));
            let mut reaching = FxHashMap::default();
            for value in graph.uses_in(block).filter(foreign).collect::<Vec<_>>() {
                let variable = self.variables.get_mut(&value).expect("only copied values are listed");
                reaching.insert(value, variable.read(graph, &predecessors, block));
            }
            // An argument that reading has added to an edge is already right, and reads as itself.
            if !reaching.is_empty() {
                graph.rename_uses(block, |value| reaching.get(&value).copied().unwrap_or(value));
            }
        }
    }
}
