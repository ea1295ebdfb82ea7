//! Compiles the bridge to C++, and passes on what the build scripts of users need.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "cpp")]
    {
        let root = std::env::current_dir().expect("a directory").join("../..");
        let includes = ["roplat_cpp/include", "roplat-ffi/include"].map(|path| root.join(path));
        let paths = std::env::join_paths(&includes).expect("no colon in the path");
        println!("cargo::metadata=cpp_include={}", paths.display());
        println!("cargo::rerun-if-changed=src/cpp");
        println!("cargo::rerun-if-changed=../../roplat_cpp/include/roplat/node/bridge.h");
        cxx_build::bridge("src/cpp/bridge.rs")
            .includes(includes)
            .std("c++17")
            .compile("roplat_host_bridge");
    }
    #[cfg(feature = "python")]
    {
        let python = pyo3_build_config::get();
        let (program, libraries) = (python.executable(), python.lib_dir());
        println!(
            "cargo::rustc-env=ROPLAT_BUILT_WITH_PYTHON={}",
            program.unwrap_or_default()
        );
        println!(
            "cargo::metadata=python_libraries={}",
            libraries.unwrap_or_default()
        );
    }
}
