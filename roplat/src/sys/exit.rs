//! Work at the end of the process.

/// Calls `work` when the process exits by returning from `main` or through `exit`.
pub fn at_exit(work: extern "C" fn()) {
    // SAFETY: the function lives as long as its library, which runs its handlers as it is unloaded.
    unsafe { libc::atexit(work) };
}
