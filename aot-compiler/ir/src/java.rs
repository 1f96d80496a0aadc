//! Operations that carry Java's semantics, which lowering expands.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum JavaOp {
    Poll,
}
