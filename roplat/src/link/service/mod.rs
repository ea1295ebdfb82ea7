//! Services.
//!
//! On one host, a call runs in a [`Lane`](lane::Lane): a channel to the server and one back, which
//! the caller waits on itself. A lane carries one call at a time, and is kept for the next. Without a
//! server on this host, a call is a question on the network.

mod call;
mod client;
mod lane;
mod server;

pub use call::Call;
pub use client::Client;
pub use server::{Failure, Service};

use crate::error::Error;
use crate::link::name::printable;

/// Why a server gives no reply.
enum Refusal {
    Failed(String),
    Mismatch(String),
}

impl Refusal {
    /// In a lane, the word beside a payload that is the text of a refusal and no reply.
    const MARK: u64 = 1;

    fn to_text(&self) -> String {
        match self {
            Self::Failed(cause) => format!("failed: {cause}"),
            Self::Mismatch(difference) => format!("type mismatch: {difference}"),
        }
    }

    /// The caller's error. The text may be that of any program.
    fn into_error(text: &str, service: &str) -> Error {
        let text = printable(text);
        match text.strip_prefix("type mismatch: ") {
            Some(difference) => Error::SchemaMismatch {
                channel: service.into(),
                difference: difference.into(),
            },
            None => {
                let cause = text.strip_prefix("failed: ").unwrap_or(&text).into();
                Error::HandlerFailed {
                    service: service.into(),
                    cause,
                }
            }
        }
    }
}
