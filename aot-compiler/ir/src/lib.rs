//! The SSA intermediate representation, its passes and its lowering.
