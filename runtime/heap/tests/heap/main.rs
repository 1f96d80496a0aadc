//! The heap under a mock VM. The tests take turns, since a process has room for only one heap.

mod limits;
mod model;
mod roots;
mod snapshot;
mod units;
mod vm;
