//! Tells the linker how to make the shared library, of this crate and of the one in `link`.

fn main() {
    // Cargo watches this file in any case. With no such line it would watch the whole crate.
    println!("cargo::rerun-if-env-changed=CARGO_PKG_VERSION");
    let name = match env!("CARGO_PKG_NAME") {
        "roplat-ffi" => "roplat_comm",
        _ => "roplat",
    };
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
