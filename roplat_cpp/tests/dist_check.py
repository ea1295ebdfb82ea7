"""Each way to install, outside the checkout. They are slow, so only `make dist-check` runs them.

It has built dist/, and names the profile and one cargo target directory for all.
"""

import os
import re
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

import pytest
from examples import blocks
from user import (
    ROOT,
    both_programs,
    build,
    channel_program,
    configure,
    has_zenoh,
    in_place_of_find_package,
    path_without_rust,
    repository,
    run,
    run_both,
    write,
)

PROFILE = os.environ["ROPLAT_PROFILE"]
CARGO = [
    f"-DROPLAT_CARGO_PROFILE={PROFILE}",
    f"-DROPLAT_CARGO_TARGET_DIR={os.environ['CARGO_TARGET_DIR']}",
]

# Python serves a program that was built on the SDK. So two copies of the kernel meet.
PYTHON = """
import ctypes, subprocess, sys
import roplat
from roplat.msgs import NodeInfo

class Pose(ctypes.Structure):
    _fields_ = [("x", ctypes.c_double), ("y", ctypes.c_double)]

assert roplat.__file__.startswith(sys.prefix)
poses = roplat.ipc.consumer("lab/pose", Pose)
roplat.ipc.producer("lab/pose", Pose).push(Pose(y=2.0), timeout=30)
assert poses.pop(timeout=30).y == 2.0

roplat.init("robot_001")
node = roplat.create_node("host")
service = node.create_service("/greet", NodeInfo, str, lambda who: f"Python greets {who.node_name}")
subprocess.run(sys.argv[1:], check=True)
roplat.shutdown()
"""


def built(pattern):
    [package] = (ROOT / "dist").glob(pattern)
    return package


@pytest.fixture(scope="module")
def url():
    with tempfile.TemporaryDirectory() as directory:
        yield repository(Path(directory))


@pytest.mark.parametrize("way", ["wheel", "sdist", "git"])
def test_pip_gives_the_package_and_the_sdk(way, url, tmp_path):
    package = {"wheel": built("*.whl"), "sdist": built("roplat-[0-9]*.tar.gz"), "git": f"git+{url}"}
    no_rust = {"PATH": path_without_rust(tmp_path / "path")}
    venv = tmp_path / "a venv"
    run(sys.executable, "-m", "venv", venv)
    how = no_rust if way == "wheel" else {"MATURIN_PEP517_ARGS": f"--profile {PROFILE}"}
    packages = [package[way], "--requirement", ROOT / "requirements/protobuf.txt"]
    run(venv / "bin/python", "-m", "pip", "install", "--no-cache-dir", *packages, **how)

    sdk = run(venv / "bin/roplat", "--cmake-dir")
    assert run(venv / "bin/python", "-m", "roplat", "--cmake-dir") == sdk
    files = both_programs()
    files["caller.cpp"] = re.sub(
        "auto service =.*?}\\);", "", files["greeter.cpp"], flags=re.DOTALL
    )
    files["CMakeLists.txt"] += """
        add_executable(caller caller.cpp)
        target_link_libraries(caller roplat::roplat roplat::msgs)
    """
    options = ["-GNinja", f"-Droplat_DIR={sdk.strip()}"]
    programs = build(tmp_path / "robot", files, *options, **no_rust)
    run_both(programs)
    assert "Python greets C++" in run(venv / "bin/python", "-c", PYTHON, programs / "caller")

    # `-lroplat` meets a linker script here, and no link.
    flags = ["-std=c++17", f"-I{venv}/include", f"-I{programs}/roplat_messages/robot"]
    flags += [f"-L{venv}/lib", "-lroplat", "-o", tmp_path / "plain"]
    run("c++", tmp_path / "robot/main.cpp", *flags)
    run(tmp_path / "plain", LD_LIBRARY_PATH=str(venv / "lib"))

    refusal = configure(tmp_path / "robot", {}, "-DROPLAT_STATIC=ON", succeeds=False)
    assert "shared libraries only" in refusal


