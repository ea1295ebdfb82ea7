//! Names for the numbers that cross the interface. They travel as `uint32_t`, and are checked.

#![allow(dead_code, reason = "C uses them")]

use roplat_ffi::support::{Failed, Outcome};

/// The item that C means by `number`, where the first has the number zero.
pub fn choose<T: Copy>(number: u32, items: &[T], what: &str) -> Outcome<T> {
    let item = items.get(number as usize).copied();
    item.ok_or_else(|| unknown(number, what))
}

pub fn unknown(number: u32, what: &str) -> Failed {
    Failed::invalid(format!("{number} is no {what}"))
}

/// A context's part in the network.
#[repr(C)]
pub enum Profile {
    Auto,
    Peer,
    Router,
    Client,
}

/// How a context stands with other hosts.
#[repr(C)]
pub enum Connection {
    Local,
    Connecting,
    Connected,
    Stopped,
}

/// How the bytes of a message are to be read.
#[repr(C)]
pub enum Encoding {
    Bytes,
    Text,
    Protobuf,
    Transparent,
    Custom,
}

/// Which messages go first where they share a network link.
#[repr(C)]
pub enum Priority {
    Normal,
    Low,
    High,
}

/// What an endpoint does.
#[repr(C)]
pub enum Role {
    Publisher,
    Subscriber,
    Server,
    Client,
}

/// How grave a diagnostic is.
#[repr(C)]
pub enum Level {
    Ok = 1,
    Warning,
    Error,
}

/// How a node stands in a registry.
#[repr(C)]
pub enum NodeState {
    Alive,
    Hung,
    Offline,
}

/// `HealthState` of the built-in messages.
#[repr(C)]
pub enum Health {
    Unspecified,
    Ok,
    Warning,
    Error,
    Stale,
}

/// `NodeKind` of the built-in messages.
#[repr(C)]
pub enum NodeKind {
    System = 1,
    Service,
    Tool,
    Application,
    Device,
    Agent,
}

/// `LogLevel` of the built-in messages.
#[repr(C)]
pub enum Severity {
    Trace = 1,
    Debug,
    Info,
    Warning,
    Error,
    Fatal,
}

/// `LifecycleState` of the built-in messages.
#[repr(C)]
pub enum State {
    Unconfigured = 1,
    Inactive,
    Active,
    Finalized,
    Error,
}

/// `LifecycleTransition` of the built-in messages.
#[repr(C)]
pub enum Transition {
    Configure = 1,
    Activate,
    Deactivate,
    Cleanup,
    Shutdown,
    ResetError,
}

/// `ParameterType` of the built-in messages.
#[repr(C)]
pub enum ValueType {
    Any,
    Bool,
    Int,
    Uint,
    Double,
    String,
    Bytes,
}
