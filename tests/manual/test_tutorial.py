"""Follows the tutorial from its second step, on the project that `roplat new` makes."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from examples import BLOCKS, ROOT
from user import write

MONITOR = r"monitor +\| angle (\S+) rad, torque (\S+) Nm"


class Reader:
    """Somebody with two terminals, in the first of which `make run` runs."""

    def __init__(self, directory):
        self.directory = directory
        self.make = None

    def enter(self, line):
        """Gives what the line printed."""
        match shlex.split(line):
            case ["cd", name]:
                self.directory /= name
                # The workspace's versions have been downloaded already.
                shutil.copy(ROOT / "Cargo.lock", self.directory)
            case ["make", "run"]:
                how = {"stdout": subprocess.PIPE, "text": True, "start_new_session": True}
                self.make = subprocess.Popen(["make", "run"], cwd=self.directory, **how)
                return self.await_gain(2.5)
            case ["kill", "-9", _]:
                ends = json.loads(self.enter("roplat info rover/commands --json"))["ends"]
                [writer] = [end["pid"] for end in ends if end["role"] == "publisher"]
                os.kill(writer, signal.SIGKILL)
                next(said for said in self.make.stdout if "controller was ended by SIGKILL" in said)
            case ["^C"]:
                rest = self.stop()
                assert "sensor exited with status 0" in rest
                assert "monitor exited with status 0" in rest
            case words:
                return subprocess.check_output(words, cwd=self.directory, text=True, timeout=100)
        return ""

    def await_gain(self, gain):
        for said in self.make.stdout:
            if found := re.match(MONITOR, said):
                angle, torque = map(float, found.groups())
                if abs(angle) > 0.1 and abs(torque + gain * angle) < 0.01:
                    return said
        pytest.fail("`make run` has ended")

    def stop(self):
        make, self.make = self.make, None
        os.killpg(make.pid, signal.SIGINT)
        return make.communicate()[0]


@pytest.fixture
def reader(monkeypatch):
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory(dir="/dev/shm") as shm:
        monkeypatch.setenv("ROPLAT_RUNTIME_DIR", shm)
        # In place of the first step, the library and the package are those of the other tests.
        subprocess.run(["make", "-C", ROOT, "install", "PROFILE=dev", f"PREFIX={home}"], check=True)
        monkeypatch.setenv("CMAKE_PREFIX_PATH", home)
        monkeypatch.setenv("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0")
        reader = Reader(Path(home))
        yield reader
        if reader.make:
            reader.stop()


def shapes(text):
    """Its lines, with any number for another."""
    lines = re.sub(r"[-+]?\d[\d.e-]*", "0", text).splitlines()
    return {" ".join(line.split()) for line in lines} - {"…"}


def test_the_tutorial_goes_as_written(reader):
    for block in (block for block in BLOCKS if block.page == "tutorial.md"):
        if block.file:
            write(reader.directory, {block.file: block.text})
        elif block.language == "console":
            _, *parts = re.split(r"^(?:\$ |(?=\^C))(.*)\n", block.text, flags=re.MULTILINE)
            for line, shown in zip(parts[::2], parts[1::2], strict=True):
                printed = reader.enter(line)
                assert shapes(shown) <= shapes(printed), line
                if shapes(shown) == {"0"}:
                    assert printed == shown
                if "gain=5" in line:
                    reader.await_gain(5)
    assert (reader.directory / "run.mcap").exists() and not (reader.directory / ".venv").exists()
