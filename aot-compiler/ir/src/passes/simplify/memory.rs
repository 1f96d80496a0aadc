//! Load elimination: the cells whose contents are known.

use smallvec::SmallVec;

use super::Simplifier;
use crate::passes::effects::{Cell, Clobber};
use crate::{BlockId, EdgeId, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Location {
    pub cell: Cell,
    pub object: Value,
    pub index: Option<Value>,
}

/// Locations with their contents, the oldest first.
#[derive(Clone, Default)]
pub struct Memory(Vec<(Location, Value)>);

impl Memory {
    const CAPACITY: usize = 64;

    pub fn get(&self, location: Location) -> Option<Value> {
        self.0.iter().find(|(known, _)| *known == location).map(|&(_, value)| value)
    }

    pub fn remember(&mut self, location: Location, value: Value) {
        if self.0.len() == Self::CAPACITY {
            self.0.remove(0);
        }
        self.0.push((location, value));
    }
}

impl Simplifier<'_> {
    pub(super) fn clobber(&mut self, clobber: Clobber) {
        self.memory.0.retain(|(location, _)| !clobber.hits(location.cell, self.world));
    }

    pub(super) fn store(&mut self, location: Location, value: Value) {
        let mut memory = std::mem::take(&mut self.memory);
        memory.0.retain(|&(known, _)| !self.may_overlap(known, location));
        memory.remember(location, value);
        self.memory = memory;
    }

    fn may_overlap(&self, a: Location, b: Location) -> bool {
        let index = |location: Location| location.index.and_then(|index| self.graph.int(index));
        a.cell == b.cell
            && !self.are_distinct(a.object, b.object)
            && !matches!((index(a), index(b)), (Some(a), Some(b)) if a != b)
    }

    /// Whether one of two available references is an object allocated after the other was known.
    pub(super) fn are_distinct(&self, a: Value, b: Value) -> bool {
        let newer = |a: Value, b: Value| self.graph[a].op.allocates() && self.sequence_of(b) < self.sequence_of(a);
        newer(a, b) || newer(b, a)
    }

    /// What all the edges agree on. Where only the contents differ, a new parameter carries them.
    pub(super) fn merge_memory(&mut self, block: BlockId, edges: &[EdgeId], is_header: bool) -> Memory {
        let first = self.memory_at_exit[edges[0].from.index()].clone();
        if edges.len() == 1 {
            return first;
        }
        let params = if is_header { 0 } else { self.graph[block].params.len() };
        let mut merged = Memory::default();
        for &(location, _) in &first.0 {
            self.merge_location(block, edges, is_header, &mut merged, location, |_, _| location.object);
            for slot in 0..params {
                let param = self.graph[block].params[slot];
                let arg = move |this: &Self, edge: EdgeId| this.graph.edge(edge).args[slot];
                if arg(self, edges[0]) == location.object && self.graph.resolve(param) == param {
                    self.merge_location(block, edges, false, &mut merged, Location { object: param, ..location }, arg);
                }
            }
        }
        merged
    }

    /// `object_on` gives the name that the location's object has on each edge.
    fn merge_location(
        &mut self,
        block: BlockId,
        edges: &[EdgeId],
        is_header: bool,
        merged: &mut Memory,
        location: Location,
        object_on: impl Fn(&Self, EdgeId) -> Value,
    ) {
        let content = |&edge: &EdgeId| {
            self.memory_at_exit[edge.from.index()].get(Location { object: object_on(self, edge), ..location })
        };
        let Some(contents) = edges.iter().map(content).collect::<Option<SmallVec<[Value; 4]>>>() else { return };
        if contents.iter().all(|&it| it == contents[0]) {
            merged.remember(location, contents[0]);
        } else if !is_header {
            let ty = self.graph[contents[0]].ty;
            let param = self.graph.add_param(block, ty);
            let knowledge = contents.iter().map(|&it| self.standing_knowledge(it)).reduce(|a, b| a.or(b, self.world));
            self.graph.notes_mut(param).knowledge = knowledge.expect("a merge has edges");
            self.define(param);
            // Edges found dead keep their place until the graph is tidied, and need an argument too.
            for &edge in self.cfg.predecessors(block) {
                if self.graph[edge.from].edges.get(edge.index as usize).is_some_and(|it| it.target == block) {
                    let live = edges.iter().position(|&it| it == edge);
                    let arg = live.map_or_else(|| self.graph.integer(ty, 0), |position| contents[position]);
                    self.graph.edge_mut(edge).args.push(arg);
                }
            }
            merged.remember(location, param);
        }
    }
}
