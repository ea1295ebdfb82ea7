//! Atomics that lie in mapped memory as the real ones do.
//!
//! loom's atomics are objects, and cannot be cast from zeroed memory. So each address gets one in a
//! table. While a model is being set up they are plain words, which keeps its paths short.

use std::cell::{RefCell, UnsafeCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::atomic::Ordering::{self, *};

use loom::sync::atomic::AtomicU64 as Modelled;

/// More than the words that a model first touches while it runs.
const SPARE_WORDS: usize = 96;
const THREADS: usize = 2;

#[derive(Default)]
struct Memory {
    running: bool,
    /// The values of the words that the set-up wrote.
    initial: BTreeMap<usize, u64>,
    words: BTreeMap<usize, Rc<Modelled>>,
    /// Zeros that were made before the threads, as loom demands.
    spare: Vec<Rc<Modelled>>,
    /// One for each thread; see [`compiler_fence`].
    store_buffers: Vec<Rc<Modelled>>,
    threads: Vec<loom::thread::ThreadId>,
}

// All of loom's threads run on one real thread.
thread_local!(static MEMORY: RefCell<Memory> = RefCell::default());

/// Starts the set-up of a model.
pub fn reset() {
    MEMORY.take();
    super::clock::NOW.set(1);
}

/// Ends the set-up. Call it before spawning a thread.
pub fn start() {
    let word = |value| Rc::new(Modelled::new(value));
    MEMORY.with_borrow_mut(|memory| {
        memory.running = true;
        memory.words = memory
            .initial
            .iter()
            .filter(|&(_, &value)| value != 0)
            .map(|(&at, &value)| (at, word(value)))
            .collect();
        memory.spare = (0..SPARE_WORDS).map(|_| word(0)).collect();
        memory.store_buffers = (0..THREADS).map(|_| word(0)).collect();
    });
}

fn modelled(address: usize) -> Option<Rc<Modelled>> {
    MEMORY.with_borrow_mut(|memory| {
        let Memory {
            running,
            words,
            spare,
            ..
        } = memory;
        // A failed model unwinds through the ends' destructors, after loom has stopped.
        (*running && !std::thread::panicking()).then(|| {
            words
                .entry(address)
                .or_insert_with(|| spare.pop().unwrap())
                .clone()
        })
    })
}

pub fn fence(order: Ordering) {
    if MEMORY.with_borrow(|memory| memory.running) && !std::thread::panicking() {
        loom::sync::atomic::fence(order);
    }
}

/// The kernel pairs a compiler fence on one side with a pause on the other, in which every store
/// has landed. Such a pause meets each thread's store buffer here.
pub fn compiler_fence(_: Ordering) {
    let buffer = MEMORY.with_borrow_mut(|memory| {
        let id = loom::thread::current().id();
        if !memory.threads.contains(&id) {
            memory.threads.push(id);
        }
        let index = memory.threads.iter().position(|known| *known == id)?;
        memory.store_buffers.get(index).cloned()
    });
    buffer.inspect(|buffer| _ = buffer.swap(0, AcqRel));
}

pub(super) fn let_stores_land() {
    for buffer in MEMORY.with_borrow(|memory| memory.store_buffers.clone()) {
        buffer.swap(0, AcqRel);
    }
}

/// # Safety
///
/// Both pointers are aligned to 8 and valid for `len` bytes.
pub unsafe fn racy_copy(from: *const u8, to: *mut u8, len: usize) {
    for index in 0..len.div_ceil(8) {
        // SAFETY: in bounds by the caller's word.
        let [from, to] = [from, to].map(|words| unsafe { &*words.cast::<AtomicU64>().add(index) });
        to.store(from.load(Relaxed), Relaxed);
    }
}

macro_rules! atomic {
    ($name:ident, $word:ty: $($method:ident = $operation:expr),*) => {
        #[repr(transparent)]
        pub struct $name(UnsafeCell<$word>);

        // SAFETY: the cell is never accessed; only its address is used.
        unsafe impl Sync for $name {}

        #[allow(dead_code)]
        impl $name {
            pub const fn new(value: $word) -> Self {
                assert!(value == 0);
                Self(UnsafeCell::new(0))
            }

            /// Gives the old value, by `model` or, during the set-up, by `plain`.
            fn apply(
                &self,
                model: impl FnOnce(&Modelled) -> u64,
                plain: impl FnOnce(u64) -> u64,
            ) -> $word {
                let address = self.0.get().addr();
                match modelled(address) {
                    Some(word) => model(&word) as $word,
                    None => MEMORY.with_borrow_mut(|memory| {
                        let value = memory.initial.entry(address).or_default();
                        std::mem::replace(value, plain(*value)) as $word
                    }),
                }
            }

            pub fn load(&self, order: Ordering) -> $word {
                self.apply(|word| word.load(order), |old| old)
            }

            pub fn store(&self, value: $word, order: Ordering) {
                self.apply(|word| (word.store(value.into(), order), 0).1, |_| value.into());
            }

            pub fn compare_exchange(
                &self,
                expected: $word,
                value: $word,
                success: Ordering,
                failure: Ordering,
            ) -> Result<$word, $word> {
                let (wanted, value) = (expected.into(), value.into());
                let old = self.apply(
                    |word| word.compare_exchange(wanted, value, success, failure).unwrap_or_else(|old| old),
                    |old| if old == wanted { value } else { old },
                );
                if old == expected { Ok(old) } else { Err(old) }
            }

            pub fn fetch_update(
                &self,
                success: Ordering,
                failure: Ordering,
                update: impl Fn($word) -> Option<$word>,
            ) -> Result<$word, $word> {
                let mut old = self.load(failure);
                while let Err(newer) = self.compare_exchange(old, update(old).ok_or(old)?, success, failure) {
                    old = newer;
                }
                Ok(old)
            }

            $(pub fn $method(&self, value: $word, order: Ordering) -> $word {
                self.apply(|word| word.$method(value.into(), order), |old| $operation(old, u64::from(value)))
            })*
        }
    };
    ($name:ident, $word:ty) => {
        atomic!($name, $word: swap = |_, new| new, fetch_add = u64::wrapping_add, fetch_max = u64::max,
            fetch_or = std::ops::BitOr::bitor, fetch_and = std::ops::BitAnd::bitand);
    };
}

atomic!(AtomicU32, u32);
atomic!(AtomicU64, u64);
