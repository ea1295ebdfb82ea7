//! C++ classes as nodes. This is what the code of `#[node(cpp = …)]` calls.

mod bridge;
mod shape;

use std::ffi::c_void;
use std::pin::Pin;
use std::ptr::NonNull;

use cxx::{UniquePtr, let_cxx_string};
use roplat::opaque::bus;
use roplat::system::{NodeError, NodeResult};

use crate::values::UNCONSTRUCTED;
use shape::Shapes;
pub use shape::{Handle, List, Optional, Single, Text};

/// The adapter of a class.
pub struct Class {
    /// Asking the `UniquePtr` for it would be one more call into C++ in each tick.
    adapter: NonNull<bridge::Node>,
    _owner: UniquePtr<bridge::Node>,
}

// SAFETY: the pointer is that of the owner, which is `Send`.
unsafe impl Send for Class {}

impl Class {
    /// # Safety
    ///
    /// `adapter` gives a new `roplat::host::Adapter`, whose shapes are those of the [`Node`] that
    /// this goes to. Only the messages within them may differ.
    pub unsafe fn new(adapter: unsafe extern "C" fn() -> *mut c_void) -> Self {
        // SAFETY: passed on from the caller.
        unsafe {
            let adapter = NonNull::new_unchecked(adapter().cast());
            Self {
                adapter,
                _owner: UniquePtr::from_raw(adapter.as_ptr()),
            }
        }
    }

    #[inline]
    fn adapter(&mut self) -> Pin<&mut bridge::Node> {
        // SAFETY: the owner keeps the adapter alive, and never moves it.
        unsafe { Pin::new_unchecked(self.adapter.as_mut()) }
    }
}

/// A C++ object with constructor arguments `A`, inputs `I` and outputs `O`.
pub struct Node<A: Shapes, I, O> {
    class: Class,
    arguments: Option<A::Values>,
    /// There once the object has been constructed.
    shapes: Option<(I, O)>,
}

impl<A: Shapes, I: Shapes, O: Shapes> Node<A, I, O> {
    /// Keeps the arguments for [`init`](Self::init).
    pub fn new(class: Class, arguments: A::Values) -> Self {
        Self {
            class,
            arguments: Some(arguments),
            shapes: None,
        }
    }

    /// Constructs the object if this is its first run, and calls its `on_init`.
    pub fn init(&mut self) -> NodeResult {
        if let Some(arguments) = self.arguments.take() {
            self.check_types()?;
            let held = A::hold(arguments).map_err(failed)?;
            // SAFETY: the types agree, and `held` outlives the call.
            unsafe {
                self.class
                    .adapter()
                    .construct(A::slots(&held).as_ref().as_ptr())
            }
            .map_err(failed)?;
            self.shapes = Some((I::new(), O::new()));
        }
        self.shapes.as_ref().ok_or(UNCONSTRUCTED)?;
        // SAFETY: it has been constructed.
        Ok(unsafe { self.class.adapter().on_init() }?)
    }

    /// Calls the object's `process`.
    #[inline]
    pub fn process(&mut self, input: I::Values) -> NodeResult<O::Values> {
        let (_, output) = self.shapes.as_ref().ok_or(UNCONSTRUCTED)?;
        let held = I::hold(input).map_err(failed)?;
        let (inputs, mut outputs) = (I::slots(&held), O::EMPTY);
        // SAFETY: it has been constructed, the types agree, and `held` outlives the results, which
        // may point into it.
        unsafe {
            let adapter = self.class.adapter();
            adapter
                .process(inputs.as_ref().as_ptr(), outputs.as_mut().as_mut_ptr())
                .map_err(failed)?;
            output.take(&outputs).map_err(failed)
        }
    }

    /// Calls the object's `on_shutdown`.
    pub fn shut_down(&mut self) -> NodeResult {
        self.shapes.as_ref().ok_or(UNCONSTRUCTED)?;
        // SAFETY: it has been constructed.
        Ok(unsafe { self.class.adapter().on_shutdown() }?)
    }

    /// The glue knows a message only by the name that the declaration writes, and in Rust that name
    /// may mean another type.
    fn check_types(&mut self) -> NodeResult {
        let_cxx_string!(theirs = "");
        self.class.adapter().describe(theirs.as_mut())?;
        let (ours, theirs) = (
            [A::describe(), I::describe(), O::describe()].concat(),
            theirs.to_string(),
        );
        match ours.iter().zip(theirs.lines()).find(|(ours, theirs)| ours != theirs) {
            None => Ok(()),
            Some((ours, theirs)) => Err(format!(
                "Rust has {ours} where C++ has {theirs}; in the declaration, write each message by its own name"
            )
            .into()),
        }
    }
}

#[cold]
fn failed(error: impl Into<NodeError>) -> NodeError {
    bus::clear();
    error.into()
}
