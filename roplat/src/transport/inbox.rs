//! One wait for any number of channels, and for news from other threads.

use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::*;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rustix::event::epoll::{self, CreateFlags, EventData, EventFlags};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use super::{Deadline, Inlet, lock, nanos};
use crate::comm::End;
use crate::comm::raw::arm;
use crate::comm::raw::vigil::Vigil;
use crate::error::{Context, Result};
use crate::sys::clock;
use crate::sys::fork::Process;
use crate::sys::pipe::Pipe;

const DOOR: u64 = 0;

/// How other threads reach an [`Inbox`].
pub struct Door<S> {
    arrivals: Mutex<Vec<(Inlet, S)>>,
    has_arrivals: AtomicBool,
    knocked: AtomicBool,
    asleep: AtomicBool,
    pipe: Pipe,
}

impl<S> Door<S> {
    /// Hands over a channel, with what the inbox's owner keeps for it.
    ///
    /// Whatever is sent after `announce` has run is found by the inbox's next look.
    pub fn admit(&self, mut inlet: Inlet, state: S, announce: impl FnOnce(&mut Inlet, &S)) {
        let mut arrivals = lock(&self.arrivals);
        self.has_arrivals.store(true, Release);
        announce(&mut inlet, &state);
        arrivals.push((inlet, state));
        drop(arrivals);
        self.knock();
    }

    /// Ends the current wait, or else the next one.
    pub fn knock(&self) {
        // Pairs with `Inbox::arm`: the knock is seen there, or the sleep here.
        self.knocked.store(true, SeqCst);
        if self.asleep.swap(false, SeqCst) {
            self.pipe.signal();
        }
    }
}

pub struct Source<S> {
    pub inlet: Inlet,
    pub state: S,
    /// Names it to epoll, which knows its descriptor if `is_polled`.
    key: u64,
    is_polled: bool,
    /// Whether its descriptor is sure to turn readable at the next message.
    is_armed: bool,
}

/// Channels that are read in turns. One goes by itself once its writer has gone and it is drained.
pub struct Inbox<S> {
    sources: Vec<Source<S>>,
    door: Arc<Door<S>>,
    epoll: OwnedFd,
    turn: usize,
    last_key: u64,
    vigil: Vigil,
    /// When to look once more at the sources that were armed last.
    grace_ends: Option<u64>,
    process: Process,
}

impl<S> Inbox<S> {
    pub fn new() -> Result<Self> {
        let open = || -> io::Result<_> {
            let (epoll, pipe) = (epoll::create(CreateFlags::CLOEXEC)?, Pipe::private()?);
            epoll::add(&epoll, &pipe, EventData::new_u64(DOOR), EventFlags::IN)?;
            Ok((epoll, pipe))
        };
        let (epoll, pipe) = open().context(|| "open the descriptors of an endpoint".into())?;
        let door = Door {
            arrivals: Mutex::default(),
            has_arrivals: false.into(),
            knocked: false.into(),
            asleep: false.into(),
            pipe,
        };
        Ok(Self {
            sources: Vec::new(),
            door: Arc::new(door),
            epoll,
            turn: 0,
            last_key: DOOR,
            vigil: Vigil::default(),
            grace_ends: None,
            process: Process::current(),
        })
    }

    pub fn door(&self) -> &Arc<Door<S>> {
        &self.door
    }

    pub fn sources(&mut self) -> &mut [Source<S>] {
        if self.door.has_arrivals.load(Acquire) {
            self.let_in();
        }
        &mut self.sources
    }

    /// The next channel that has a message.
    #[inline]
    pub fn next(&mut self) -> Option<&mut Source<S>> {
        let count = self.sources().len();
        for _ in 0..count {
            self.turn = if self.turn + 1 < count {
                self.turn + 1
            } else {
                0
            };
            if self.sources[self.turn].inlet.0.has_new() {
                return Some(&mut self.sources[self.turn]);
            }
        }
        self.drop_finished();
        None
    }

    #[cold]
    fn let_in(&mut self) {
        self.drop_finished();
        self.door.has_arrivals.swap(false, Acquire);
        for (inlet, state) in lock(&self.door.arrivals).drain(..) {
            self.last_key += 1;
            self.sources.push(Source {
                inlet,
                state,
                key: self.last_key,
                is_polled: false,
                is_armed: false,
            });
        }
    }

