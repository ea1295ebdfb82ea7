//! Messages that go to the network together, in one allocation.

use zenoh::bytes::ZBytes;
use zenoh_buffers::{ZBuf, ZSlice};

/// Payloads with their attachments. Each is still a message of its own on the network.
#[derive(Default)]
pub struct Bundle {
    bytes: Vec<u8>,
    /// Where each message's payload ends, and where its attachment does.
    ends: Vec<[usize; 2]>,
}

impl Bundle {
    /// A fuller bundle would save no more time, and its messages would only grow old.
    const ENOUGH: usize = 32 << 10;

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_full(&self) -> bool {
        self.bytes.len() >= Self::ENOUGH
    }

    /// Adds a message, whose attachment comes in parts, and gives its copy of the payload.
    #[inline]
    pub fn push<const N: usize>(&mut self, payload: &[u8], attachment: [&[u8]; N]) -> &mut [u8] {
        let start = self.bytes.len();
        self.bytes
            .reserve(payload.len() + attachment.map(<[u8]>::len).iter().sum::<usize>());
        self.bytes.extend_from_slice(payload);
        attachment
            .iter()
            .for_each(|part| self.bytes.extend_from_slice(part));
        self.ends.push([start + payload.len(), self.bytes.len()]);
        &mut self.bytes[start..][..payload.len()]
    }

    /// A copy of the newest payload and its attachment.
    pub fn last(&self) -> Option<(Vec<u8>, Vec<u8>)> {
        let (&[middle, _], earlier) = self.ends.split_last()?;
        let start = earlier.last().map_or(0, |&[_, end]| end);
        Some((
            self.bytes[start..middle].into(),
            self.bytes[middle..].into(),
        ))
    }

    pub(super) fn drain(&mut self) -> impl Iterator<Item = [ZBytes; 2]> {
        let next = Vec::with_capacity(self.bytes.capacity().min(2 * Self::ENOUGH));
        let (all, mut start) = (ZSlice::from(std::mem::replace(&mut self.bytes, next)), 0);
        self.ends.drain(..).map(move |ends| {
            ends.map(|end| {
                let part = all.subslice(std::mem::replace(&mut start, end)..end);
                ZBuf::from(part.expect("within the bytes")).into()
            })
        })
    }
}
