//! The control area of a channel, as it lies in memory: a header, the seats, then the runs.
//!
//! It holds offsets and no pointers. All zeros is an empty channel. Fields are grouped into cache
//! lines by who writes them, and lines that change with every message have their neighbour to
//! themselves, because processors fetch lines in pairs.

use std::fmt;
use std::ops::Deref;
use std::sync::atomic::Ordering::*;

use crate::sys::atomic::{AtomicU32, AtomicU64};
use crate::sys::robust::Life;

/// The two kinds of channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A ring buffer: every message, in order, to one consumer.
    Ring = 1,
    /// A triple buffer: the latest value, to any number of subscribers.
    Latest = 2,
}

/// What an end does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Writes a ring.
    Producer = 1,
    /// Reads a ring, and holds its producer back.
    Consumer = 2,
    /// Writes a latest-value channel.
    Publisher = 3,
    /// Reads the latest value.
    Subscriber = 4,
    /// Watches either kind, and takes nothing away.
    Observer = 5,
}

impl Kind {
    /// The role of the end that writes.
    pub fn writer(self) -> Role {
        match self {
            Self::Ring => Role::Producer,
            Self::Latest => Role::Publisher,
        }
    }

    /// The role of an end that reads.
    pub fn reader(self) -> Role {
        match self {
            Self::Ring => Role::Consumer,
            Self::Latest => Role::Subscriber,
        }
    }
}

impl Role {
    /// The kind of channel that this role needs. An observer takes either.
    pub fn kind(self) -> Option<Kind> {
        match self {
            Self::Producer | Self::Consumer => Some(Kind::Ring),
            Self::Publisher | Self::Subscriber => Some(Kind::Latest),
            Self::Observer => None,
        }
    }

    /// Whether this is a producer or a publisher.
    pub fn writes(self) -> bool {
        matches!(self, Self::Producer | Self::Publisher)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Ring => "ring",
            Self::Latest => "latest-value",
        })
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// A value with a pair of cache lines to itself.
#[repr(C, align(128))]
pub struct Apart<T>(T);

impl<T> Deref for Apart<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

#[repr(C)]
pub struct Header {
    /// Says what the file is. Only the owner of the file uses it.
    pub identity: [AtomicU64; 12],
    pub relay: Relay,
    /// Read with every message and rarely written.
    pub signals: Apart<Signals>,
    /// The number of the newest message, stored just before its stamp. Numbers start at 1.
    pub head: Apart<AtomicU64>,
    /// The number of the last message that a consumer has finished with.
    pub cursor: Apart<AtomicU64>,
    /// The blocks of messages up to this number may be reused, unless they are pinned.
    pub horizon: Apart<AtomicU64>,
    /// Messages up to this number are not for a reader that joins now.
    pub floor: AtomicU64,
    /// The id of the newest run.
    pub newest_run: AtomicU64,
    pub kind: AtomicU32,
    /// How many messages the ring holds, for tools.
    pub capacity: AtomicU32,
    /// No seat or run beyond these counts has ever been used.
    pub seats_used: AtomicU32,
    pub runs_used: AtomicU32,
    /// Set when the channel's file has lost its name.
    pub removed: AtomicU32,
    /// The role of the last end that was turned away for its schema, and why.
    pub refused_role: AtomicU32,
    pub refusal: Text<40>,
}

impl Header {
    /// Whether no counter is beyond what a century of messages reaches.
    pub fn is_plausible(&self) -> bool {
        [
            &*self.head,
            &self.cursor,
            &self.horizon,
            &self.floor,
            &self.newest_run,
        ]
        .iter()
        .all(|counter| counter.load(Relaxed) < 1 << 62)
    }
}

/// What bridges leave in a channel for their successors.
#[repr(C)]
#[cfg_attr(not(feature = "link"), allow(dead_code))]
pub struct Relay {
    /// Tells this channel from all others, or is zero until a bridge has looked at it.
    pub nonce: AtomicU64,
    /// The writer that relays another channel's messages into this one, or zero.
    pub writer: AtomicU64,
    /// Where they come from, and how far this channel's numbers are ahead of theirs.
    pub origin: AtomicU64,
    pub lead: AtomicU64,
}

#[cfg(feature = "link")]
impl Relay {
    /// An id for the messages of one of this channel's writers. `fresh` is a random number.
    pub fn origin_of(&self, writer: u32, fresh: u64) -> u64 {
        let nonce = self.nonce.compare_exchange(0, fresh, Relaxed, Relaxed);
        nonce.err().unwrap_or(fresh).wrapping_add(writer.into())
    }
}

#[repr(C)]
pub struct Signals {
    /// Grows whenever the writer should look at the seats again.
    pub changes: AtomicU32,
    /// Readers that wait for a message.
    pub data_alarm: AtomicU32,
    /// A producer that waits for room.
    pub room_alarm: AtomicU32,
    /// The newest writer and the newest consumer, each as a [`Post`].
    pub writer: AtomicU64,
    pub consumer: AtomicU64,
}

/// The newest holder of a role that only one end may have.
#[derive(Clone, Copy)]
pub struct Post {
    /// How many ends have held the role.
    pub holders: u32,
    pub seat: u32,
}

