//! Where classes and resources come from.