def test_the_archive_is_a_prefix(tmp_path):
    with tarfile.open(built("roplat-sdk-*.tar.gz")) as archive:
        archive.extractall(tmp_path / "sdk", filter="data")
    [prefix] = (tmp_path / "sdk").iterdir()
    path = f"{prefix}/bin:{path_without_rust(tmp_path / 'path')}"
    for static in ["OFF", "ON"]:
        run_both(build(tmp_path / "robot", both_programs(), f"-DROPLAT_STATIC={static}", PATH=path))


def test_cargo_takes_a_git_url(url, tmp_path):
    example = blocks("rust", "link.md")[0]
    main = f"fn main() -> Result<(), Box<dyn std::error::Error>> {{ {example} Ok(()) }}"
    run("cargo", "init", "--vcs", "none", "--name", "user", tmp_path)
    write(tmp_path, {"src/main.rs": main})
    # With the workspace's versions and profiles, more of what has been built is used again.
    shutil.copy(ROOT / "Cargo.lock", tmp_path)
    with (tmp_path / "Cargo.toml").open("a") as manifest:
        manifest.write("[profile.dev.package.'*']\ndebug = false\n")
    run("cargo", "add", "roplat", "--git", url, cwd=tmp_path)
    run("cargo", "run", "--profile", PROFILE, cwd=tmp_path)


def test_fetchcontent_takes_a_git_url(url, tmp_path):
    fetch = blocks("cmake", "install.md")[1].replace("URL", url).replace("COMMIT", "main")
    run_both(build(tmp_path, in_place_of_find_package(both_programs(), fetch), *CARGO))


def test_without_link_zenoh_is_not_built(tmp_path):
    options = ["-DROPLAT_ENABLE_LINK=OFF", "-DROPLAT_ENABLE_MSGS=OFF", *CARGO]
    run("cmake", "-S", ROOT, "-B", tmp_path / "build", *options)
    crates = run("cmake", "--build", tmp_path / "build", CARGO_TERM_VERBOSE="true")
    assert "roplat-cli" in crates and not re.search(" (zenoh|protox) v", crates)
    run("cmake", "--install", tmp_path / "build", "--prefix", tmp_path / "prefix")

    found = f"-DCMAKE_PREFIX_PATH={tmp_path / 'prefix'}"
    programs = build(tmp_path / "robot", channel_program(), found)
    run(programs / "robot")
    assert not has_zenoh(programs / "robot")
    files = in_place_of_find_package(channel_program(), "find_package(roplat REQUIRED link)")
    assert "without the component link" in configure(tmp_path / "robot", files, succeeds=False)


def test_link_works_without_the_built_in_messages(tmp_path):
    files = in_place_of_find_package(both_programs(), f"add_subdirectory([[{ROOT}]] roplat)")
    files["CMakeLists.txt"] = files["CMakeLists.txt"].replace(" roplat::msgs", "")
    files["greeter.cpp"] = """
        #include <roplat/link.h>
        #include <iostream>
        int main() {
          using Text = std::string;
          roplat::Init("robot_001");
          auto node = roplat::CreateNode("greeter");
          auto service = node->CreateService<Text, Text>(
              "/greet", [](const Text& who) { return "hello, " + who; });
          auto client = node->CreateClient<Text, Text>("/greet");
          std::cout << client.Call("C++", std::chrono::seconds(30)).value();
        }
    """
    # With the whole workspace, zenoh has the features with which it has been built.
    selection = "-DROPLAT_CARGO_TARGETS=--no-default-features;--workspace;--lib;--bins;--examples"
    programs = build(tmp_path, files, "-DROPLAT_ENABLE_MSGS=OFF", selection, *CARGO)
    run_both(programs)
    assert b"openember.msgs.node" not in (programs / "roplat/lib/libroplat.so.0.1").read_bytes()
