//! Keeping a Rust thread known to Python.

use pyo3::ffi;

/// One Python thread state for many calls, in place of a new one for each. That is faster, and
/// `threading.local` and context variables last from call to call.
pub struct ThreadState(ffi::PyGILState_STATE, *mut ffi::PyThreadState);

impl ThreadState {
    /// Gives this thread a state, unless it has one.
    ///
    /// # Safety
    ///
    /// Python runs, now and at the drop, and at the drop this thread does not hold the GIL.
    pub unsafe fn keep() -> Option<Self> {
        // SAFETY: a thread with no state holds no GIL, so it takes it here and may release it.
        unsafe {
            let is_new = ffi::PyGILState_GetThisThreadState().is_null();
            is_new.then(|| Self(ffi::PyGILState_Ensure(), ffi::PyEval_SaveThread()))
        }
    }
}

impl Drop for ThreadState {
    fn drop(&mut self) {
        // SAFETY: this undoes the two calls of `keep`, on their thread.
        unsafe {
            ffi::PyEval_RestoreThread(self.1);
            ffi::PyGILState_Release(self.0);
        }
    }
}
