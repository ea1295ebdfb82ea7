//! A descriptor that one side makes readable and the other polls.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};

use rustix::event::{EventfdFlags, eventfd};

/// An eventfd, or a FIFO that is open for reading and writing. It never blocks.
pub struct Pipe(pub File);

impl Pipe {
    /// A pipe for use within this process.
    pub fn private() -> io::Result<Self> {
        Ok(Self(
            eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)?.into(),
        ))
    }

    /// Makes the pipe readable. If the write fails because the pipe is full, it already is.
    pub fn signal(&self) {
        let _ = (&self.0).write(&1u64.to_ne_bytes());
    }

    pub fn drain(&self) {
        let mut signals = [0; 256];
        while (&self.0)
            .read(&mut signals)
            .is_ok_and(|len| len == signals.len())
        {}
    }
}

impl AsFd for Pipe {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
