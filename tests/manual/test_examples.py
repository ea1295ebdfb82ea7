"""Runs each example of the manual, in a process and a runtime directory of its own."""

import sys
import tempfile
from pathlib import Path

import pytest
from examples import BLOCKS, MESSAGES, ROOT, cpp_program, python_program, runnable, rust_program
from user import BUILT, compile_program, run, write

LANGUAGES = ["rust", "cpp", "c", "python"]
# What an example prints if it has this text.
PRINTS = {
    '"/chatter"': "hello\n",
    "15 % left": "node talker: custom on battery: 15 % left\n",
}


@pytest.fixture(scope="module")
def workshop():
    with tempfile.TemporaryDirectory() as directory:
        write(Path(directory), MESSAGES)
        run(BUILT / "bin/roplat", "gen", *MESSAGES, "--cpp", ".", "--python", ".", cwd=directory)
        yield Path(directory)


@pytest.fixture(scope="module")
def rust(workshop):
    write(workshop, {"main.rs": rust_program()})
    built = ROOT / "target/debug"
    library = ["--extern", f"roplat={built}/libroplat.rlib", "-L", built / "deps"]
    options = ["--edition=2024", "--deny=warnings", "-Cstrip=debuginfo", "-o", workshop / "rust"]
    run("rustc", workshop / "main.rs", *library, *options, cwd=ROOT)
    return lambda block: [workshop / "rust", block.name]


@pytest.fixture(scope="module")
def cpp(workshop):
    messages = [f"-I{BUILT}/roplat_msgs", BUILT / "libroplat_msgs.a"]
    protobuf = run("pkg-config", "--cflags", "--libs", "protobuf").split()
    program = compile_program(workshop, "cpp.cpp", cpp_program(), *messages, *protobuf)
    return lambda block: [program, block.name]


@pytest.fixture
def c(workshop):
    return lambda block: [compile_program(workshop, f"{block.name}.c", block.text)]


@pytest.fixture
def python():
    return lambda block: [sys.executable, "-W", "error", "-c", python_program(block)]


@pytest.mark.parametrize(
    "block",
    [block for language in LANGUAGES for block in runnable(language)],
    ids=lambda block: f"{block.language}-{block.name}",
)
def test_an_example_runs(block, workshop, request, tmp_path):
    command = request.getfixturevalue(block.language)(block)
    output = run("timeout", "100", *command, cwd=tmp_path, PYTHONPATH=str(workshop))
    assert all(printed in output for text, printed in PRINTS.items() if text in block.text), output


def test_no_block_escapes_the_tests():
    others = ["cmake", "console", "kconfig", "sh", "toml"]
    assert {block.language for block in BLOCKS} <= {*LANGUAGES, *others}
    # test_tutorial.py and roplat_cpp/tests build the files of these pages.
    pages = {block.page for block in BLOCKS if block.file and block.file not in MESSAGES}
    assert pages == {"tutorial.md", "cpp.md", "install.md"}
