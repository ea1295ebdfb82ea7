//! The memory of payloads: in a channel, or private.

use std::ptr::{self, NonNull};
use std::slice;

use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use roplat::Result;
use roplat::comm::raw::{Lease, Reader, Sample, Writer};
use roplat::schema::{Layout, Schema};

use crate::codec::Codec;

fn reserve<T>(len: usize) -> PyResult<Vec<T>> {
    let mut vector = Vec::new();
    match vector.try_reserve_exact(len) {
        Ok(()) => Ok(vector),
        Err(cause) => Err(PyMemoryError::new_err(cause.to_string())),
    }
}

pub(crate) fn zeros(len: usize) -> PyResult<Vec<u8>> {
    let mut bytes = reserve(len)?;
    bytes.resize(len, 0);
    Ok(bytes)
}

/// Gives each enum in the zeros at the start of `bytes` its first variant.
pub(crate) fn blank(layout: &Layout, bytes: &mut [u8]) {
    if let Some(checker) = Schema::fixed(layout.clone()).checker() {
        // SAFETY: the slice has the size of the layout.
        unsafe { checker.reset(bytes[..layout.size()].as_mut_ptr(), 0) };
    }
}

/// A message on its way out.
#[derive(Clone, Copy)]
pub(crate) struct Payload<'a> {
    head: &'a [u8],
    data: &'a [u8],
    data_offset: usize,
    pub elements: usize,
}

impl<'a> Payload<'a> {
    #[inline(always)]
    pub fn fixed(message: &'a [u8]) -> Self {
        Self {
            head: message,
            data: &[],
            data_offset: 0,
            elements: 0,
        }
    }

    pub fn variable(codec: &Codec, head: &'a [u8], data: &'a [u8]) -> Self {
        Self {
            head,
            data,
            data_offset: codec.data_offset(),
            elements: data.len() / codec.item.size(),
        }
    }

    /// Sends a copy, or says why that cannot be done now. The payload is one of the writer's codec.
    #[inline(always)]
    pub fn send(self, writer: &mut Writer) -> Result<()> {
        let target = writer.claim(self.elements)?.as_ptr();
        // SAFETY: the claim has room for the head and this many elements, and ends with the commit.
        unsafe {
            ptr::copy_nonoverlapping(self.head.as_ptr(), target, self.head.len());
            if !self.data.is_empty() {
                let target = target.add(self.data_offset);
                ptr::copy_nonoverlapping(self.data.as_ptr(), target, self.data.len());
            }
            writer.commit()
        }
    }
}

/// A message on its way in. It keeps the reader from moving on.
pub(crate) struct Received<'a> {
    pub reader: &'a mut Reader,
    sample: Sample,
}

impl<'a> Received<'a> {
    /// The next message, or a subscriber's latest value.
    #[inline(always)]
    pub fn any(reader: &'a mut Reader) -> Result<Option<Self>> {
        match reader.read() {
            Some(sample) => Ok(Some(Self { reader, sample })),
            None if reader.is_inherited() => Err(roplat::Error::Forked),
            None => Ok(None),
        }
    }

    /// The next message, or a value that a subscriber has not had. It fails as a wait would.
    #[inline(always)]
    pub fn new(reader: &'a mut Reader) -> Result<Option<Self>> {
        Ok(reader
            .read_if_ready()?
            .map(|sample| Self { reader, sample }))
    }

    /// The payload. `codec` is that of the reader.
    #[inline(always)]
    pub fn bytes(&self, codec: &Codec) -> &[u8] {
        let size = codec.size(self.sample.elements);
        // SAFETY: the payload is valid until the reader's next call, which needs `&mut self`.
        unsafe { slice::from_raw_parts(self.sample.data.as_ptr(), size) }
    }

    /// Takes up to `most` fixed-size messages, and says how many.
    pub fn batch(reader: &mut Reader, codec: &Codec, most: usize) -> PyResult<(Memory, usize)> {
        let (size, mut taken) = (codec.item.size(), 0);
        let mut memory = Memory::with_capacity(most.saturating_mul(size))?;
        while taken < most
            && let Ok(Some(received)) = Received::any(reader)
        {
            memory.len += size;
            memory.write(taken * size, received.bytes(codec));
            reader.finish();
            taken += 1;
        }
        Ok((memory, taken))
    }

    /// Pins the payload where it lies, or else copies it.
    pub fn keep(&mut self, codec: &Codec) -> PyResult<Memory> {
        match self.reader.lease() {
            Some(lease) => Ok(Memory::leased(codec, lease)),
            None => Memory::copy_of(self.bytes(codec)),
        }
    }
}

/// Bytes that stay where they are for as long as this lives.
pub(crate) struct Memory {
    start: NonNull<u8>,
    len: usize,
    owner: Owner,
}

