//! How channels behave. Whatever holds on the heap and in shared memory alike is run on both.

mod hot_path;
mod latest;
mod model;
mod observers;
mod rendezvous;
mod ring;
mod samples;
mod succession;
mod support;
mod values;
mod variable;
mod waiting;
