//! Tests of the real command.

mod build;
mod inspect;
mod support;
mod verify;
