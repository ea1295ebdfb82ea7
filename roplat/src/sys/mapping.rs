//! Mapped memory.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::ptr::{self, NonNull};

use rustix::mm::{self, Advice, MapFlags, ProtFlags};

/// The largest page of the machines that Roplat runs on. Offsets in a channel's file are multiples
/// of it, so no layout depends on the processor.
pub const ALIGNMENT: usize = 64 << 10;

/// A range of addresses. It takes memory only where it has been populated or touched.
pub struct Mapping {
    base: NonNull<u8>,
    len: usize,
    writable: bool,
}

// SAFETY: a mapping belongs to the process, and this type never reads or writes through it.
unsafe impl Send for Mapping {}
// SAFETY: as above.
unsafe impl Sync for Mapping {}

impl Mapping {
    /// Zeroed memory that is private to this process.
    pub fn anonymous(len: usize) -> io::Result<Self> {
        let flags = MapFlags::PRIVATE | MapFlags::NORESERVE;
        // SAFETY: the kernel picks the address, so nothing is overwritten.
        let base = unsafe { mm::mmap_anonymous(ptr::null_mut(), len, protection(true), flags) }?;
        Ok(Self::new(base.cast(), len, true))
    }

    /// A part of a file, shared with everyone who maps it.
    pub fn shared(file: &File, offset: u64, len: usize, writable: bool) -> io::Result<Self> {
        let (any, protection) = (ptr::null_mut(), protection(writable));
        // SAFETY: the kernel picks the address, so nothing is overwritten.
        let base = unsafe { mm::mmap(any, len, protection, MapFlags::SHARED, file, offset) }?;
        Ok(Self::new(base.cast(), len, writable))
    }

    fn new(base: *mut u8, len: usize, writable: bool) -> Self {
        let base = NonNull::new(base).expect("mmap never picks address zero");
        Self {
            base,
            len,
            writable,
        }
    }

    #[inline(always)]
    pub fn base(&self) -> NonNull<u8> {
        self.base
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Takes the page faults of `range` now. A kernel older than 5.14 refuses, and they come later.
    pub fn populate(&self, range: Range<usize>) {
        assert!(range.end <= self.len);
        let start = range.start - range.start % rustix::param::page_size();
        let advice = match self.writable {
            true => Advice::LinuxPopulateWrite,
            false => Advice::LinuxPopulateRead,
        };
        // SAFETY: the range lies in the mapping, and this advice changes no byte.
        let _ = unsafe {
            mm::madvise(
                self.base.as_ptr().add(start).cast(),
                range.end - start,
                advice,
            )
        };
    }

    /// Gives back the whole pages in `range` of an anonymous mapping. They read as zero afterwards.
    ///
    /// # Safety
    ///
    /// Nothing refers to that range.
    pub unsafe fn discard(&self, range: Range<usize>) {
        assert!(range.end <= self.len);
        let page = rustix::param::page_size();
        let start = range.start.next_multiple_of(page);
        let len = (range.end - range.end % page).saturating_sub(start);
        // SAFETY: the range lies in the mapping, and is unused by the caller's word.
        let _ = unsafe {
            mm::madvise(
                self.base.as_ptr().wrapping_add(start).cast(),
                len,
                Advice::LinuxDontNeed,
            )
        };
    }
}

fn protection(writable: bool) -> ProtFlags {
    match writable {
        true => ProtFlags::READ | ProtFlags::WRITE,
        false => ProtFlags::READ,
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: whoever holds a pointer into a mapping also keeps the mapping alive.
        let _ = unsafe { mm::munmap(self.base.as_ptr().cast(), self.len) };
    }
}
