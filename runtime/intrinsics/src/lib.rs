//! Leaf routines that compiled code calls in place of JDK methods.
