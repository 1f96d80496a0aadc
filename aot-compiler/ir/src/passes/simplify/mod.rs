//! One walk over the blocks that folds constants, numbers values, tracks types and ranges, removes redundant checks
//! and loads, and binds virtual calls. Each of these feeds the others, which is why they share a pass.

mod arithmetic;
mod assume;
mod facts;
mod memory;
mod objects;
mod ranges;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::facts::{Fact, Facts};
use self::memory::Memory;
use super::effects::{Clobber, loop_clobbers};
use super::tidy;
use crate::cfg::{Cfg, Loops};
use crate::{
    Binary, BlockId, ClassId, EdgeId, Exit, Function, Graph, JavaOp, Knowledge, Op, Type, Value, Values, World,
};

pub fn simplify(graph: &mut Graph, world: &dyn World) {
    let cfg = Cfg::new(graph);
    let loops = Loops::new(&cfg);
    let mut loop_effects = FxHashMap::default();
    if !loops.all.is_empty() {
        let homes = graph.homes();
        loop_effects
            .extend(loops.all.iter().map(|it| (it.header, loop_clobbers(graph, world, (&loops, &homes), it, &[]))));
    }
    let count = graph.blocks.len();
    let mut simplifier = Simplifier {
        world,
        cfg: &cfg,
        loop_effects,
        facts: Facts::new(count),
        numbered: FxHashMap::default(),
        initialized: Vec::new(),
        memory: Memory::default(),
        memory_at_exit: vec![Memory::default(); count],
        arrivals: vec![Arrivals::default(); count],
        decided: Vec::new(),
        dominators: vec![Function::ENTRY; count],
        block: Function::ENTRY,
        output: Vec::new(),
        sequence: vec![0; graph.nodes.len()],
        defined: 0,
        graph,
    };
    if !loops.all.is_empty() {
        simplifier.infer_reference_params();
    }
    for &block in &cfg.order {
        if simplifier.enter(block) {
            simplifier.visit_block();
        }
    }
    for edge in simplifier.decided {
        graph[edge.from].keep_edge(edge.index as usize);
    }
    tidy(graph, world);
}

/// The edges into a block that may be taken, and what they say of its parameters.
#[derive(Clone, Default)]
struct Arrivals {
    edges: SmallVec<[EdgeId; 2]>,
    params: Vec<Knowledge>,
}

struct Simplifier<'a> {
    graph: &'a mut Graph,
    world: &'a dyn World,
    cfg: &'a Cfg,
    loop_effects: FxHashMap<BlockId, Vec<Clobber>>,
    facts: Facts,
    /// Pure nodes by their contents, with their blocks.
    numbered: FxHashMap<(Op, Type, Values), (Value, BlockId)>,
    /// Classes whose initialisation has been checked, with the scopes of the checks.
    initialized: Vec<(ClassId, usize)>,
    memory: Memory,
    memory_at_exit: Vec<Memory>,
    arrivals: Vec<Arrivals>,
    /// The only edges of their blocks that can be taken.
    decided: Vec<EdgeId>,
    /// Immediate dominators, leaving out the edges found dead.
    dominators: Vec<BlockId>,
    block: BlockId,
    output: Vec<Value>,
    /// When each value was visited. Constants have zero.
    sequence: Vec<u32>,
    defined: u32,
}

/// What becomes of an instruction.
enum Outcome {
    Keep,
    Replace(Value),
    Remove,
}

