//! Names the shared library.

#[path = "../linker.rs"]
mod linker;

fn main() {
    linker::configure("roplat");
}
