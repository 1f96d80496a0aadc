//! Brings a graph into the form that passes expect: no replaced, removed or unused nodes, no needless parameters or
//! blocks, blocks numbered in reverse post-order, and cold blocks marked.

use crate::cfg::{Predecessors, predecessors, reverse_post_order};
use crate::{BlockId, Exit, Function, Graph, JavaOp, Op, Ordering, Value, World};

pub fn tidy(graph: &mut Graph, world: &dyn World) {
    // Dropping an unused allocation can take an exception edge with it, and so make more code dead.
    loop {
        settle_exception_edges(graph);
        renumber(graph);
        add_preheaders(graph);
        let order: Vec<BlockId> = graph.block_ids().collect();
        let predecessors = predecessors(graph, &order);
        remove_trivial_params(graph, &predecessors);
        apply_replacements(graph);
        if !remove_dead_code(graph, world) {
            break;
        }
    }
    bypass_empty_blocks(graph);
    merge_chains(graph);
    renumber(graph);
    mark_cold(graph);
    if cfg!(debug_assertions) {
        crate::verify(graph).unwrap_or_else(|error| panic!("{error} in\n{}", graph.function));
    }
}

/// Drops the exception edge of what no longer throws, and turns a throw that is caught here into a jump.
fn settle_exception_edges(graph: &mut Graph) {
    for block in graph.block_ids().filter(|&block| graph[block].exit == Exit::Try).collect::<Vec<_>>() {
        let last = *graph[block].insts.last().expect("a block that tries has an instruction");
        if graph[last].op == Op::Java(JavaOp::Throw) {
            let (caught, exception) = (graph.caught(), graph[last].args[0]);
            let block = &mut graph[block];
            block.insts.pop();
            block.keep_edge(1);
            block.exit_uses_mut().filter(|arg| **arg == caught).for_each(|arg| *arg = exception);
        } else if !graph[last].op.throws() {
            graph[block].keep_edge(0);
        }
    }
}

/// Keeps the reachable blocks, in reverse post-order.
pub fn renumber(function: &mut Function) {
    let order = reverse_post_order(function);
    if order.len() == function.blocks.len() && order.is_sorted() {
        return;
    }
    let mut numbers = vec![Function::ENTRY; function.blocks.len()];
    for (number, block) in order.iter().enumerate() {
        numbers[block.index()] = BlockId(number as u32);
    }
    function.blocks = order.iter().map(|&block| std::mem::take(&mut function[block])).collect();
    for edge in function.blocks.iter_mut().flat_map(|block| &mut block.edges) {
        edge.target = numbers[edge.target.index()];
    }
}

/// For each block, how many edges lead forward to it, and whether any leads back.
fn count_entries(function: &Function) -> Vec<(u32, bool)> {
    let mut entries = vec![(0, false); function.blocks.len()];
    for from in function.block_ids() {
        for edge in &function[from].edges {
            let (forward, is_header) = &mut entries[edge.target.index()];
            if edge.target > from { *forward += 1 } else { *is_header = true }
        }
    }
    entries
}

/// Gives each loop one way in, so that a value that differs only between the ways in is seen to be invariant.
fn add_preheaders(graph: &mut Graph) {
    let entries = count_entries(graph);
    for header in graph.block_ids().filter(|block| matches!(entries[block.index()], (2.., true))) {
        let preheader = graph.add_preheader(header);
        for edge in graph.blocks[..header.index()].iter_mut().flat_map(|block| &mut block.edges) {
            if edge.target == header {
                edge.target = preheader;
            }
        }
    }
    if graph.blocks.len() > entries.len() {
        renumber(graph);
    }
}

/// Replaces each parameter that only ever receives one other value.
fn remove_trivial_params(graph: &mut Graph, predecessors: &Predecessors) {
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for block in graph.block_ids().skip(1) {
            for index in 0..graph[block].params.len() {
                let param = graph[block].params[index];
                if graph[param].op != Op::Param {
                    continue;
                }
                let args = predecessors[block.index()].iter().map(|&edge| graph.resolve(graph.edge(edge).args[index]));
                let mut others = args.filter(|&arg| arg != param);
                if let Some(only) =
                    others.next().filter(|&first| others.all(|arg| arg == first) && !graph.is_caught(first))
                {
                    graph.replace(param, only);
                    changed = true;
                }
            }
        }
    }
}

fn apply_replacements(function: &mut Function) {
    for id in function.block_ids() {
        let mut block = std::mem::take(&mut function[id]);
        for &inst in &block.insts {
            for index in 0..function[inst].args.len() {
                function[inst].args[index] = function.resolve(function[inst].args[index]);
            }
        }
        block.exit_uses_mut().for_each(|value| *value = function.resolve(*value));
        function[id] = block;
    }
}

fn is_droppable(graph: &Graph, world: &dyn World, inst: Value) -> bool {
    match graph[inst].op {
        Op::Java(JavaOp::GetField(field)) => world.field(field).access.ordering == Ordering::Plain,
        // A large array stays, since a program may be counting on running out of memory.
        Op::Java(JavaOp::NewArray(_)) => graph.int(graph[inst].args[1]).is_some_and(|it| (0..=1024).contains(&it)),
        op => op.is_droppable(),
    }
}

