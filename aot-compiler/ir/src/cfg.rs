//! Control-flow analyses: order, dominators, loops and estimated frequencies.

use smallvec::SmallVec;

use crate::{BlockId, EdgeId, Function};

const UNREACHABLE: u32 = u32::MAX;

/// The reachable blocks in reverse post-order.
pub fn reverse_post_order(function: &Function) -> Vec<BlockId> {
    let mut seen = vec![false; function.blocks.len()];
    let mut order = Vec::with_capacity(seen.len());
    let mut stack = vec![(Function::ENTRY, function[Function::ENTRY].edges.len())];
    seen[0] = true;
    while let Some((block, remaining)) = stack.last_mut() {
        if *remaining == 0 {
            order.push(*block);
            stack.pop();
            continue;
        }
        *remaining -= 1;
        let target = function[*block].edges[*remaining].target;
        if !std::mem::replace(&mut seen[target.index()], true) {
            stack.push((target, function[target].edges.len()));
        }
    }
    order.reverse();
    order
}

pub type Predecessors = Vec<SmallVec<[EdgeId; 2]>>;

/// The edges into each block from the blocks of `order`.
pub fn predecessors(function: &Function, order: &[BlockId]) -> Predecessors {
    let mut predecessors = vec![SmallVec::new(); function.blocks.len()];
    for edge in order.iter().flat_map(|&block| function.edge_ids(block)) {
        predecessors[function.edge(edge).target.index()].push(edge);
    }
    predecessors
}

pub struct Cfg {
    pub order: Vec<BlockId>,
    rank: Vec<u32>,
    predecessors: Predecessors,
    dominator: Vec<BlockId>,
    /// Every cycle has one entry.
    pub reducible: bool,
}

impl Cfg {
    pub fn new(function: &Function) -> Self {
        let order = reverse_post_order(function);
        let mut rank = vec![UNREACHABLE; function.blocks.len()];
        for (position, block) in order.iter().enumerate() {
            rank[block.index()] = position as u32;
        }
        let predecessors = predecessors(function, &order);
        let mut cfg = Self { dominator: vec![Function::ENTRY; rank.len()], order, rank, predecessors, reducible: true };
        cfg.refine_dominators(false);
        cfg.reducible =
            cfg.order.iter().all(|&block| cfg.back_edges(block).all(|edge| cfg.dominates(block, edge.from)));
        while !cfg.reducible && cfg.refine_dominators(true) {}
        cfg
    }

    /// One sweep of Cooper, Harvey and Kennedy's algorithm. In a reducible graph, forward edges alone decide.
    fn refine_dominators(&mut self, with_back_edges: bool) -> bool {
        let mut changed = false;
        for position in 1..self.order.len() {
            let block = self.order[position];
            let sources = self.predecessors(block).iter().map(|edge| edge.from);
            let sources = sources.filter(|&from| with_back_edges || self.comes_before(from, block));
            let dominator = sources.reduce(|a, b| self.common_dominator(a, b)).expect("a reachable block has a source");
            changed |= std::mem::replace(&mut self.dominator[block.index()], dominator) != dominator;
        }
        changed
    }

    pub fn predecessors(&self, block: BlockId) -> &[EdgeId] {
        &self.predecessors[block.index()]
    }

    pub fn rank(&self, block: BlockId) -> u32 {
        self.rank[block.index()]
    }

    pub fn comes_before(&self, a: BlockId, b: BlockId) -> bool {
        self.rank(a) < self.rank(b)
    }

    /// The edges into the block that close a cycle.
    pub fn back_edges(&self, block: BlockId) -> impl Iterator<Item = EdgeId> + Clone {
        self.predecessors(block).iter().copied().filter(move |edge| !self.comes_before(edge.from, block))
    }

    pub fn forward_edges(&self, block: BlockId) -> impl Iterator<Item = EdgeId> + Clone {
        self.predecessors(block).iter().copied().filter(move |edge| self.comes_before(edge.from, block))
    }

    pub fn is_header(&self, block: BlockId) -> bool {
        self.back_edges(block).next().is_some()
    }

    pub fn dominator(&self, block: BlockId) -> BlockId {
        self.dominator[block.index()]
    }

    pub fn common_dominator(&self, mut a: BlockId, mut b: BlockId) -> BlockId {
        while a != b {
            if self.comes_before(a, b) { b = self.dominator(b) } else { a = self.dominator(a) }
        }
        a
    }

