"""The installed package as a user meets it, with the examples of docs/cpp.md."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs/cpp.md").read_text()


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", MANUAL, re.DOTALL | re.MULTILINE)


def run(*command, succeeds=True):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as directory:
        env = {**os.environ, "ROPLAT_RUNTIME_DIR": directory}
        done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
    return done.stdout + done.stderr


def build(source, files, *options):
    source.mkdir(exist_ok=True)
    for name, text in files.items():
        (source / name).write_text(text)
    run("cmake", "-S", source, "-B", source / "build", *options)
    run("cmake", "--build", source / "build", "--parallel", "2")
    return source / "build"


def first_program():
    names = {"messages.rs": "rust", "main.cpp": "cpp", "CMakeLists.txt": "cmake"}
    return {name: blocks(language)[0] for name, language in names.items()}


@pytest.fixture(scope="module")
def prefix():
    # Not pytest's own directory, which would keep the large libraries after the run.
    with tempfile.TemporaryDirectory() as directory:
        run("make", "-C", ROOT, "install", "PROFILE=dev", f"PREFIX={directory}/first place")
        yield Path(directory, "first place").rename(Path(directory, "moved here"))


def test_the_manual_runs_on_a_prefix_that_was_moved(prefix, tmp_path):
    files = first_program()
    files["example.c"] = blocks("c")[0]
    files["snippets.cpp"] = (
        "".join(f"#include <{name}>\n" for name in ["algorithm", "iostream", "thread", "poll.h"])
        + files["main.cpp"].partition("int main")[0]
        + "int main() {\n"
        + "".join(f"{{\n{snippet}}}\n" for snippet in blocks("cpp")[1:])
        + "}\n"
    )
    files["CMakeLists.txt"] += """
        add_library(messages INTERFACE)
        roplat_generate_messages(messages messages.rs)
        add_executable(snippets snippets.cpp)
        target_compile_features(snippets PRIVATE cxx_std_20)
        target_link_libraries(snippets messages roplat::roplat)
        add_executable(in_c example.c)
        target_link_libraries(in_c messages roplat::static)
    """
    built = build(tmp_path / "a robot", files, "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}")
    for program in ["robot", "snippets", "in_c"]:
        run(built / program)
    assert "libroplat.so.0.1" in run("ldd", built / "robot")
    assert "libroplat" not in run("ldd", built / "in_c")
    assert "class Pose" in (built / "python/messages.py").read_text()


def test_add_subdirectory_builds_and_follows_a_changed_message(tmp_path):
    files = first_program()
    files["CMakeLists.txt"] = re.sub(
        "find_package.*", lambda _: f"add_subdirectory([[{ROOT}]] roplat)", files["CMakeLists.txt"]
    )
    # The same cargo build as the other tests', so that nothing is built twice.
    cache = (ROOT / "build/dev/CMakeCache.txt").read_text()
    options = [f"-D{line}" for line in re.findall("^ROPLAT_CARGO_.*", cache, re.MULTILINE)]
    with tempfile.TemporaryDirectory(dir=tmp_path) as source:
        built = build(Path(source), files, "-GUnix Makefiles", *options)
        run(built / "robot")
        Path(source, "messages.rs").write_text(files["messages.rs"].replace("pub y", "pub z"))
        assert re.search("no member named .y.", run("cmake", "--build", built, succeeds=False))


def test_pkg_config_gives_the_flags(prefix, tmp_path):
    # CMake reads the file as pkg-config does, and a blank in its path would split a flag.
    (tmp_path / "prefix").symlink_to(prefix)
    [package] = (tmp_path / "prefix").glob("lib*/pkgconfig/roplat.pc")
    files = {
        "main.c": "#include <roplat.h>\nint main(void) { return !roplat_close(NULL); }",
        "CMakeLists.txt": f"""
            cmake_minimum_required(VERSION 3.31)
            project(plain C)
            cmake_pkg_config(EXTRACT "{package}" REQUIRED)
            add_executable(plain main.c)
            target_compile_options(plain PRIVATE ${{CMAKE_PKG_CONFIG_INCLUDES}})
            target_link_libraries(plain ${{CMAKE_PKG_CONFIG_LIBDIRS}}
               ${{CMAKE_PKG_CONFIG_LIBNAMES}})
        """,
    }
    built = build(tmp_path / "plain", files)
    run("env", f"LD_LIBRARY_PATH={package.parents[1]}", built / "plain")


def test_another_minor_version_is_refused(prefix, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(blocks("cmake")[0].replace("0.1", "0.0"))
    command = ["cmake", "-S", tmp_path, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}"]
    assert 'requested version "0.0"' in " ".join(run(*command, succeeds=False).split())


def test_the_library_stays_loaded_after_dlclose(prefix):
    [library] = prefix.glob("lib*/libroplat.so")
    script = """if True:
        import _ctypes, ctypes, sys
        _ctypes.dlclose(ctypes.CDLL(sys.argv[1])._handle)
        print(open("/proc/self/maps").read())
    """
    assert "libroplat.so" in run(sys.executable, "-c", script, library)


def test_mistakes_with_types_do_not_compile(prefix, tmp_path):
    (tmp_path / "messages.rs").write_text(blocks("rust")[0])
    run(prefix / "bin/roplat", "gen", tmp_path / "messages.rs", "--cpp", tmp_path)
    (tmp_path / "wrong.cpp").write_text("""
        #include <roplat/comm.h>
        #include "messages.h"
        using namespace roplat::comm;
        struct Extended : Pose { double z; };
        auto derived = roplat::ipc::consumer<Extended>("a/b");
        auto text = roplat::ipc::consumer<Slice<char>>("a/b");
        auto no_length = Producer<Slice<int>>().loan();
        Producer<Untyped> no_type;
    """)
    command = ["c++", "-std=c++17", "-fsyntax-only", "-I", prefix / "include"]
    errors = re.findall("error: .*", run(*command, tmp_path / "wrong.cpp", succeeds=False))
    expected = {"this type is no message": 2, "loan(len)": 1, "must say what it writes": 1}
    assert {words: sum(words in error for error in errors) for words in expected} == expected
