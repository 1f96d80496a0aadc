//! Translates loaded methods to optimised IR.
