//! What a bridge tells of itself.

use std::fmt;

/// Something that has happened to one half of a bridge.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// The other half has been heard, for the first time or after a silence.
    Connected,
    /// The other half has been silent for a second: the link is down, or that half is dead.
    Silent,
    /// The other half ended without a word, and a new one has taken its place.
    Replaced,
    /// The other half has closed.
    Closed,
    /// The silence has outlasted [`give_up_after`](super::Options::give_up_after).
    GaveUp,
    /// The producer has gone, and so many of its messages may never reach the far consumer.
    Abandoned(u64),
    /// The sender was replaced and its producer has gone, so that one's last messages may be missing.
    CutShort,
    /// Something keeps messages from crossing, such as a difference in their schema.
    Refused(String),
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Connected => f.write_str("connected"),
            Self::Silent => f.write_str("the other half is silent; waiting for it"),
            Self::Replaced => f.write_str("the other half died, and a new one has taken over"),
            Self::Closed => f.write_str("the other half has closed"),
            Self::GaveUp => f.write_str("gave up on the other half; the peer counts as gone"),
            Self::Abandoned(messages) => write!(
                f,
                "up to {messages} messages are lost: their producer has gone, and they cannot cross"
            ),
            Self::CutShort => f.write_str(
                "a producer's last messages may be lost: both it and the sending half have gone",
            ),
            Self::Refused(cause) => f.write_str(cause),
        }
    }
}
