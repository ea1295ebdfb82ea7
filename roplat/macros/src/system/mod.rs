//! `#[roplat::system]`, in three passes.
//!
//! [`parse`] reads the function into the syntax of [`ast`], [`check`] resolves its names into the
//! [`graph`] of steps, and [`emit`] writes the code. What depends on types is left to the compiler,
//! through the helpers in `roplat::system::__private`.

mod ast;
mod check;
mod emit;
mod graph;
mod parse;

use proc_macro2::TokenStream;

/// Expands the attribute, or reports the first mistake in the graph.
pub fn expand(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let (header, body) = match parse::function(arguments, item) {
        Ok(parts) => parts,
        Err(error) => return error.into_compile_error(),
    };
    match parse::body(&header, body).and_then(check::resolve) {
        Ok(graph) => emit::system(&header, &graph),
        Err(error) => emit::placeholder(&header, error),
    }
}
