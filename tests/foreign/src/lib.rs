//! The declarations of the nodes that the tests run, and what must not compile.

#![allow(missing_docs, reason = "only the tests use this crate")]
#![forbid(unsafe_code)]

pub mod messages;
pub mod twins;

use messages::{CppToken, PyToken, Sample, Sighting};
use roplat_host::node;

/// Takes its token by value.
#[node(cpp = "twins::Owner", input = CppToken, output = Sighting)]
pub struct Owner;

pub mod misnamed {
    use crate::messages::Sighting as Sample;

    #[roplat_host::node(cpp = "twins::Source", output = Sample)]
    pub struct Misnamed {
        last: u64,
    }
}

#[node(py = "nowhere.Node")]
pub struct NoModule;

#[node(py = "oddities.Odd", input = (u8, u8))]
pub struct TooManyInputs;

#[node(py = "oddities.Odd", input = u8)]
pub struct TooManyArguments {
    gain: f64,
}

#[node(py = "oddities.Waiting")]
pub struct Waiting;

/// Gives the value of a Python expression.
#[node(py = "oddities.Evaluate", output = Sample)]
pub struct EvaluateSample {
    expression: String,
}

#[node(py = "oddities.Evaluate", output = String)]
pub struct EvaluateText {
    expression: String,
}

#[node(py = "oddities.Evaluate", output = (PyToken, PyToken))]
pub struct EvaluateTokens {
    expression: String,
}

/// Gives a token in its first tick. In its second it holds the GIL until it can read from `wait`.
#[node(py = "oddities.Hog", output = Option<PyToken>)]
pub struct Hog {
    entered: i32,
    wait: i32,
}

/// The first compiles, so the others fail for what they have that it has not.
#[doc = concat!("```no_run\n", include_str!("../refused/control.rs"), "```")]
#[doc = concat!("```compile_fail,E0277\n", include_str!("../refused/to_cpp.rs"), "```")]
#[doc = concat!("```compile_fail,E0277\n", include_str!("../refused/to_python.rs"), "```")]
#[doc = concat!("```compile_fail,E0277\n", include_str!("../refused/to_ipc.rs"), "```")]
#[cfg(doctest)]
struct OpaqueMessagesStayInTheirLanguage;
