//! Writes lowered functions.

use jaot_ir::*;

pub struct Writer {
    pub lowered: Lowered,
    block: BlockId,
}

impl Writer {
    pub fn new<const N: usize>(name: &str, parameters: [Type; N], result: Type) -> (Self, [Value; N]) {
        let function = Function { nodes: Vec::new(), blocks: Vec::new(), result };
        let symbols = vec![Symbol { kind: SymbolKind::Data, name: name.into() }];
        let mut writer =
            Self { lowered: Lowered { name: name.into(), function, symbols, sites: Vec::new() }, block: BlockId(0) };
        let (_, parameters) = writer.block(parameters);
        (writer, parameters)
    }

    pub fn block<const N: usize>(&mut self, parameters: [Type; N]) -> (BlockId, [Value; N]) {
        let parameters = parameters.map(|ty| self.node(Op::Param, ty, &[]));
        let blocks = &mut self.lowered.function.blocks;
        blocks.push(Block { params: parameters[..].into(), ..Block::default() });
        (BlockId(blocks.len() as u32 - 1), parameters)
    }

    pub fn enter(&mut self, block: BlockId) {
        self.block = block;
    }

    pub fn node(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let nodes = &mut self.lowered.function.nodes;
        nodes.push(Node { op, ty, args: args.into() });
        Value(nodes.len() as u32 - 1)
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.node(Op::Const(bits), ty, &[])
    }

    pub fn symbol(&mut self, kind: SymbolKind, name: &str) -> SymbolId {
        self.lowered.symbols.push(Symbol { kind, name: name.into() });
        SymbolId(self.lowered.symbols.len() as u32 - 1)
    }

    pub fn add(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let value = self.node(op, ty, args);
        self.lowered.function[self.block].insts.push(value);
        value
    }

    /// A call at this bytecode index of the function's own method.
    pub fn call(&mut self, callee: Callee, bytecode_index: u16, ty: Type, args: &[Value], roots: &[Value]) -> Value {
        let scopes = vec![Scope { method: SymbolId(0), bytecode_index, slots: Vec::new(), locked: None }];
        self.lowered.sites.push(Site { scopes, roots: roots.into() });
        self.add(Op::Call(callee, SiteId(self.lowered.sites.len() as u32 - 1)), ty, args)
    }

    pub fn exit(&mut self, exit: Exit, edges: &[(BlockId, &[Value])]) {
        let block = &mut self.lowered.function[self.block];
        block.exit = exit;
        block.edges = edges.iter().map(|&(target, args)| Edge { target, args: args.into() }).collect();
    }

    pub fn finish(mut self, result: Value) -> Lowered {
        self.exit(Exit::Return(Some(result)), &[]);
        self.lowered
    }
}
