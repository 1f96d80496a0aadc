//! Functions, blocks and values.

use std::ops::{Index, IndexMut};

use smallvec::SmallVec;

use crate::{Op, Type};

/// Defines a typed index that prints as it does in IR text.
macro_rules! entity {
    ($(#[$doc:meta])* $name:ident, $prefix:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub u32);

        impl $name {
            pub const PREFIX: &str = $prefix;

            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                write!(f, "{}{}", $prefix, self.0)
            }
        }
    };
}
pub(crate) use entity;

entity!(
    /// A node, and its result.
    Value,
    "v"
);
entity!(BlockId, "b");

pub type Values = SmallVec<[Value; 4]>;

#[derive(Clone, Debug)]
pub struct Node {
    pub op: Op,
    pub ty: Type,
    pub args: Values,
}

/// A transfer of control, which gives the target's parameters their values.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edge {
    pub target: BlockId,
    pub args: Values,
}

/// How a block chooses among its edges.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Exit {
    Jump,
    /// The first edge if the `Bool` is true, else the second.
    Branch(Value),
    /// On an `I32`: one edge for each key, then the default.
    Switch(Value, Box<[i32]>),
    /// The first edge, or the second if the block's last instruction throws.
    Try,
    Return(Option<Value>),
    #[default]
    Unreachable,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub params: Values,
    pub insts: Vec<Value>,
    pub exit: Exit,
    pub edges: SmallVec<[Edge; 2]>,
    /// Rarely run: an edge to here from a block that is not cold is unlikely.
    pub cold: bool,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub nodes: Vec<Node>,
    pub blocks: Vec<Block>,
    pub result: Type,
}

impl Function {
    pub const ENTRY: BlockId = BlockId(0);

    pub fn params(&self) -> &[Value] {
        &self[Self::ENTRY].params
    }

    pub fn block_ids(&self) -> impl DoubleEndedIterator<Item = BlockId> + use<> {
        (0..self.blocks.len() as u32).map(BlockId)
    }
}

impl Index<Value> for Function {
    type Output = Node;

    fn index(&self, value: Value) -> &Node {
        &self.nodes[value.index()]
    }
}

impl IndexMut<Value> for Function {
    fn index_mut(&mut self, value: Value) -> &mut Node {
        &mut self.nodes[value.index()]
    }
}

impl Index<BlockId> for Function {
    type Output = Block;

    fn index(&self, block: BlockId) -> &Block {
        &self.blocks[block.index()]
    }
}

impl IndexMut<BlockId> for Function {
    fn index_mut(&mut self, block: BlockId) -> &mut Block {
        &mut self.blocks[block.index()]
    }
}
