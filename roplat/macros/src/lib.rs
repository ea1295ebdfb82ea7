//! The procedural macros of Roplat. Use them through the `roplat` crate.

mod message;
mod node;
mod opaque;
mod system;

use proc_macro::TokenStream;

/// Makes a `#[repr(C)]` struct, or an enum with a `repr`, a message that crosses processes and
/// languages.
///
/// Its fields are integers, floats, `bool`, arrays, `BoundedStr`, `BoundedVec` and other messages.
/// `#[roplat_msg(version = 2)]` marks a change of meaning that leaves the layout as it was.
///
/// `#[roplat_msg(lang = "cpp")]` or `lang = "py"` makes a unit struct an opaque message instead: a
/// reference to an object of that language.
#[proc_macro_attribute]
pub fn roplat_msg(options: TokenStream, item: TokenStream) -> TokenStream {
    message::expand(options.into(), item.into()).into()
}

/// Makes an `async fn` a system: plain Rust, chains (`a >> b;`) and domains (`rhythm >> { … };`).
///
/// The function returns a `roplat::System`, a future whose output is `roplat::Result<()>` unless the
/// function declares another `Result`. The manual is `docs/systems.md`.
#[proc_macro_attribute]
pub fn system(options: TokenStream, item: TokenStream) -> TokenStream {
    system::expand(options.into(), item.into()).into()
}

/// Makes a struct the node that runs a C++ or Python class.
///
/// `#[node(cpp = "robot::Filter", input = Sample, output = Pose)]`, or `py = "module.Class"`. The
/// input and the output are `()` unless given. The struct's fields become the arguments of `new`,
/// and go to the class's constructor. The manual is `docs/foreign-nodes.md`.
#[proc_macro_attribute]
pub fn node(options: TokenStream, item: TokenStream) -> TokenStream {
    node::expand(options.into(), item.into()).into()
}