/// Returns whether an exception edge went too.
fn remove_dead_code(graph: &mut Graph, world: &dyn World) -> bool {
    let order: Vec<BlockId> = graph.block_ids().collect();
    let predecessors = predecessors(graph, &order);
    let mut slots = vec![(Function::ENTRY, 0); graph.nodes.len()];
    let mut pending: Vec<Value> = graph.params().to_vec();
    for &id in &order {
        let block = &graph[id];
        for (index, param) in block.params.iter().enumerate() {
            slots[param.index()] = (id, index as u32);
        }
        pending.extend(block.insts.iter().copied().filter(|&inst| !is_droppable(graph, world, inst)));
        pending.extend(block.exit.operand());
    }
    let mut live = vec![false; graph.nodes.len()];
    while let Some(value) = pending.pop() {
        if std::mem::replace(&mut live[value.index()], true) {
            continue;
        }
        if matches!(graph[value].op, Op::Param) {
            let (block, index) = slots[value.index()];
            pending.extend(predecessors[block.index()].iter().map(|&edge| graph.edge(edge).args[index as usize]));
        } else {
            pending.extend_from_slice(&graph[value].args);
        }
    }

    for &id in &order {
        if graph[id].params.iter().any(|param| !live[param.index()]) {
            let kept: Vec<bool> = graph[id].params.iter().map(|param| live[param.index()]).collect();
            graph[id].params.retain(|param| live[param.index()]);
            for &edge in &predecessors[id.index()] {
                let mut kept = kept.iter();
                graph.edge_mut(edge).args.retain(|_| kept.next() == Some(&true));
            }
        }
    }
    let mut lost_edge = false;
    for block in &mut graph.blocks {
        if block.exit == Exit::Try && block.insts.last().is_some_and(|last| !live[last.index()]) {
            block.keep_edge(0);
            lost_edge = true;
        }
        block.insts.retain(|inst| live[inst.index()]);
    }
    lost_edge
}

/// Leads edges past blocks that only pass their parameters on.
fn bypass_empty_blocks(graph: &mut Graph) {
    let only_jumps = |block: &crate::Block| block.insts.is_empty() && block.exit == Exit::Jump;
    let mut passable: Vec<bool> = graph.blocks.iter().map(only_jumps).collect();
    let entries = count_entries(graph);
    for (index, block) in graph.blocks.iter().enumerate() {
        // A preheader stays.
        passable[index] = passable[index] && !entries[index].1 && !entries[block.edges[0].target.index()].1;
    }
    let mut owners = vec![None; graph.nodes.len()];
    for block in graph.block_ids().filter(|block| passable[block.index()]) {
        graph[block].params.iter().for_each(|param| owners[param.index()] = Some(block));
    }
    for block in graph.block_ids() {
        for owner in graph.uses_in(block).filter_map(|value| owners[value.index()]).filter(|&owner| owner != block) {
            passable[owner.index()] = false;
        }
    }
    for from in graph.block_ids().rev() {
        for id in graph.edge_ids(from) {
            let middle = graph.edge(id).target;
            if middle > from && passable[middle.index()] {
                let mut onward = graph[middle].edges[0].clone();
                if graph[middle].cold && !graph[onward.target].cold && !graph[from].cold {
                    continue;
                }
                for arg in &mut onward.args {
                    if let Some(index) = graph[middle].params.iter().position(|param| param == arg) {
                        *arg = graph.edge(id).args[index];
                    }
                }
                *graph.edge_mut(id) = onward;
            }
        }
        let block = &mut graph[from];
        if matches!(block.exit, Exit::Branch(_)) && block.edges[0] == block.edges[1] {
            block.keep_edge(0);
        }
    }
}

/// Appends to a block the successor that nothing else leads to.
fn merge_chains(graph: &mut Graph) {
    let order = reverse_post_order(graph);
    let mut entries = vec![0u32; graph.blocks.len()];
    for edge in order.iter().flat_map(|&block| &graph[block].edges) {
        entries[edge.target.index()] += 1;
    }
    for block in order {
        while graph[block].exit == Exit::Jump {
            let next = graph[block].edges[0].target;
            if entries[next.index()] != 1 || !graph[next].params.is_empty() {
                break;
            }
            let mut tail = std::mem::take(&mut graph[next]);
            let head = &mut graph[block];
            head.insts.append(&mut tail.insts);
            (head.exit, head.edges) = (tail.exit, tail.edges);
        }
    }
}

/// For each block, whether it can only end in a throw or in the interpreter.
pub fn doomed_blocks(function: &Function) -> Vec<bool> {
    let mut doomed = vec![false; function.blocks.len()];
    for id in function.block_ids().rev() {
        let block = &function[id];
        doomed[id.index()] = match block.exit {
            Exit::Return(_) => {
                block.insts.iter().any(|&inst| matches!(function[inst].op, Op::Java(JavaOp::Deoptimize(_))))
            }
            Exit::Try => doomed[block.edges[0].target.index()],
            _ => block.edges.iter().all(|edge| doomed[edge.target.index()]),
        };
    }
    doomed
}

/// A block is cold if it is doomed, or reached only by exceptions and unlikely branches. A branch is unlikely if it
/// led from a warm block to a cold one, so the blocks behind it warm up if it turns out to be the only way.
fn mark_cold(function: &mut Function) {
    let doomed = doomed_blocks(function);
    let mut reached = vec![false; function.blocks.len()];
    reached[0] = true;
    for id in function.block_ids() {
        let is_cold = doomed[id.index()] || !reached[id.index()];
        let was_cold = std::mem::replace(&mut function[id].cold, is_cold);
        let is_unlikely = |target: BlockId| !was_cold && function[id].exit.operand().is_some() && function[target].cold;
        for edge in function.edge_ids(id).filter(|&edge| !is_cold && !function.is_exception_edge(edge)) {
            let target = function.edge(edge).target;
            reached[target.index()] |= !is_unlikely(target);
        }
    }
}
