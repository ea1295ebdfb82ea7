//! Words in shared memory that the kernel marks when a thread dies, however it dies.
//!
//! This is Linux's robust futex list. It needs no process id, so it works across PID namespaces, and
//! a forked child does not inherit it.

use std::io;
use std::mem::offset_of;
use std::sync::atomic::Ordering::*;

use super::atomic::{AtomicU32, AtomicU64};

const THREAD_ID_MASK: u32 = 0x3fff_ffff;

/// A sign of life, and the list entry through which the kernel finds it.
#[repr(C)]
pub struct Life {
    next: AtomicU64,
    /// The id of the watched thread. The kernel clears the id when that thread dies.
    pub word: AtomicU32,
}

impl Life {
    #[inline]
    pub fn is_alive(&self) -> bool {
        self.word.load(Acquire) & THREAD_ID_MASK != 0
    }
}

/// The kernel's `robust_list_head`.
#[repr(C)]
struct Head {
    next: AtomicU64,
    word_offset: i64,
    /// An entry that is being added or removed. The kernel marks it whether it is linked or not.
    pending: AtomicU64,
}

/// The lives that end with one thread. Any thread may edit the list.
pub struct List {
    head: &'static Head,
    thread: u32,
    /// The addresses of the head and the entries, in order. Shared memory is never trusted for them.
    chain: Vec<usize>,
}

impl List {
    /// The kernel walks 2,048 entries at most.
    const LIMIT: usize = 2_000;

    /// Gives the calling thread a new list, in place of the C library's.
    pub fn of_this_thread() -> io::Result<Self> {
        let head: &Head = Box::leak(Box::new(Head {
            next: AtomicU64::new(0),
            word_offset: offset_of!(Life, word) as i64,
            pending: AtomicU64::new(0),
        }));
        let address = std::ptr::from_ref(head).expose_provenance();
        head.next.store(address as u64, SeqCst);
        // SAFETY: the head has the kernel's layout, and is never freed.
        if unsafe { libc::syscall(libc::SYS_set_robust_list, address, size_of::<Head>()) } != 0 {
            return Err(io::Error::last_os_error());
        }
        let thread = rustix::thread::gettid().as_raw_nonzero().get() as u32;
        Ok(Self {
            head,
            thread,
            chain: vec![address],
        })
    }

    pub fn is_full(&self) -> bool {
        self.chain.len() > Self::LIMIT
    }

    /// Makes `life` alive until it is removed or the thread dies.
    ///
    /// # Safety
    ///
    /// `life` stays mapped until it is removed.
    pub unsafe fn add(&mut self, life: &Life) {
        let address = std::ptr::from_ref(life).expose_provenance();
        self.head.pending.store(address as u64, SeqCst);
        life.word.store(self.thread, SeqCst);
        life.next.store(self.chain[0] as u64, SeqCst);
        self.link(self.chain.len() - 1, address);
        self.chain.push(address);
        self.head.pending.store(0, SeqCst);
    }

    /// Ends `life`, if it is in this list.
    pub fn remove(&mut self, life: &Life) {
        let address = std::ptr::from_ref(life).addr();
        let Some(place) = self.chain.iter().rposition(|&entry| entry == address) else {
            return;
        };
        self.head.pending.store(address as u64, SeqCst);
        self.chain.remove(place);
        self.link(place - 1, self.chain[place % self.chain.len()]);
        // Last, because the next owner overwrites the entry as soon as it sees this.
        life.word.store(0, SeqCst);
        self.head.pending.store(0, SeqCst);
    }

    fn link(&self, place: usize, next: usize) {
        let entry = std::ptr::with_exposed_provenance::<AtomicU64>(self.chain[place]);
        // SAFETY: the head and every entry begin with their link, and stay mapped while in the chain.
        unsafe { &*entry }.store(next as u64, SeqCst);
    }
}
