import importlib.util
import os
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import pytest

import roplat

HERE = Path(__file__).parent


@pytest.fixture(autouse=True)
def runtime_dir(monkeypatch):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as directory:
        monkeypatch.setenv("ROPLAT_RUNTIME_DIR", directory)
        yield Path(directory)


@pytest.fixture(scope="session")
def command():
    """The `roplat` command that was installed with the package."""
    return Path(sys.executable).with_name("roplat")


@pytest.fixture(scope="session")
def generated(command, tmp_path_factory):
    """The module that `roplat gen` makes of messages.rs."""
    directory = tmp_path_factory.mktemp("generated")
    subprocess.run([command, "gen", HERE / "messages.rs", "--python", directory], check=True)
    spec = importlib.util.spec_from_file_location("messages", directory / "messages.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture(params=["heap", "ipc"])
def backend(request):
    return request.param


@pytest.fixture
def ring(backend):
    def make(kind, capacity=8):
        if backend == "heap":
            return roplat.comm.create_ring_buffer(kind, capacity)
        return roplat.ipc.producer("r", kind, capacity=capacity), roplat.ipc.consumer("r", kind)

    return make


@pytest.fixture
def latest(backend):
    def make(kind, readers=1):
        if backend == "heap":
            return roplat.comm.create_triple_buffer(kind, readers)
        publisher = roplat.ipc.publisher("l", kind)
        return publisher, [roplat.ipc.subscriber("l", kind) for _ in range(readers)]

    return make


@pytest.fixture
def spawn():
    """Starts Python on a script, with `roplat` and all of `support` imported, and pipes."""
    children = []

    def start(script):
        source = "import os, sys, roplat\nfrom support import *\n" + textwrap.dedent(script)
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        environment = os.environ | {"PYTHONPATH": str(HERE)}
        arguments = [sys.executable, "-u", "-W", "ignore::DeprecationWarning", "-c", source]
        children.append(subprocess.Popen(arguments, env=environment, text=True, **pipes))
        return children[-1]

    yield start
    for child in children:
        with child:
            child.kill()


@pytest.fixture
def node():
    """The node `test`, in the global context of the robot `lab`."""
    with roplat.init("lab"), roplat.create_node("test") as node:
        yield node
