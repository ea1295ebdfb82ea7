//! Tests that drive the real command.

mod inspecting;
mod lab;
mod launching;
mod publishing;
mod recording;
mod screens;
mod soak;
mod watching;
