//! Lets the test that embeds Python find its library. A wheel links none.

fn main() {
    pyo3_build_config::add_libpython_rpath_link_args();
}
