//! The messages and the nodes of the trials.

use roplat::roplat_msg;
use roplat_host::node;

#[roplat_msg]
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Joints {
    pub a: f64,
    pub b: f64,
    pub c: f64,
    pub d: f64,
}

#[roplat_msg(lang = "cpp")]
pub struct CppBytes;

#[roplat_msg(lang = "py")]
pub struct PyBytes;

#[node(cpp = "Scale", input = Joints, output = Joints)]
pub struct CppScale;

#[node(py = "nodes.Scale", input = Joints, output = Joints)]
pub struct PyScale;

/// Calls `nodes.Scale` in a loop of Python's own, and prints the samples.
#[node(py = "nodes.Loop", input = (u64, u64))]
pub struct PyLoop;

/// Makes so many bytes if it gets none, and touches the first and the last.
#[node(cpp = "Touch", input = Option<CppBytes>, output = CppBytes)]
pub struct CppTouch {
    size: u64,
}

#[node(py = "nodes.Touch", input = Option<PyBytes>, output = PyBytes)]
pub struct PyTouch {
    size: u64,
}

/// Sleeps for a second, with the GIL if it is to hold it.
#[node(py = "nodes.Sleeper")]
pub struct Sleeper {
    holds_the_gil: bool,
}