impl Simplifier<'_> {
    /// Sets up the facts, parameters and memory at the start of a block. Returns false if it cannot be reached.
    fn enter(&mut self, block: BlockId) -> bool {
        let Arrivals { edges, params } = std::mem::take(&mut self.arrivals[block.index()]);
        let is_header = self.cfg.is_header(block);
        let sources = edges.iter().map(|edge| edge.from);
        let dominator = match sources.reduce(|a, b| self.common_dominator(a, b)) {
            _ if block == Function::ENTRY || !self.cfg.reducible => self.cfg.dominator(block),
            Some(dominator) => dominator,
            None => return false,
        };
        self.dominators[block.index()] = dominator;
        self.move_to(block);
        self.memory = Memory::default();
        for param in self.graph[block].params.clone() {
            self.define(param);
        }
        if edges.is_empty() || is_header && !self.cfg.reducible {
            return true;
        }
        if let ([edge], true) = (&edges[..], self.cfg.reducible) {
            self.assume_taken(*edge);
        }
        for (slot, entering) in params.into_iter().enumerate() {
            let param = self.graph[block].params[slot];
            let arg = self.graph.edge(edges[0]).args[slot];
            let same = edges.iter().all(|&edge| self.graph.edge(edge).args[slot] == arg);
            if same && !is_header && !self.graph.is_caught(arg) {
                self.graph.replace(param, arg);
                self.refine(arg, entering);
            } else {
                let knowledge = if is_header { self.around_loop(block, slot, entering) } else { entering };
                self.graph.notes_mut(param).knowledge = self.graph.knowledge(param).and(knowledge, self.world);
            }
        }
        self.memory = self.merge_memory(block, &edges, is_header);
        for clobber in self.loop_effects.remove(&block).unwrap_or_default() {
            self.clobber(clobber);
        }
        true
    }

    fn common_dominator(&self, mut a: BlockId, mut b: BlockId) -> BlockId {
        while a != b {
            if self.cfg.comes_before(a, b) { b = self.dominators[b.index()] } else { a = self.dominators[a.index()] }
        }
        a
    }

    /// Leaves open the scopes of just the block and its dominators.
    fn move_to(&mut self, block: BlockId) {
        let shared = self.common_dominator(self.block, block);
        for (mut walker, open) in [(self.block, false), (block, true)] {
            while walker != shared {
                self.facts.set_open(walker.index(), open);
                walker = self.dominators[walker.index()];
            }
        }
        self.facts.set_open(block.index(), true);
        self.facts.scope = block.index();
        self.block = block;
    }

    /// What holds for a loop's parameter in every iteration, given what holds on entry.
    fn around_loop(&self, header: BlockId, slot: usize, entering: Knowledge) -> Knowledge {
        let param = self.graph[header].params[slot];
        self.cfg.back_edges(header).fold(entering, |so_far, edge| {
            let arg = self.graph.edge(edge).args[slot];
            let node = &self.graph[arg];
            let step = (node.op == Op::Binary(Binary::AddNoWrap) && node.args[0] == param).then(|| node.args[1]);
            let known = self.standing_knowledge(arg);
            match step.map(|step| self.graph.knowledge(step)) {
                _ if arg == param => so_far,
                Some(step) if step.low >= 0 => Knowledge { high: so_far.high.max(known.high), ..so_far },
                Some(step) if step.high <= 0 => Knowledge { low: so_far.low.min(known.low), ..so_far },
                _ => so_far.or(known, self.world),
            }
        })
    }

    /// Finds the classes of references that circulate among parameters, which one forward walk cannot.
    fn infer_reference_params(&mut self) {
        let mut inferred: FxHashMap<Value, Knowledge> = FxHashMap::default();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &self.cfg.order[1..] {
                for (slot, &param) in self.graph[block].params.iter().enumerate() {
                    if self.graph[param].ty != Type::Ref {
                        continue;
                    }
                    let args = self.cfg.predecessors(block).iter().map(|&edge| self.graph.edge(edge).args[slot]);
                    let known = args.filter_map(|arg| match self.graph[arg].op {
                        Op::Param if !self.graph.params().contains(&arg) => {
                            inferred.get(&arg).map(|&it| self.graph.knowledge(arg).and(it, self.world))
                        }
                        _ => Some(self.standing_knowledge(arg)),
                    });
                    if let Some(joined) =
                        inferred.get(&param).copied().into_iter().chain(known).reduce(|a, b| a.or(b, self.world))
                    {
                        changed |= inferred.insert(param, joined) != Some(joined);
                    }
                }
            }
        }
        for (param, knowledge) in inferred {
            self.graph.notes_mut(param).knowledge = self.graph.knowledge(param).and(knowledge, self.world);
        }
    }

    fn visit_block(&mut self) {
        let block = self.block;
        let insts = std::mem::take(&mut self.graph[block].insts);
        let tried = insts.last().copied().filter(|_| self.graph[block].exit == Exit::Try);
        for inst in insts {
            self.visit(inst);
            if Some(inst) != tried {
                self.assume_completed(inst);
            }
        }
        self.graph[block].insts = std::mem::take(&mut self.output);

        let mut exit = std::mem::take(&mut self.graph[block].exit);
        if let Some(operand) = exit.operand_mut() {
            *operand = self.operand(*operand);
        }
        let only = match &exit {
            Exit::Branch(condition) => self.graph.int(*condition).map(|holds| usize::from(holds == 0)),
            Exit::Switch(key, keys) => {
                self.graph.int(*key).map(|key| keys.iter().position(|&it| i64::from(it) == key).unwrap_or(keys.len()))
            }
            Exit::Try if tried != self.graph[block].insts.last().copied() => Some(0),
            _ => None,
        };
        self.graph[block].exit = exit;
        for edge in self.graph.edge_ids(block).filter(|edge| only.is_none_or(|only| only == edge.index as usize)) {
            self.leave(edge);
            self.decided.extend(only.map(|_| edge));
        }
        self.memory_at_exit[block.index()] = std::mem::take(&mut self.memory);
    }

    fn leave(&mut self, edge: EdgeId) {
        let mut args = std::mem::take(&mut self.graph.edge_mut(edge).args);
        args.iter_mut().for_each(|arg| *arg = self.graph.resolve(*arg));
        let target = self.graph.edge(edge).target;
        if self.cfg.comes_before(edge.from, target) {
            let mut arrivals = std::mem::take(&mut self.arrivals[target.index()]);
            if !args.is_empty() {
                self.facts.scope = self.facts.new_scope();
                self.assume_taken(edge);
                for (slot, &arg) in args.iter().enumerate() {
                    let knowledge = self.knowledge(arg);
                    match arrivals.params.get_mut(slot) {
                        Some(known) => *known = known.or(knowledge, self.world),
                        None => arrivals.params.push(knowledge),
                    }
                }
                self.facts.set_open(self.facts.scope, false);
                self.facts.scope = self.block.index();
            }
            arrivals.edges.push(edge);
            self.arrivals[target.index()] = arrivals;
        }
        self.graph.edge_mut(edge).args = args;
    }

    fn visit(&mut self, inst: Value) {
        for index in 0..self.graph[inst].args.len() {
            self.graph[inst].args[index] = self.operand(self.graph[inst].args[index]);
        }
        let outcome = match self.graph[inst].op {
            Op::Java(op) => self.simplify_java(inst, op),
            _ => self.simplify_arithmetic(inst).map_or(Outcome::Keep, Outcome::Replace),
        };
        match outcome {
            Outcome::Replace(value) => self.graph.replace(inst, value),
            Outcome::Remove => self.graph.remove(inst),
            Outcome::Keep => self.keep(inst),
        }
    }

    fn keep(&mut self, inst: Value) {
        let (op, ty) = (self.graph[inst].op, self.graph[inst].ty);
        if op.is_pure() {
            let key = (op, ty, self.graph[inst].args.clone());
            if let Some(&(twin, _)) = self.numbered.get(&key).filter(|(_, home)| self.facts.is_open(home.index())) {
                let derived = self.derive(inst);
                self.refine(twin, derived);
                return self.graph.replace(inst, twin);
            }
            let knowledge = self.derive(inst);
            if let (Some(number), Type::Bool | Type::I32 | Type::I64) = (knowledge.single(), ty) {
                let constant = self.graph.integer(ty, number);
                return self.graph.replace(inst, constant);
            }
            self.graph.notes_mut(inst).knowledge = knowledge;
            self.numbered.insert(key, (inst, self.block));
        } else if let Some(clobber) = Clobber::of(op, self.world).filter(|it| !matches!(it, Clobber::One(_))) {
            self.clobber(clobber);
        }
        self.define(inst);
        self.output.push(inst);
    }

    /// Adds a pure instruction ahead of the one being visited.
    fn emit(&mut self, op: impl Into<Op>, ty: Type, args: &[Value]) -> Value {
        let inst = self.graph.add_node(op, ty, args);
        self.visit(inst);
        self.graph.resolve(inst)
    }

    fn define(&mut self, value: Value) {
        self.sequence.resize(self.graph.nodes.len(), 0);
        self.defined += 1;
        self.sequence[value.index()] = self.defined;
    }

    fn sequence_of(&self, value: Value) -> u32 {
        self.sequence.get(value.index()).copied().unwrap_or(0)
    }

    /// The value, or the constant that it is known to be here.
    fn operand(&mut self, value: Value) -> Value {
        let value = self.graph.resolve(value);
        let ty = self.graph[value].ty;
        if self.graph[value].op.floats() {
            return value;
        }
        match (ty, self.knowledge(value).single()) {
            (Type::Bool | Type::I32 | Type::I64, Some(number)) | (Type::Ref, Some(number @ 0)) => {
                self.graph.integer(ty, number)
            }
            _ => value,
        }
    }

    /// What holds wherever the value is available.
    fn standing_knowledge(&self, value: Value) -> Knowledge {
        match self.graph[value].op {
            Op::Java(JavaOp::Object(object)) => Knowledge::exactly(self.world.class_of(object)),
            _ => self.graph.knowledge(value),
        }
    }

    /// What holds here.
    fn knowledge(&self, value: Value) -> Knowledge {
        let refined = self.facts.about(value).find_map(|fact| if let Fact::Is(it) = fact { Some(it) } else { None });
        refined.unwrap_or_else(|| self.standing_knowledge(value))
    }
}
