//! Tests of the real command.

mod inspect;
mod support;
mod verify;
