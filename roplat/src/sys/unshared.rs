//! Files that a forked child does not keep open.
//!
//! A file that stands for a process's life must close when that process dies, even if a child that
//! never calls `exec` lives on.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::sync::Once;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::*;

const FREE: i32 = -1;

/// A fixed table, since a forked child may take no lock.
static DESCRIPTORS: [AtomicI32; 1024] = [const { AtomicI32::new(FREE) }; 1024];

/// A file that is `/dev/null` in a forked child.
pub struct Unshared {
    file: File,
    place: &'static AtomicI32,
}

impl Unshared {
    pub fn new(file: File) -> io::Result<Self> {
        static HOOK: Once = Once::new();
        // SAFETY: the handler makes only calls that are allowed in a forked child.
        HOOK.call_once(|| unsafe {
            libc::pthread_atfork(None, None, Some(let_go));
        });
        let is_taken = |place: &&AtomicI32| {
            place
                .compare_exchange(FREE, file.as_raw_fd(), SeqCst, Relaxed)
                .is_ok()
        };
        let place = DESCRIPTORS
            .iter()
            .find(is_taken)
            .ok_or(io::ErrorKind::QuotaExceeded)?;
        Ok(Self { file, place })
    }

    pub fn file(&self) -> &File {
        &self.file
    }
}

impl Drop for Unshared {
    fn drop(&mut self) {
        self.place.store(FREE, SeqCst);
    }
}

/// Replaces each descriptor and does not close it, so that its `File` still owns the number.
extern "C" fn let_go() {
    for descriptor in DESCRIPTORS
        .iter()
        .map(|place| place.load(Relaxed))
        .filter(|&number| number != FREE)
    {
        // SAFETY: the three calls are async-signal-safe, and a listed descriptor is open.
        unsafe {
            let null = libc::open(c"/dev/null".as_ptr(), libc::O_RDONLY | libc::O_CLOEXEC);
            libc::dup3(null, descriptor, libc::O_CLOEXEC);
            libc::close(null);
        }
    }
}
