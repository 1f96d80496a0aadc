//! Tests of the real command.

mod build;
mod inspect;
mod packaging;
mod support;
mod verify;
