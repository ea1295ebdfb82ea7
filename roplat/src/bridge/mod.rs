//! An IPC channel that continues on another machine. The manual is `docs/bridge.md`.
//!
//! A bridge has two halves. The sender stands in for the far reader beside the real writer, and the
//! receiver stands in for the far writer beside the real reader. Each has its end open only while
//! the real one is there, so the kernel itself tells the nodes of peers that come and go.
//!
//! 1. Each half sends a report of its whole state, when that changes and at every beat. A report
//!    that is lost, or heard twice, does no harm.
//! 2. Messages travel under their numbers in the sender's channel. A ring's message keeps its place
//!    there until the real consumer has taken it, so the far ring is only a cache and never fills.
//! 3. The receiver names a round, and says what it has. The sender goes on from there, and stamps
//!    its frames with that round. At a gap the receiver names a new one.
//! 4. The receiver marks in its channel how the two numberings relate. So all that a successor of
//!    either half needs lies in the two channels.

mod event;
mod line;
mod receiver;
mod sender;
mod wire;

use std::sync::Arc;
use std::time::Duration;

pub use self::event::Event;
use self::line::{Line, Shared};
use crate::error::{Context as _, Error, Result};
use crate::ipc::{Lookout, Rendezvous};
use crate::link::{Close, Context};
use crate::sys::thread::spawn_background;
use crate::transport::Deadline;

/// How long a half that closes goes on for the sake of messages that have been accepted.
const LINGER: Duration = Duration::from_millis(1500);

/// Which half of a bridge this machine has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// The channel's writer is on this machine.
    Send,
    /// The channel's readers are on this machine.
    Receive,
}

/// The settings of one half.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Once the other half has been silent for so long, the nodes here are told that their peer has
    /// gone. It is a second at least. By default they wait for the link to come back.
    pub give_up_after: Option<Duration>,
}

/// One half of the bridge of one channel. It runs until it is dropped or its context closes.
#[must_use = "the bridge ends when this is dropped"]
pub struct Bridge {
    shared: Arc<Shared>,
    context: Context,
}

impl Bridge {
    /// Carries what is written to the channel `name` here to the machine that receives it.
    pub fn send(context: &Context, name: &str) -> Result<Self> {
        Self::open(context, name, Direction::Send, &Options::default())
    }

    /// Writes to the channel `name` here what another machine sends.
    pub fn receive(context: &Context, name: &str) -> Result<Self> {
        Self::open(context, name, Direction::Receive, &Options::default())
    }

    /// Opens either half, in the runtime directory of `context`. It never waits for the other one.
    pub fn open(
        context: &Context,
        name: &str,
        direction: Direction,
        options: &Options,
    ) -> Result<Self> {
        if options.give_up_after.is_some_and(|at| at < line::SILENCE) {
            return Err(Error::invalid(
                "a bridge gives up after a second at the soonest",
            ));
        }
        let core = &context.0;
        // Link's own channels lie one directory down.
        let mut directory = core.channels.0.directory()?;
        directory.pop();
        let channel = Lookout::new(Rendezvous::in_dir(directory), name)?;
        let shared = Shared::new(&channel.name);
        core.close_with(&shared)?;
        let line = |deliver| Line::open(context, &shared, direction, options, deliver);
        let work: Box<dyn FnOnce() + Send> = match direction {
            Direction::Send => {
                let sender = sender::Sender::new(channel, line(None)?);
                Box::new(|| sender.run())
            }
            Direction::Receive => {
                let landing = receiver::Landing::new(&shared);
                let line = line(Some(Arc::clone(&landing)))?;
                Box::new(|| receiver::Receiver::new(channel, line, landing).run())
            }
        };
        spawn_background("roplat-bridge", work).context(|| "start a bridge's thread".into())?;
        Ok(Self {
            shared,
            context: context.clone(),
        })
    }

    /// The channel's name.
    pub fn name(&self) -> &str {
        &self.shared.name
    }

    /// The oldest event that has not been asked for, or `None` if none comes in time or the half has
    /// ended. Each is also logged.
    pub fn next_event(&self, timeout: impl Into<Option<Duration>>) -> Option<Event> {
        if self.context.0.is_inherited() {
            return None;
        }
        self.shared.next_event(Deadline::after(timeout))
    }

    /// Begins to close, and does not wait as dropping does.
    pub fn close(&self) {
        if !self.context.0.is_inherited() {
            self.shared.close();
        }
    }

    /// Closes as dropping does, and gives the events that have not been asked for.
    pub fn finish(self) -> Vec<Event> {
        self.await_end();
        std::iter::from_fn(|| self.next_event(Duration::ZERO)).collect()
    }

    fn await_end(&self) {
        if !self.context.0.is_inherited() {
            self.shared.close();
            self.shared.await_end();
        }
    }
}

impl Drop for Bridge {
    fn drop(&mut self) {
        self.await_end();
    }
}

crate::link::opaque_debug!(Bridge);
