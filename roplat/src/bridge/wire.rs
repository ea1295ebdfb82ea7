//! What the two halves send each other. The first byte says whether it is a report or a frame.

use prost::Message;

use crate::comm::raw::Kind;

const REPORT: u8 = b'R';
const FRAME: u8 = b'F';

/// The whole state of one half. Zero and empty stand for none.
#[derive(Clone, PartialEq, Message)]
pub struct Report {
    /// This run of the half, its runtime directory, and the half that it works with.
    #[prost(fixed64, tag = "1")]
    pub id: u64,
    #[prost(fixed64, tag = "2")]
    pub host: u64,
    #[prost(fixed64, tag = "3")]
    pub partner: u64,
    /// Set in its last report.
    #[prost(bool, tag = "4")]
    pub closes: bool,
    /// Its monotonic clock.
    #[prost(fixed64, tag = "5")]
    pub nanos: u64,

    /// The kind of channel, if the real end is there: a sender's writer, or a receiver's reader.
    #[prost(uint32, tag = "6")]
    pub kind: u32,
    /// The text of that end's schema. It is left out once the halves agree on the origin.
    #[prost(string, tag = "7")]
    pub schema: String,
    /// Why such an end was last turned away.
    #[prost(string, tag = "8")]
    pub refusal: String,
    /// The writer whose messages the numbers count.
    #[prost(fixed64, tag = "9")]
    pub origin: u64,
    #[prost(fixed64, tag = "10")]
    pub round: u64,
    /// A sender's ring holds so many messages, and a receiver lets so many be under way.
    #[prost(uint32, tag = "11")]
    pub capacity: u32,

    /// The last message that has been sent, or received.
    #[prost(uint64, tag = "12")]
    pub position: u64,
    /// The last message that need never be sent again.
    #[prost(uint64, tag = "13")]
    pub released: u64,
}

impl Report {
    pub fn kind(&self) -> Option<Kind> {
        let mut kinds = [Kind::Ring, Kind::Latest].into_iter();
        kinds.find(|&kind| kind as u32 == self.kind)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = vec![REPORT];
        self.encode(&mut bytes).expect("a vector grows");
        bytes
    }

    pub fn parse(bytes: &[u8]) -> Option<Self> {
        Self::decode(bytes.strip_prefix(&[REPORT])?).ok()
    }
}

/// What comes before a part of a batch. A batch is consecutive messages, each after its length.
#[derive(Clone, Copy)]
pub struct Frame {
    pub round: u64,
    /// The number of the batch's first message.
    pub first: u64,
    /// The earliest that a latest value can have been published, on the receiver's clock.
    pub published: u64,
    /// Where this part lies in the batch, and the batch's size.
    pub offset: u64,
    pub size: u64,
}

impl Frame {
    /// A batch takes further messages until it has so many bytes.
    pub const BATCH: usize = 48 << 10;
    /// A larger one goes in parts, since a link that is slow to take one is closed.
    const PART: usize = 256 << 10;

    /// The bytes to send for a batch.
    pub fn parts(
        round: u64,
        first: u64,
        published: u64,
        batch: &[u8],
    ) -> impl Iterator<Item = Vec<u8>> {
        let offsets = (0..).step_by(Self::PART);
        (batch.chunks(Self::PART).zip(offsets)).map(move |(part, offset)| {
            let words = [round, first, published, offset, batch.len() as u64];
            [&[FRAME], words.map(u64::to_le_bytes).as_flattened(), part].concat()
        })
    }

    pub fn parse(bytes: &[u8]) -> Option<(Self, &[u8])> {
        let (words, part) = (bytes.strip_prefix(&[FRAME])?).split_at_checked(size_of::<Self>())?;
        let [round, first, published, offset, size] =
            std::array::from_fn(|index| u64::from_le_bytes(words.as_chunks().0[index]));
        let frame = Self {
            round,
            first,
            published,
            offset,
            size,
        };
        Some((frame, part))
    }
}

pub fn append(batch: &mut Vec<u8>, message: &[u8]) {
    batch.extend((message.len() as u32).to_le_bytes());
    batch.extend(message);
}

/// The messages of a batch, as far as they are whole.
pub fn messages(mut batch: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (len, rest) = batch.split_first_chunk()?;
        let message;
        (message, batch) = rest.split_at_checked(u32::from_le_bytes(*len) as usize)?;
        Some(message)
    })
}
