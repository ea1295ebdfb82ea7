//! What endpoints tell each other, beside their messages. Most of it is protobuf, so it can grow.

use prost::Message;
use roplat_schema::{Encoding, MessageType};

/// What an endpoint does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, prost::Enumeration)]
#[non_exhaustive]
pub enum Role {
    /// Sends on a topic.
    Publisher = 0,
    /// Listens to the topics that match a pattern.
    Subscriber = 1,
    /// Answers the calls of a service.
    Server = 2,
    /// Calls a service.
    Client = 3,
    /// A pair of channels between a client and a server.
    #[doc(hidden)]
    Lane = 4,
    /// A liveliness token.
    #[doc(hidden)]
    Token = 5,
    /// Watches liveliness tokens.
    #[doc(hidden)]
    Watcher = 6,
}

/// The ids of a probe's endpoints are below this, and no others. So a follower's tag tells them apart.
pub const PROBE_IDS: u64 = 1 << 48;

/// All that there is to know of an endpoint.
#[derive(Clone, Message)]
pub struct Announcement {
    #[prost(fixed64, tag = "1")]
    pub id: u64,
    #[prost(enumeration = "Role", tag = "2")]
    pub role: i32,
    #[prost(string, tag = "3")]
    pub key: String,
    #[prost(string, tag = "4")]
    pub node: String,
    /// The message's type, or the request's and the reply's.
    #[prost(message, repeated, tag = "5")]
    pub types: Vec<TypeRecord>,
    #[prost(message, required, tag = "6")]
    pub terms: Terms,
    /// The server that a lane leads to.
    #[prost(fixed64, tag = "7")]
    pub server: u64,
    /// The robot and the namespace with which `key` begins.
    #[prost(string, tag = "8")]
    pub scope: String,
    /// How many messages a publisher has sent. Only the answer to a question has it.
    #[prost(uint64, tag = "9")]
    pub sent: u64,
}

/// The quality of service that an endpoint asks for. Zero means not set.
#[derive(Clone, Copy, Message)]
pub struct Terms {
    #[prost(uint32, tag = "1")]
    pub keep_last: u32,
    #[prost(bool, tag = "2")]
    pub latched: bool,
    #[prost(uint64, tag = "3")]
    pub lifespan_nanos: u64,
    #[prost(uint64, tag = "4")]
    pub deadline_nanos: u64,
    /// A probe's subscriber, which takes all that it can get and is never waited for.
    #[prost(bool, tag = "5")]
    pub observes: bool,
}

impl Terms {
    /// What holds between two endpoints: the stricter of each limit.
    pub fn with(self, other: Self) -> Self {
        if self.observes {
            let latched = other.latched;
            return Self { latched, ..self };
        }
        let least = |a: u64, b: u64| if a == 0 || b == 0 { a.max(b) } else { a.min(b) };
        Self {
            keep_last: least(self.keep_last.into(), other.keep_last.into()) as u32,
            lifespan_nanos: least(self.lifespan_nanos, other.lifespan_nanos),
            ..self
        }
    }
}

#[derive(Clone, Message)]
pub struct TypeRecord {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(fixed64, tag = "2")]
    pub id: u64,
    #[prost(uint32, tag = "3")]
    pub encoding: u32,
    /// Empty in an [`Envelope`].
    #[prost(bytes = "vec", tag = "4")]
    pub schema: Vec<u8>,
}

impl TypeRecord {
    pub fn new(of: &MessageType) -> Self {
        Self {
            name: of.name.to_string(),
            id: of.id(),
            encoding: of.encoding as u32,
            schema: of.schema.to_vec(),
        }
    }

    pub fn brief(&self) -> Self {
        Self {
            name: self.name.clone(),
            id: self.id,
            encoding: self.encoding,
            ..Self::default()
        }
    }

    pub fn message_type(&self) -> MessageType {
        use Encoding::*;
        let mut known = [Bytes, Text, Protobuf, Transparent].into_iter();
        MessageType {
            encoding: known
                .find(|&known| known as u32 == self.encoding)
                .unwrap_or(Custom),
            name: self.name.clone().into(),
            schema: self.schema.clone().into(),
        }
    }

