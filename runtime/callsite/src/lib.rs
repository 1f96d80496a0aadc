//! Classes that implement the standard invokedynamic bootstraps.
