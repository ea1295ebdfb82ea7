"""What a user does with a package, and the manuals' programs to do it with."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import examples
from examples import MESSAGES, ROOT

BUILT = ROOT / "build/dev"
HEADERS = [f"-I{ROOT}/roplat-ffi/include", f"-I{ROOT}/roplat_cpp/include"]


def run(*command, succeeds=True, cwd=None, **variables):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as directory:
        env = {**os.environ, "ROPLAT_RUNTIME_DIR": directory, **variables}
        done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
    return done.stdout + done.stderr


def write(directory, files):
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)


def compile_program(directory, name, source, *options):
    """Builds a file of C or C++ on the library of the dev build."""
    write(directory, {name: source})
    compiler = ["cc"] if name.endswith(".c") else ["c++", "-std=c++17"]
    [library] = BUILT.glob("lib/libroplat.so.*")
    linking = [*options, library, f"-Wl,-rpath,{library.parent}"]
    program = (directory / name).with_suffix("")
    run(*compiler, *HEADERS, name, *linking, "-o", program, cwd=directory)
    return program


def configure(source, files, *options, **how):
    """Gives CMake's output, on one line."""
    write(source, files)
    return " ".join(run("cmake", "-S", source, "-B", source / "build", *options, **how).split())


def build(source, files, *options, **how):
    configure(source, files, *options, **how)
    run("cmake", "--build", source / "build", "--parallel", "2", **how)
    return source / "build"


def channel_program():
    return {"messages.rs": MESSAGES["messages.rs"], **examples.files("cpp.md")}


def both_programs():
    """`greeter`, which uses Link, and `robot`, which uses channels."""
    files = channel_program()
    robot = files["CMakeLists.txt"].partition("REQUIRED)")[2]
    files |= examples.files("install.md")
    files["CMakeLists.txt"] += robot.replace("roplat::roplat", "roplat::comm")
    return files


def run_both(built):
    run(built / "robot")
    assert "hello, C++" in run(built / "greeter")
    assert has_zenoh(built / "greeter") and not has_zenoh(built / "robot")


def has_zenoh(program):
    libraries = re.findall(r"=> (.*libroplat.*) \(", run("ldd", program))
    return any("zenoh" in run("nm", file) for file in [program, *libraries])


def in_place_of_find_package(files, commands):
    lists = re.sub("find_package.*", lambda _: commands, files["CMakeLists.txt"])
    return files | {"CMakeLists.txt": lists}


def path_without_rust(directory):
    """A PATH with the system's programs and CMake, but no cargo, rustc or roplat."""
    directory.mkdir()
    tools = [Path(shutil.which(name)) for name in ["cmake", "ninja"]]
    for program in tools + list(Path("/usr/bin").iterdir()):
        link = directory / program.name
        if not re.match("cargo|rust|roplat", program.name) and not link.is_symlink():
            link.symlink_to(program)
    return str(directory)


def repository(directory):
    """A git repository of the sources as they are now, and its URL."""
    for name in run("git", "-C", ROOT, "ls-files", "-z", "-co", "--exclude-standard").split("\0"):
        if (ROOT / name).is_file():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(ROOT / name, directory / name)
    git = ["git", "-C", directory, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    run(*git, "init", "--initial-branch", "main")
    run(*git, "add", "--all")
    run(*git, "commit", "--no-gpg-sign", "--no-verify", "--message", "Roplat")
    return directory.as_uri()
