//! Tests that drive the real command.

#[cfg(feature = "link")]
mod bridging;
mod inspecting;
mod lab;
mod launching;
#[cfg(feature = "link")]
mod link;
mod publishing;
mod recording;
mod screens;
mod soak;
mod watching;
