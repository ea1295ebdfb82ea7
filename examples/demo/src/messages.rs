//! The one definition from which all three programs get their messages.

/// What the sensor measured. Only the latest counts.
#[roplat::roplat_msg]
#[repr(C)]
pub struct Reading {
    /// Milliseconds since the sensor started.
    pub tick: u64,
    /// The monotonic clock, in nanoseconds.
    pub sent: u64,
    /// In radians: the sine of the time in seconds.
    pub angle: f64,
}

/// What the controller orders. Each one counts.
#[roplat::roplat_msg]
#[repr(C)]
#[allow(dead_code, reason = "C++ writes it, and Python reads it")]
pub enum Command {
    /// The answer to a reading.
    Drive {
        /// How many commands came before this one.
        number: u64,
        /// The monotonic clock when the reading arrived, in nanoseconds.
        sent: u64,
        /// What the command answers.
        cause: Reading,
        /// In newton metres: -2.5 times the angle.
        torque: f64,
    },
    /// The last command.
    Stop {
        /// How many commands came before this one.
        number: u64,
    },
}
