//! Tells the linker how to make the shared library.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // Not `rustc-cdylib-link-arg`, which would also rename the libraries that depend on this one.
    println!(
        "cargo::rustc-link-arg=-Wl,-soname,libroplat.so.{}.{}",
        env!("CARGO_PKG_VERSION_MAJOR"),
        env!("CARGO_PKG_VERSION_MINOR")
    );
    // The kernel's threads never end, so `dlclose` must not unmap their code.
    println!("cargo::rustc-link-arg=-Wl,-z,nodelete");
}
