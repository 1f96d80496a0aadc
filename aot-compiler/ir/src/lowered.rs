//! What a back end receives.

use std::hash::{Hash, Hasher};

use crate::{Exit, Function, Value, entity};

entity!(SymbolId, "s");
entity!(SiteId, "site");

/// A function with only machine-level operations.
///
/// - No operation is [`crate::Op::Java`], and no access is [`crate::Storage::Reference`].
/// - Every block is reachable, and blocks are numbered in reverse post-order: a definition comes before its uses.
/// - The entry block has no predecessor. Its parameters are the function's.
/// - A block that several edges of one exit lead to has no parameters.
/// - A landing block (the second edge of [`Exit::Try`]) is reached by such edges alone. It takes the exception from
///   the thread itself, so the back end only marks it as a landing pad.
/// - A call that never returns is followed by [`Exit::Unreachable`], at once or across the first edge of a `Try`.
/// - Each [`crate::Op::Call`] has a site of its own.
#[derive(Clone, Debug)]
pub struct Lowered {
    /// The method that this is the code of.
    pub name: String,
    pub function: Function,
    pub symbols: Vec<Symbol>,
    pub sites: Vec<Site>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Symbol {
    pub kind: SymbolKind,
    pub name: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SymbolKind {
    /// Metadata or an immortal object, below 2 GiB. A method's name stands for its metadata.
    /// Two symbols have one address only if it is that of a string or its bytes.
    Data,
    /// The code of the method with this name.
    Code,
    /// A C function of the runtime, by its linker name.
    External,
}

/// What the frame table must know about a call that may collect.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Site {
    /// The inlined methods, innermost first. The last is the function's own.
    pub scopes: Vec<Scope>,
    /// The `Ref` values that are live across the call or into its landing block, or are in a frame state.
    pub roots: Vec<Value>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Scope {
    /// A [`SymbolKind::Data`] symbol.
    pub method: SymbolId,
    pub bytecode_index: u16,
    /// For `Helper::Deoptimize`: the live slots. Locals come first and the operand stack starts at `max_locals`;
    /// a `long` or `double` is in its first slot. A value may be a constant or an address.
    pub slots: Vec<(u32, Value)>,
    /// For `Helper::Deoptimize`: the object that a synchronized method has locked.
    pub locked: Option<Value>,
}

impl Lowered {
    pub fn symbol(&self, id: SymbolId) -> &Symbol {
        &self.symbols[id.index()]
    }

    pub fn site(&self, id: SiteId) -> &Site {
        &self.sites[id.index()]
    }
}

/// Covers everything that decides the machine code, and no address of the builder: feed it to a strong hasher for a
/// cache key.
impl Hash for Lowered {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.name, &self.symbols, &self.sites, self.function.result).hash(state);
        self.function.nodes.len().hash(state);
        for node in &self.function.nodes {
            (node.op, node.ty, &node.args).hash(state);
        }
        self.function.blocks.len().hash(state);
        for block in &self.function.blocks {
            let exit: &Exit = &block.exit;
            (&block.params, &block.insts, exit, &block.edges, block.cold).hash(state);
        }
    }
}
