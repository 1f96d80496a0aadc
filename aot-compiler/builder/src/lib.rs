//! Chooses the methods to compile, compiles them on all cores, and completes the image.
