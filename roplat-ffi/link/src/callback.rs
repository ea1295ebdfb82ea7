//! Calling back into C.

use std::cell::Cell;
use std::ffi::{c_char, c_void};
use std::sync::atomic::{AtomicUsize, Ordering::*};
use std::thread;
use std::time::{Duration, Instant};

use roplat::link::{Context, raw};
use roplat::sys::fork::PerProcess;
use roplat_ffi::support::{Code, Failed, Outcome, guard, null, optional_text};

/// How long the process's exit waits for running callbacks.
const EXIT_PATIENCE: Duration = Duration::from_millis(500);

/// A `roplat_result` from C, where it may be any number.
pub type Verdict = i32;

/// Frees the `user` pointer of a callback.
pub type Release = Option<unsafe extern "C" fn(user: *mut c_void)>;

type Function<Event> = unsafe extern "C" fn(*mut c_void, *const Event) -> Verdict;

/// How many callbacks have a thread that has not let go of them.
static THREADS: PerProcess<AtomicUsize> = PerProcess::new();

thread_local! {
    static IS_IN_CALLBACK: Cell<bool> = const { Cell::new(false) };
}

/// A callback's `user` pointer, which is released with this.
pub struct User {
    pointer: *mut c_void,
    release: Release,
    thread: Option<&'static AtomicUsize>,
}

// SAFETY: whoever passes a callback allows any thread to use its pointer.
unsafe impl Send for User {}
// SAFETY: as above.
unsafe impl Sync for User {}

impl User {
    /// # Safety
    ///
    /// Any thread may use `pointer`, and pass it to `release` in the end.
    pub unsafe fn new(pointer: *mut c_void, release: Release) -> Self {
        Self {
            pointer,
            release,
            thread: None,
        }
    }

    pub fn pointer(&self) -> *mut c_void {
        self.pointer
    }
}

impl Drop for User {
    fn drop(&mut self) {
        // SAFETY: the promise made to `new`.
        self.release
            .inspect(|release| unsafe { release(self.pointer) });
        self.thread
            .inspect(|threads| _ = threads.fetch_sub(1, Release));
    }
}

/// Why a callback did not do its job.
pub struct Refusal {
    verdict: Verdict,
    pub text: String,
}

impl Refusal {
    #[cold]
    fn new(verdict: Verdict) -> Self {
        let text = Failed(Code::RoplatFailed).into_error().to_string();
        Self { verdict, text }
    }

    pub fn malformed(text: String) -> Self {
        Self {
            verdict: Code::RoplatMalformed as Verdict,
            text,
        }
    }

    pub fn is_malformed(&self) -> bool {
        self.verdict == Code::RoplatMalformed as Verdict
    }

    /// Has the Link thread that runs the callback report this.
    pub fn report(self) {
        raw::fail_callback(format!("failed: {}", self.text))
    }

    /// Like [`report`](Self::report), but it is no fault to have run into the context's closing.
    pub fn report_unless_closed(self, context: &Context) {
        if self.verdict != Code::RoplatClosed as Verdict || !context.is_closed() {
            self.report();
        }
    }
}

impl From<Refusal> for Failed {
    fn from(refusal: Refusal) -> Self {
        Self::new(
            Code::RoplatFailed,
            format!("the callback failed: {}", refusal.text),
        )
    }
}

pub struct Callback<Event> {
    function: Option<Function<Event>>,
    user: User,
}

impl<Event> Callback<Event> {
    /// # Safety
    ///
    /// As for [`User::new`], and `function` takes that pointer.
    pub unsafe fn new(
        function: Option<Function<Event>>,
        user: *mut c_void,
        release: Release,
    ) -> Self {
        // SAFETY: passed on from the caller.
        let user = unsafe { User::new(user, release) };
        Self { function, user }
    }

    /// One that is used only during the call that gets it.
    ///
    /// # Safety
    ///
    /// `function` takes `user`.
    #[inline]
    pub unsafe fn visitor(function: Option<Function<Event>>, user: *mut c_void) -> Outcome<Self> {
        // SAFETY: passed on from the caller.
        unsafe { Self::new(function, user, None) }.checked()
    }

    #[inline]
    pub fn checked(self) -> Outcome<Self> {
        self.function.map(|_| self).ok_or_else(|| null("callback"))
    }

    /// One that gets a thread, which drops it when the context closes.
    pub fn for_thread(mut self) -> Outcome<Self> {
        let threads = self.user.thread.insert(THREADS.get());
        threads.fetch_add(1, Relaxed);
        self.checked()
    }

    #[inline(always)]
    pub fn call(&self, event: &Event) -> Result<(), Refusal> {
        let verdict = IS_IN_CALLBACK.with(|is_inside| {
            let was_inside = is_inside.replace(true);
            // SAFETY: the promise made to `new`.
            let verdict = self
                .function
                .map_or(0, |call| unsafe { call(self.user.pointer, event) });
            is_inside.set(was_inside);
            verdict
        });
        match verdict {
            0 => Ok(()),
            _ => Err(Refusal::new(verdict)),
        }
    }
}

pub fn is_in_callback() -> bool {
    IS_IN_CALLBACK.get()
}

/// Runs at exit once the contexts are closed, so that no callback sees the program's globals go.
pub(crate) extern "C" fn await_threads() {
    let (start, own) = (Instant::now(), usize::from(is_in_callback()));
    while THREADS.get().load(Acquire) > own && start.elapsed() < EXIT_PATIENCE {
        thread::sleep(Duration::from_micros(200));
    }
}

/// Says why a callback fails, and gives `code` for it to return.
///
/// `ROPLAT_MALFORMED` has a message or a request counted and reported as one that does not parse.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_fail(code: Verdict, text: *const c_char) -> Verdict {
    // SAFETY: the caller passes a C string or null.
    let text = unsafe { optional_text(text) }.unwrap_or(c"no reason is given");
    guard(|| Err(Failed::invalid(text.to_string_lossy())));
    code
}