impl Post {
    pub fn load(word: &AtomicU64) -> Self {
        let word = word.load(Acquire);
        Self {
            holders: (word >> 32) as u32,
            seat: word as u32,
        }
    }

    pub fn pass(word: &AtomicU64, seat: u32) {
        let holders = Self::load(word).holders.wrapping_add(1);
        word.store(u64::from(holders) << 32 | u64::from(seat), Release);
    }
}

/// The place of one end.
#[repr(C)]
pub struct Seat {
    /// Alive while the seat is taken. A closed end keeps its seat until its last lease has gone.
    pub life: Life,
    /// A [`Role`] while the end is open, or zero.
    pub role: AtomicU32,
    /// How the end sleeps, or zero while it is awake.
    pub bell: AtomicU32,
    /// How many of `pins` it uses.
    pub pin_count: AtomicU32,
    /// How many past messages an observer wants kept, or zero for the default.
    pub history: AtomicU32,
    /// The id of the run that a reader is on.
    pub run: AtomicU64,
    /// The name that an observer has given itself for the writer, or zero.
    pub tag: AtomicU64,
    /// The first message that such an observer has not finished with, or zero if it does not say.
    pub wanted: AtomicU64,
    /// For messages and tools. A process id is no identity across containers.
    pub process_id: AtomicU32,
    pub process_name: Text<2>,
    /// The offsets of blocks that must not be reused, or zero.
    pub pins: Apart<[AtomicU64; PINS]>,
}

pub const PINS: usize = 16;

impl Seat {
    /// The role of the open, living end in this seat.
    pub fn role(&self) -> Option<Role> {
        self.life
            .is_alive()
            .then(|| decode_role(self.role.load(Acquire)))?
    }

    /// The pins that count: those of a dead end do not.
    pub fn pins(&self) -> &[AtomicU64] {
        match self.life.is_alive() {
            true => &self.pins[..PINS.min(self.pin_count.load(Relaxed) as usize)],
            false => &[],
        }
    }

    /// What those pins hold. A seat may gain pins meanwhile, so its count is read anew for each:
    /// whoever sees a working pin let go also sees the lease that took over from it.
    pub fn pinned(&self) -> impl Iterator<Item = u64> {
        // Acquire: a reader that has let go of a block has finished reading it.
        (0..).map_while(|pin| Some(self.pins().get(pin)?.load(Acquire)))
    }
}

pub fn decode_role(code: u32) -> Option<Role> {
    use Role::*;
    [Producer, Consumer, Publisher, Subscriber, Observer]
        .into_iter()
        .find(|&role| role as u32 == code)
}

/// Describes a run: slots and blocks of one size, for consecutive messages of one writer.
#[repr(C, align(64))]
pub struct RunEntry {
    /// Zero for a free entry. With [`RETIRED`] set, no reader may enter.
    pub id: AtomicU64,
    /// Where its memory lies.
    pub offset: AtomicU64,
    pub span: AtomicU64,
    /// The number of its first message.
    pub first: AtomicU64,
    /// The number after its last message, or zero while it is being written.
    pub end: AtomicU64,
    /// How many blocks are backed by memory; in the high half, how often that has changed.
    pub blocks: AtomicU64,
    /// Zero if values lie in the slots.
    pub block_size: AtomicU32,
    pub slots: AtomicU32,
    /// Which of the channel's writers made it.
    pub writer: AtomicU32,
}

pub const RETIRED: u64 = 1 << 63;

/// The start of a run's memory: when the newest value was published.
#[repr(C, align(128))]
pub struct Clock {
    pub message: AtomicU64,
    pub nanos: AtomicU64,
}

/// The start of a slot. A small value, or a [`BlockRef`], follows in the same cache line.
#[repr(C)]
pub struct Slot {
    /// The number of the last message that was completed here.
    pub stamp: AtomicU64,
    /// When the message before this one was published.
    pub before: AtomicU64,
}

#[repr(C)]
pub struct BlockRef {
    pub index: AtomicU64,
    pub elements: AtomicU64,
}

/// Text of up to `8 * WORDS` bytes.
#[repr(C)]
pub struct Text<const WORDS: usize>([AtomicU64; WORDS]);

impl<const WORDS: usize> Text<WORDS> {
    pub fn store(&self, text: &[u8]) {
        let mut bytes = text.iter().copied();
        for word in &self.0 {
            word.store(
                u64::from_ne_bytes([(); 8].map(|()| bytes.next().unwrap_or(0))),
                Relaxed,
            );
        }
    }

    /// Another process wrote the text, so anything that could steer a terminal is replaced.
    pub fn load(&self) -> String {
        let bytes = self
            .0
            .iter()
            .flat_map(|word| word.load(Relaxed).to_ne_bytes());
        let bytes: Vec<u8> = bytes.take_while(|&byte| byte != 0).collect();
        String::from_utf8_lossy(&bytes).replace(char::is_control, "?")
    }
}

/// The size of a control area.
pub const fn control_size(seats: usize, runs: usize) -> usize {
    size_of::<Header>() + seats * size_of::<Seat>() + runs * size_of::<RunEntry>()
}

// Other builds of the kernel share this memory, so a change here needs a new format version.
const _: () = assert!(size_of::<Header>() == 1024 && size_of::<Seat>() == 256);
const _: () = assert!(size_of::<RunEntry>() == 64 && size_of::<Slot>() == 16);