    pub fn drop_finished(&mut self) {
        self.sources.retain_mut(|source| {
            let reader = &mut source.inlet.0;
            // In this order, since the writer may send one more and go.
            let is_kept = reader.writer_alive() || reader.has_new();
            if !is_kept
                && source.is_polled
                && let Ok(descriptor) = reader.pipe()
            {
                // Closing would not do while a forked child has a copy.
                let _ = epoll::delete(&self.epoll, descriptor);
            }
            is_kept
        });
    }

    /// Waits until a channel may have a message or somebody has knocked. It may return early.
    ///
    /// `is_far` says whether the last message came from another host.
    pub fn wait(&mut self, deadline: Deadline, is_far: bool) -> Result<()> {
        let mut vigil = self.vigil;
        vigil.brisk_nanos = if is_far {
            Vigil::FAR_NANOS
        } else {
            Vigil::NEAR_NANOS
        };
        let outcome = vigil.wait(nanos(deadline.left()), |until| match until {
            None => self.has_news().then_some(Ok(())),
            Some(until) => self.sleep(until).transpose(),
        });
        self.vigil = vigil;
        outcome.unwrap_or(Ok(()))
    }

    /// Gives `None` if nothing has happened by then.
    fn sleep(&mut self, until: u64) -> Result<Option<()>> {
        while self.arm_all(false)? {
            let now = clock::now();
            if now >= until {
                self.door.asleep.store(false, Relaxed);
                return Ok(None);
            }
            let wake = self.grace_ends.unwrap_or(until).min(until);
            self.collect(Duration::from_nanos(wake.saturating_sub(now)))?;
            self.grace_ends.take_if(|ends| clock::now() >= *ends);
            if self.has_news() {
                break;
            }
        }
        self.door.asleep.store(false, Relaxed);
        Ok(Some(()))
    }

    /// Prepares one sleep on a descriptor, or gives `None` if there may be something to read.
    pub fn arm(&mut self) -> Result<Option<BorrowedFd<'_>>> {
        self.collect(Duration::ZERO)?;
        Ok(self.arm_all(true)?.then(|| self.epoll.as_fd()))
    }

    #[inline]
    fn has_news(&mut self) -> bool {
        self.door.knocked.load(Relaxed) && self.door.knocked.swap(false, SeqCst)
            || self
                .sources
                .iter_mut()
                .any(|source| source.inlet.0.has_new())
    }

    /// Whether it is safe to sleep: for ever if `is_endless`, and else until the grace ends.
    fn arm_all(&mut self, is_endless: bool) -> Result<bool> {
        if !self.process.is_current() {
            return Err(crate::Error::Forked);
        }
        if is_endless && self.grace_ends.take().is_some() {
            self.sources
                .iter_mut()
                .for_each(|source| source.is_armed = false);
        }
        for source in self.sources.iter_mut().filter(|source| !source.is_armed) {
            let Some(descriptor) = (match is_endless {
                true => source.inlet.0.arm()?,
                false => arm(&mut source.inlet.0, true, &mut self.grace_ends)?,
            }) else {
                return Ok(false);
            };
            if !source.is_polled {
                epoll::add(
                    &self.epoll,
                    descriptor,
                    EventData::new_u64(source.key),
                    EventFlags::IN,
                )
                .context(|| "wait for a publisher".into())?;
            }
            (source.is_polled, source.is_armed) = (true, true);
        }
        self.door.asleep.store(true, SeqCst);
        Ok(!self.door.knocked.swap(false, SeqCst))
    }

    /// Sleeps, and notes which descriptors have fired.
    fn collect(&mut self, timeout: Duration) -> Result<()> {
        let mut events = [MaybeUninit::uninit(); 64];
        let is_short = (Duration::from_nanos(1)..Duration::from_millis(200)).contains(&timeout);
        let mut timeout = Timespec::try_from(timeout).ok();
        if is_short {
            // epoll would round the time up to whole milliseconds. An error shows again below.
            let _ = poll(
                &mut [PollFd::new(&self.epoll, PollFlags::IN)],
                timeout.as_ref(),
            );
            timeout = Some(Timespec::default());
        }
        let events = match epoll::wait(&self.epoll, &mut events, timeout.as_ref()) {
            Err(Errno::INTR) => return Ok(()),
            other => other.context(|| "wait for messages".into())?.0,
        };
        for event in events {
            match { event.data }.u64() {
                DOOR => self.door.pipe.drain(),
                key => {
                    // Keys only grow, so the sources are sorted.
                    if let Ok(index) = self.sources.binary_search_by_key(&key, |source| source.key)
                    {
                        self.sources[index].is_armed = false;
                    }
                }
            }
        }
        Ok(())
    }
}
