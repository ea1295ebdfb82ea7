//! What the build scripts of both C libraries tell the linker.

/// Makes the shared library fit to be installed as `lib{name}.so`.
pub fn configure(name: &str) {
    println!("cargo::rerun-if-changed=build.rs");
    let soname = format!(
        "lib{name}.so.{}.{}",
        env!("CARGO_PKG_VERSION_MAJOR"),
        env!("CARGO_PKG_VERSION_MINOR")
    );
    // Not `rustc-cdylib-link-arg`, which would also rename the libraries that depend on this one.
    println!("cargo::rustc-link-arg=-Wl,-soname,{soname}");
    // The kernel's threads never end, so `dlclose` must not unmap their code.
    println!("cargo::rustc-link-arg=-Wl,-z,nodelete");

    // For roplat_py/sdk/keep-library.
    println!(
        "cargo::rustc-env=ROPLAT_WHEEL_PATH={}/roplat-{}.data/data/lib/{soname}",
        std::env::var("OUT_DIR").expect("cargo sets OUT_DIR"),
        env!("CARGO_PKG_VERSION")
    );
}
