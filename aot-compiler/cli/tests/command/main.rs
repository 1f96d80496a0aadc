//! Tests of the real command.

mod build;
mod class_path;
mod inspect;
mod packaging;
mod support;
mod verify;
