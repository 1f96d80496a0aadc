//! Tests of the verifier, most of them against HotSpot.

mod differential;
mod mutate;
mod null_messages;
mod rules;
mod subroutines;
mod support;
mod whole_jdk;
