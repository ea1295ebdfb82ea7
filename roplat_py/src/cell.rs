//! State that the GIL protects. A lock would cost each call two atomic instructions, and those wait
//! for the message that was just written to reach the other core.

use std::cell::RefCell;

use pyo3::Python;

#[cfg(Py_GIL_DISABLED)]
compile_error!("Roplat needs a build of Python that has the GIL");

#[derive(Default)]
pub(crate) struct GilCell<T>(RefCell<T>);

// SAFETY: the cell is reached only with the GIL, which its borrows cannot leave: they are not `Send`.
unsafe impl<T: Send> Sync for GilCell<T> {}

impl<T> GilCell<T> {
    pub fn new(value: T) -> Self {
        Self(RefCell::new(value))
    }

    /// Python code that runs during a borrow may come back here, in any thread, and find it taken.
    #[inline(always)]
    pub fn get<'a>(&'a self, _: Python<'a>) -> &'a RefCell<T> {
        &self.0
    }
}
