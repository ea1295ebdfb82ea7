//! Tests that drive the real command.

mod lab;
mod launching;
mod publishing;
mod recording;
mod soak;
mod watching;
