//! Tells the crate which Python it is built for, and lays out the wheel's SDK.

mod sdk;

fn main() {
    pyo3_build_config::use_pyo3_cfgs();
    // For the test that embeds Python. A wheel links no libpython, and gets no path.
    pyo3_build_config::add_libpython_rpath_link_args();
    if cfg!(feature = "sdk") {
        sdk::lay_out().expect("cannot lay out the SDK");
    }
}
