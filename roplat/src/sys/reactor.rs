//! Wakes a task when a descriptor is readable, on any executor.

use std::collections::HashMap;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::Waker;

use rustix::event::epoll::{self, CreateFlags, EventData, EventFlags};
use rustix::io::Errno;

use super::fork::PerProcess;
use super::thread::lock;
use super::thread::spawn_background;

#[derive(Default)]
struct Reactor {
    /// Made together with the thread that waits on it, at the first use.
    epoll: Option<Arc<OwnedFd>>,
    wakers: HashMap<RawFd, Waker>,
}

fn reactor() -> MutexGuard<'static, Reactor> {
    static REACTOR: PerProcess<Mutex<Reactor>> = PerProcess::new();
    lock(REACTOR.get())
}

/// Calls `waker` once, when `fd` is readable. It replaces an earlier waker for that descriptor.
pub fn wake_when_readable(fd: BorrowedFd<'_>, waker: &Waker) -> io::Result<()> {
    let waker = waker.clone();
    let mut reactor = reactor();
    let epoll = match &reactor.epoll {
        Some(epoll) => epoll,
        None => reactor.epoll.insert(start()?),
    };
    let data = EventData::new_u64(fd.as_raw_fd() as u64);
    let once = EventFlags::IN | EventFlags::ONESHOT;
    // A descriptor stays registered between waits, until it is closed.
    match epoll::modify(epoll, fd, data, once) {
        Err(Errno::NOENT) => epoll::add(epoll, fd, data, once)?,
        other => other?,
    }
    let replaced = reactor.wakers.insert(fd.as_raw_fd(), waker);
    // A waker may own a task, and dropping that task may come back here.
    drop(reactor);
    drop(replaced);
    Ok(())
}

/// Takes back the waker of `fd`, if it has not been called.
pub fn take_waker(fd: RawFd) -> Option<Waker> {
    reactor().wakers.remove(&fd)
}

fn start() -> io::Result<Arc<OwnedFd>> {
    let epoll = Arc::new(epoll::create(CreateFlags::CLOEXEC)?);
    let watched = Arc::clone(&epoll);
    spawn_background("roplat-async", move || {
        let mut events = [MaybeUninit::uninit(); 64];
        loop {
            let Ok((ready, _)) = epoll::wait(&watched, &mut events, None) else {
                continue; // Resumed after SIGSTOP.
            };
            for event in ready {
                if let Some(waker) = take_waker({ event.data }.u64() as RawFd) {
                    waker.wake();
                }
            }
        }
    })?;
    Ok(epoll)
}