    pub fn dominates(&self, a: BlockId, mut b: BlockId) -> bool {
        while self.comes_before(a, b) {
            b = self.dominator(b);
        }
        a == b
    }
}

pub struct Loop {
    pub header: BlockId,
    /// In reverse post-order, inner loops included.
    pub blocks: Vec<BlockId>,
    pub parent: Option<usize>,
    pub depth: u32,
    pub innermost: bool,
}

/// The natural loops, outer ones first. An irreducible function has none.
pub struct Loops {
    pub all: Vec<Loop>,
    around: Vec<Option<usize>>,
}

impl Loops {
    pub fn new(cfg: &Cfg) -> Self {
        let mut loops = Self { all: Vec::new(), around: vec![None; cfg.rank.len()] };
        for &header in cfg.order.iter().filter(|&&block| cfg.reducible && cfg.is_header(block)) {
            let this = Some(loops.all.len());
            let parent = std::mem::replace(&mut loops.around[header.index()], this);
            let mut blocks = vec![header];
            let mut pending: Vec<BlockId> = cfg.back_edges(header).map(|edge| edge.from).collect();
            while let Some(block) = pending.pop() {
                if std::mem::replace(&mut loops.around[block.index()], this) != this {
                    blocks.push(block);
                    pending.extend(cfg.predecessors(block).iter().map(|edge| edge.from));
                }
            }
            blocks.sort_unstable_by_key(|&block| cfg.rank(block));
            let depth = parent.map_or(1, |parent| {
                loops.all[parent].innermost = false;
                loops.all[parent].depth + 1
            });
            loops.all.push(Loop { header, blocks, parent, depth, innermost: true });
        }
        loops
    }

    /// The innermost loop that holds the block. Blocks made since the analysis are in none.
    pub fn around(&self, block: BlockId) -> Option<&Loop> {
        self.around.get(block.index()).copied().flatten().map(|index| &self.all[index])
    }

    pub fn depth(&self, block: BlockId) -> u32 {
        self.around(block).map_or(0, |it| it.depth)
    }

    pub fn contains(&self, outer: &Loop, block: BlockId) -> bool {
        std::iter::successors(self.around(block), |it| it.parent.map(|parent| &self.all[parent]))
            .any(|it| it.header == outer.header)
    }
}

/// How many times a loop is taken to run.
const TRIPS: f32 = 8.0;

/// A guess at how often each block runs for one call of the function.
pub struct Frequencies(Vec<f32>);

impl Frequencies {
    pub fn new(function: &Function, cfg: &Cfg, loops: &Loops) -> Self {
        let mut frequencies = Self(vec![0.0; function.blocks.len()]);
        frequencies.0[0] = 1.0;
        for &block in &cfg.order[1..] {
            let entering: f32 = cfg.forward_edges(block).map(|edge| frequencies.of_edge(function, loops, edge)).sum();
            // Several exits of one loop together leave it no more often than it is entered.
            let dominator = cfg.dominator(block);
            let left = loops.depth(dominator).saturating_sub(loops.depth(block) - u32::from(Self::heads(loops, block)));
            let entering = entering.min(frequencies.of(dominator) / TRIPS.powi(left as i32));
            frequencies.0[block.index()] = if cfg.is_header(block) { entering * TRIPS } else { entering };
        }
        frequencies
    }

    fn heads(loops: &Loops, block: BlockId) -> bool {
        loops.around(block).is_some_and(|it| it.header == block)
    }

    pub fn of(&self, block: BlockId) -> f32 {
        self.0[block.index()]
    }

    pub fn of_edge(&self, function: &Function, loops: &Loops, edge: EdgeId) -> f32 {
        let weight = |edge: EdgeId| {
            let target = function.edge(edge).target;
            if function.is_exception_edge(edge) || function[target].cold {
                0.001
            } else if loops.around(edge.from).is_some_and(|it| !loops.contains(it, target)) {
                1.0 / (TRIPS - 1.0)
            } else {
                1.0
            }
        };
        let count = function[edge.from].edges.len();
        let total = if count > 8 { count as f32 } else { function.edge_ids(edge.from).map(weight).sum() };
        self.of(edge.from) * weight(edge) / total
    }
}
