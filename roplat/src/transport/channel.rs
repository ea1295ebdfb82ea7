//! Kernel channels of bytes. One word follows each payload, which so starts on a cache line.

use std::ptr::NonNull;
use std::slice;
use std::time::Duration;

use crate::comm::Shareable;
use crate::comm::raw::{Kind, Lease, Reader, Role, Sample, Writer};
use crate::error::{Error, Result};
use crate::ipc::Rendezvous;

/// The most bytes in a message, a request or a reply.
pub const MAX_MESSAGE: usize = 255 << 20;

const WORD: usize = size_of::<u64>();
/// How many leases an outlet has out at most.
const LEASES: usize = 2;

/// Opens channels by their ids.
#[derive(Clone)]
pub struct Channels(pub Rendezvous);

impl Channels {
    pub fn outlet(&self, id: u64) -> Result<Outlet> {
        let writer = self
            .0
            .open_writer(&format!("{id:016x}"), Kind::Latest, &<[u8]>::schema())?;
        Ok(Outlet {
            writer: writer.untimed(),
            claimed: None,
        })
    }

    /// How many messages a channel has carried. It is not joined for that.
    pub fn sent(&self, id: u64) -> u64 {
        let info = self.0.info(&format!("{id:016x}"));
        info.ok().flatten().map_or(0, |info| info.sent)
    }

    /// An inlet starts at the newest message. `history` is how far it may fall behind, or the default.
    pub fn inlet(&self, id: u64, history: Option<usize>) -> Result<Inlet> {
        let rendezvous = history
            .into_iter()
            .fold(self.0.clone(), Rendezvous::history);
        rendezvous
            .open_reader(
                &format!("{id:016x}"),
                Role::Observer,
                Some(&<[u8]>::schema()),
            )
            .map(Inlet)
    }
}

/// The writing end.
pub struct Outlet {
    writer: Writer,
    claimed: Option<Sample>,
}

impl Outlet {
    /// Memory for the next payload, with old bytes in it.
    #[inline]
    pub fn claim(&mut self, len: usize) -> Result<&mut [u8]> {
        self.claimed = None;
        check_size(len)?;
        let elements = len + WORD;
        let data: NonNull<u8> = self.writer.claim(elements)?;
        self.claimed = Some(Sample { data, elements });
        Ok(self.claimed())
    }

    /// The memory of the last claim, or none after a commit.
    #[inline]
    pub fn claimed(&mut self) -> &mut [u8] {
        match self.claimed {
            Some(claim) => {
                // A loan may have put a value with padding there.
                roplat_schema::freeze(claim.data.as_ptr());
                // SAFETY: the claim stands until the next one or a commit, which both borrow `self`.
                unsafe { slice::from_raw_parts_mut(claim.data.as_ptr(), claim.elements - WORD) }
            }
            None => &mut [],
        }
    }

    #[inline]
    pub fn commit(&mut self, word: u64) -> Result<()> {
        let claim = self
            .claimed
            .take()
            .ok_or_else(|| Error::invalid("nothing has been claimed"))?;
        if self.writer.is_inherited() {
            return Err(Error::Forked);
        }
        // SAFETY: the claim stands, and ends with room for the word.
        unsafe {
            claim
                .data
                .add(claim.elements - WORD)
                .cast::<u64>()
                .write_unaligned(word);
            self.writer.commit()
        }
    }

    /// Memory for a later payload, unless it is small or all leases are out.
    pub fn lend(&mut self, len: usize) -> Result<Option<Lease>> {
        self.writer.keep_views(LEASES)?;
        self.claim(len)?;
        self.claimed = None;
        // SAFETY: the writer's last call was that claim.
        Ok(unsafe { self.writer.lend() })
    }

    /// # Safety
    ///
    /// The lease is from [`lend`](Self::lend), and nothing writes to its memory any more.
    pub unsafe fn commit_lease(&mut self, lease: Lease, word: u64) -> Result<()> {
        self.claimed = None;
        let Sample { data, elements } = lease.sample();
        // SAFETY: such a lease ends with room for the word.
        unsafe {
            (data.add(elements - WORD).cast::<u64>()).write_unaligned(word);
            self.writer.commit_lease(lease)
        }
    }

    pub fn send(&mut self, payload: &[u8], word: u64) -> Result<()> {
        self.claim(payload.len())?.copy_from_slice(payload);
        self.commit(word)
    }

    #[inline]
    pub fn writer(&self) -> &Writer {
        &self.writer
    }

    pub fn wait_for_followers(
        &mut self,
        timeout: Duration,
        done: impl FnMut(&Writer) -> bool,
    ) -> bool {
        self.writer.wait_for_followers(timeout, done)
    }
}

#[inline]
pub fn check_size(bytes: usize) -> Result<()> {
    match bytes {
        ..=MAX_MESSAGE => Ok(()),
        _ => Err(Error::TooLarge {
            bytes,
            limit: MAX_MESSAGE,
        }),
    }
}

/// A reading end.
pub struct Inlet(pub Reader);

/// A message, where it lies.
pub struct Parcel<'a> {
    pub payload: &'a [u8],
    pub word: u64,
    /// Messages are numbered from 1.
    pub number: u64,
}

impl Inlet {
    /// The next message. It is given again until the reader finishes with it.
    #[inline]
    pub fn peek(&mut self) -> Option<Parcel<'_>> {
        let sample = self.0.read()?;
        // SAFETY: the payload is valid and unchanged until the reader is borrowed mutably again.
        let bytes = unsafe { slice::from_raw_parts(sample.data.as_ptr(), sample.elements) };
        let (payload, word) = bytes.split_last_chunk().unwrap_or((&[], &[0; WORD]));
        Some(Parcel {
            payload,
            word: u64::from_ne_bytes(*word),
            number: self.0.position(),
        })
    }
}
