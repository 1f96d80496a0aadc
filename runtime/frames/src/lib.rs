//! The table that describes compiled frames.