enum Owner {
    Channel(Lease),
    /// The bytes lie in its spare capacity, aligned for every number.
    Private(#[expect(dead_code, reason = "it is only dropped")] Vec<u64>),
}

// SAFETY: both owners may move between threads, and the bytes are reached only under the GIL.
unsafe impl Send for Memory {}
// SAFETY: as above.
unsafe impl Sync for Memory {}

impl Memory {
    fn leased(codec: &Codec, lease: Lease) -> Self {
        Self {
            start: lease.sample().data,
            len: codec.size(lease.sample().elements),
            owner: Owner::Channel(lease),
        }
    }

    /// Room for `capacity` bytes, of which none is in use.
    fn with_capacity(capacity: usize) -> PyResult<Self> {
        let mut words = reserve::<u64>(capacity.div_ceil(size_of::<u64>()))?;
        Ok(Self {
            start: NonNull::new(words.as_mut_ptr().cast()).expect("a vector is never null"),
            len: 0,
            owner: Owner::Private(words),
        })
    }

    pub fn copy_of(bytes: &[u8]) -> PyResult<Self> {
        let mut memory = Self::with_capacity(bytes.len())?;
        memory.len = bytes.len();
        memory.write(0, bytes);
        Ok(memory)
    }

    /// Memory for the writer's next message, whose header is blank and whose other bytes are valid.
    ///
    /// It is a block of the channel if the writer can spare one. `codec` is that of the writer.
    pub fn lend(writer: &mut Writer, codec: &Codec, elements: usize) -> PyResult<Self> {
        writer.claim(elements).map_err(crate::to_python_error)?;
        // SAFETY: the claim above stands.
        let lease = unsafe {
            writer.make_valid();
            writer.lend()
        };
        let (mut memory, blank) = match lease {
            Some(lease) => (Self::leased(codec, lease), codec.header.as_ref().map(|_| 0)),
            None => (Self::with_capacity(codec.size(elements))?, Some(elements)),
        };
        memory.len = codec.size(elements);
        if let Some(elements) = blank {
            // SAFETY: the memory is ours alone, and has room for at least this many elements.
            unsafe {
                match &codec.checker {
                    Some(checker) => checker.reset(memory.start(), elements),
                    None => memory.start.write_bytes(0, codec.size(elements)),
                }
            }
        }
        Ok(memory)
    }

    /// Sends what [`lend`](Self::lend) gave, with no copy if it lies in the channel.
    pub fn send(self, writer: &mut Writer, codec: &Codec) -> Result<()> {
        match self.owner {
            // SAFETY: every view shares the ownership of its memory, so none is left.
            Owner::Channel(lease) => unsafe { writer.commit_lease(lease) },
            Owner::Private(_) => self.payload(codec).send(writer),
        }
    }

    /// The first `len` bytes of a publisher's lease, or zeros if it had none to spare.
    #[cfg(feature = "link")]
    pub fn of_topic(lease: Option<Lease>, len: usize) -> PyResult<Self> {
        let Some(lease) = lease else {
            return Self::copy_of(&zeros(len)?);
        };
        Ok(Self {
            start: lease.sample().data,
            len,
            owner: Owner::Channel(lease),
        })
    }

    /// Publishes what [`of_topic`](Self::of_topic) gave, with no copy if it lies in the channel.
    #[cfg(feature = "link")]
    pub fn publish(self, to: &roplat::link::raw::Publisher) -> Result<roplat::link::Delivery> {
        match self.owner {
            // SAFETY: every view shares the ownership of its memory, so none is left.
            Owner::Channel(lease) => unsafe { to.commit_lease(lease) },
            Owner::Private(_) => to.publish(self.bytes()),
        }
    }

    pub fn payload(&self, codec: &Codec) -> Payload<'_> {
        if codec.schema.element().is_none() {
            return Payload::fixed(self.bytes());
        }
        let (head, data) = self.bytes().split_at(codec.data_offset());
        Payload::variable(codec, head, data)
    }

    pub fn start(&self) -> *mut u8 {
        self.start.as_ptr()
    }

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the owner keeps these bytes.
        unsafe { slice::from_raw_parts(self.start(), self.len) }
    }

    /// Overwrites some bytes. The memory is not a reader's lease.
    pub fn write(&self, offset: usize, bytes: &[u8]) {
        assert!(offset + bytes.len() <= self.len);
        // SAFETY: the range lies in the memory. The source may be a view of it, so they may overlap.
        unsafe { ptr::copy(bytes.as_ptr(), self.start().add(offset), bytes.len()) };
    }

    /// Whether this is a block of the parent process, which may reuse it.
    pub fn is_inherited(&self) -> bool {
        matches!(&self.owner, Owner::Channel(lease) if lease.is_inherited())
    }
}
