//! The messages of all three programs.

#[roplat::roplat_msg]
#[repr(C)]
#[derive(Clone)]
pub struct Reading {
    /// In radians.
    pub angle: f64,
}

#[roplat::roplat_msg]
#[repr(C)]
#[allow(dead_code, reason = "C++ writes it, and Python reads it")]
pub struct Command {
    pub cause: Reading,
    /// In newton metres.
    pub torque: f64,
}