    /// Says how the type that was sent differs from this one, unless they match or one is bytes.
    pub fn mismatch(&self, sent: &Self) -> Option<String> {
        let hint = if self.name == sent.name {
            " with another layout"
        } else {
            ""
        };
        (self.id != sent.id && self.id != 0 && sent.id != 0)
            .then(|| format!("expected {}, got {}{hint}", self.name, sent.name))
    }
}

/// What an endpoint sends beside each message or request on the network, after a [`Stamp`]. A stock
/// zenoh program sends neither.
#[derive(Clone, Message)]
pub struct Envelope {
    #[prost(fixed64, tag = "1")]
    pub context: u64,
    #[prost(string, tag = "2")]
    pub node: String,
    #[prost(message, repeated, tag = "3")]
    pub types: Vec<TypeRecord>,
    #[prost(message, required, tag = "4")]
    pub terms: Terms,
    /// How long a publisher has existed as it sends this.
    #[prost(uint64, tag = "5")]
    pub age_nanos: u64,
}

/// The start of an attachment, which is read for every message and so has a fixed layout.
#[derive(Clone, Copy, Default)]
pub struct Stamp {
    /// The sender's runtime directory, whose processes get the message through shared memory.
    pub host: u64,
    pub serial: Serial,
    /// When the message was published, on the sender's wall clock.
    pub unix_nanos: u64,
}

/// Which message this is. It is the whole attachment of one that was sent along with a stamped one.
#[derive(Clone, Copy, Default)]
pub struct Serial {
    pub endpoint: u64,
    pub sequence: u64,
    /// When the message was published, on the sender's monotonic clock.
    pub monotonic_nanos: u64,
}

impl Stamp {
    const MAGIC: Magic = *b"RPL1";

    /// An encoded [`Envelope`] follows.
    pub fn encode(self) -> [u8; size_of::<Magic>() + size_of::<Self>()] {
        let Serial {
            endpoint,
            sequence,
            monotonic_nanos,
        } = self.serial;
        let words = [
            self.host,
            endpoint,
            sequence,
            monotonic_nanos,
            self.unix_nanos,
        ];
        encode(Self::MAGIC, words)
    }

    /// The stamp of an attachment, and its encoded [`Envelope`].
    #[inline]
    pub fn detach(attachment: &[u8]) -> Option<(Self, &[u8])> {
        let ([host, endpoint, sequence, monotonic_nanos, unix_nanos], envelope) =
            decode(Self::MAGIC, attachment)?;
        let serial = Serial {
            endpoint,
            sequence,
            monotonic_nanos,
        };
        Some((
            Self {
                host,
                serial,
                unix_nanos,
            },
            envelope,
        ))
    }
}

impl Serial {
    const MAGIC: Magic = *b"RPL+";

    #[inline]
    pub fn encode(self) -> [u8; size_of::<Magic>() + size_of::<Self>()] {
        encode(
            Self::MAGIC,
            [self.endpoint, self.sequence, self.monotonic_nanos],
        )
    }

    #[inline]
    pub fn decode(attachment: &[u8]) -> Option<Self> {
        let ([endpoint, sequence, monotonic_nanos], rest) = decode(Self::MAGIC, attachment)?;
        rest.is_empty().then_some(Self {
            endpoint,
            sequence,
            monotonic_nanos,
        })
    }
}

/// Tells an attachment of Link's from another program's.
type Magic = [u8; 4];

#[inline]
fn encode<const WORDS: usize, const BYTES: usize>(
    magic: Magic,
    words: [u64; WORDS],
) -> [u8; BYTES] {
    let mut bytes = [0; BYTES];
    let (start, rest) = bytes.split_at_mut(magic.len());
    start.copy_from_slice(&magic);
    rest.copy_from_slice(words.map(u64::to_le_bytes).as_flattened());
    bytes
}

#[inline]
fn decode<const WORDS: usize>(magic: Magic, bytes: &[u8]) -> Option<([u64; WORDS], &[u8])> {
    let (words, rest) = bytes
        .strip_prefix(&magic)?
        .split_at_checked(WORDS * size_of::<u64>())?;
    let word = |index| u64::from_le_bytes(words.as_chunks().0[index]);
    Some((std::array::from_fn(word), rest))
}
