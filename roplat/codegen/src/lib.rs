//! Generates C, C++ and Python types from Roplat messages.
//!
//! This is the library behind `roplat gen`. In a `build.rs`:
//!
//! ```no_run
//! let out = std::env::var("OUT_DIR")?;
//! roplat_codegen::Generator::new(["src/messages.rs"]).cpp(&out).python(&out).run()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod c;
mod error;
mod generator;
#[doc(hidden)]
pub mod model;
mod names;
#[doc(hidden)]
pub mod node;
#[doc(hidden)]
pub mod opaque;
mod python;
mod source;
mod unit;

pub use error::Error;
pub use generator::{Generator, Output};
pub use python::python_source;
#[doc(hidden)]
pub use source::stem as module_name;
