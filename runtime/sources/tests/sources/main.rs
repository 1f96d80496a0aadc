//! Compares what jaot finds in the JDK, on class paths and in executables with what `java` finds.

mod archive;
mod class_path;
mod fixture;
mod jdk;
mod modules;
