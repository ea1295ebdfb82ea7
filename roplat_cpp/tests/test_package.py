"""The installed package as a user meets it, with the examples of the manuals."""

import re
import shlex
import sys
import tempfile
from pathlib import Path

import pytest
from examples import MESSAGES, blocks
from user import (
    ROOT,
    both_programs,
    build,
    channel_program,
    configure,
    in_place_of_find_package,
    path_without_rust,
    run,
    run_both,
    write,
)


@pytest.fixture(scope="module")
def prefix():
    # Not pytest's own directory, which would keep the large libraries after the run.
    with tempfile.TemporaryDirectory() as directory:
        run("make", "-C", ROOT, "install", "PROFILE=dev", f"PREFIX={directory}/first place")
        yield Path(directory, "first place").rename(Path(directory, "moved here"))


def test_the_manual_runs_on_a_prefix_that_was_moved(prefix, tmp_path):
    files = channel_program()
    files["example.c"] = blocks("c", "cpp.md")[0]
    files["CMakeLists.txt"] += """
        add_library(messages INTERFACE)
        roplat_generate_messages(messages messages.rs)
        target_compile_features(robot PRIVATE cxx_std_20)
        add_executable(in_c example.c)
        target_link_libraries(in_c messages roplat::static)
    """
    built = build(tmp_path / "a robot", files, "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}")
    for program in ["robot", "in_c"]:
        run(built / program)
    assert "libroplat.so.0.1" in run("ldd", built / "robot")
    assert "libroplat" not in run("ldd", built / "in_c")
    assert "class Pose" in (built / "python/messages.py").read_text()


def test_both_libraries_link_both_ways_with_no_rust(prefix, tmp_path):
    package = run(prefix / "bin/roplat", "--cmake-dir").strip()
    path = path_without_rust(tmp_path / "path")
    files = both_programs()
    # One error is set by Link and read by a function that both libraries have.
    files["mixed.cpp"] = """
        #include <roplat/link.h>
        #include <iostream>
        int main() {
          try { roplat::Init("no good"); }
          catch (const roplat::Error& error) { std::cout << error.what(); }
        }
    """
    files["CMakeLists.txt"] += """
        add_executable(mixed mixed.cpp)
        target_link_libraries(mixed roplat::comm roplat::roplat)
    """
    for static in [False, True]:
        options = ["-GNinja", f"-Droplat_DIR={package}", f"-DROPLAT_STATIC={static}"]
        built = build(tmp_path / "robot", files, *options, PATH=path)
        run_both(built)
        assert "no good" in run(built / "mixed")
        assert ("libroplat_comm.so.0.1" in run("ldd", built / "robot")) != static
        assert ("libroplat.so.0.1" in run("ldd", built / "greeter")) != static


def test_protobuf_is_needed_only_for_the_built_in_messages(prefix, tmp_path):
    options = [f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_DISABLE_FIND_PACKAGE_Protobuf=ON"]
    configure(tmp_path, channel_program(), *options)
    assert "libprotobuf-dev" in configure(tmp_path, both_programs(), succeeds=False)
    assert "protobuf" not in run("ldd", *prefix.glob("lib*/libroplat.so"))


@pytest.mark.parametrize(
    "commands",
    [
        f"add_subdirectory([[{ROOT}]] roplat)",
        f"""include(FetchContent)
            FetchContent_Declare(roplat SOURCE_DIR [[{ROOT}]])
            FetchContent_MakeAvailable(roplat)""",
    ],
    ids=["add_subdirectory", "FetchContent"],
)
def test_a_project_builds_roplat_and_follows_a_changed_message(commands, tmp_path):
    files = in_place_of_find_package(channel_program(), commands)
    # The same cargo build as the other tests', so that nothing is built twice.
    cache = (ROOT / "build/dev/CMakeCache.txt").read_text()
    options = [f"-D{line}" for line in re.findall("^ROPLAT_CARGO_.*", cache, re.MULTILINE)]
    built = build(tmp_path, files, "-GUnix Makefiles", *options)
    run(built / "robot")
    write(tmp_path, {"messages.rs": files["messages.rs"].replace("pub y", "pub z")})
    assert re.search("no member named .y.", run("cmake", "--build", built, succeeds=False))


@pytest.mark.parametrize("package", ["roplat", "roplat-comm"])
def test_pkg_config_gives_the_flags(package, prefix, tmp_path):
    write(tmp_path, channel_program())
    run(prefix / "bin/roplat", "gen", "messages.rs", "--cpp", ".", cwd=tmp_path)
    [directory] = prefix.glob("lib*/pkgconfig")
    flags = run("pkg-config", "--cflags", "--libs", package, PKG_CONFIG_PATH=str(directory))
    run("c++", "-std=c++17", "main.cpp", *shlex.split(flags), cwd=tmp_path)
    run(tmp_path / "a.out", LD_LIBRARY_PATH=str(directory.parent))
    assert f"lib{package.replace('-', '_')}.so.0.1" in run("ldd", tmp_path / "a.out")


def test_only_the_same_minor_version_will_do(prefix, tmp_path):
    requests = {"": 1, "0.1": 1, "0.1.0 EXACT": 1, "0.0...0.3": 1}
    requests |= {"0.0": 0, "0.2": 0, "0.1.9": 0, "0.0...<0.1": 0, "COMPONENTS absent": 0}
    lists = "cmake_minimum_required(VERSION 3.21)\nproject(versions C)\n" + "".join(
        f'find_package(roplat {request} QUIET)\nmessage("<{request}=${{roplat_FOUND}}>")\n'
        for request in requests
    )
    output = configure(tmp_path, {"CMakeLists.txt": lists}, f"-DCMAKE_PREFIX_PATH={prefix}")
    assert [it for it in requests if f"<{it}={requests[it]}>" not in output] == []


def test_a_command_with_no_sdk_says_so():
    assert "without the C and C++ SDK" in run(
        ROOT / "build/dev/bin/roplat", "--cmake-dir", succeeds=False
    )


def test_the_library_stays_loaded_after_dlclose(prefix):
    [library] = prefix.glob("lib*/libroplat.so")
    script = """if True:
        import _ctypes, ctypes, sys
        _ctypes.dlclose(ctypes.CDLL(sys.argv[1])._handle)
        print(open("/proc/self/maps").read())
    """
    assert "libroplat.so" in run(sys.executable, "-c", script, library)


def test_mistakes_with_types_do_not_compile(prefix, tmp_path):
    (tmp_path / "messages.rs").write_text(MESSAGES["messages.rs"])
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
