//! The system DSL, as its users meet it.

mod allocation;
mod chains;
mod edges;
mod ends;
mod executors;
mod failures;
mod graph;
mod process;
mod rhythms;
mod stopping;
mod support;
