//! Names the shared library.

mod linker;

fn main() {
    linker::configure("roplat_comm");
}
