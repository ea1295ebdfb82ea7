"""Each language writes to each, over both kinds of channel. `make test-pairs` builds the peers.

A reader checks every field of each payload, and prints its number.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
BUILT = ROOT / "build/dev/tests/pairs"
PEERS = {
    "rust": [ROOT / "target/debug/pairs-peer"],
    "cpp": [BUILT / "pairs_peer"],
    "python": [sys.executable, HERE / "peer.py"],
}
COUNT = 499


@pytest.mark.parametrize("payload", ["fixed", "frame"])
@pytest.mark.parametrize("roles", ["producer-consumer", "publisher-subscriber"])
@pytest.mark.parametrize("reader", PEERS)
@pytest.mark.parametrize("writer", PEERS)
def test_pair(writer, reader, roles, payload):
    writes, reads = roles.split("-")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as directory:
        env = {**os.environ, "ROPLAT_RUNTIME_DIR": directory, "PYTHONPATH": str(BUILT / "python")}
        with subprocess.Popen([*PEERS[writer], writes, payload, str(COUNT)], env=env) as writing:
            try:
                command = [*PEERS[reader], reads, payload, str(COUNT)]
                printed = subprocess.check_output(command, env=env, timeout=60)
                assert writing.wait(timeout=60) == 0
            finally:
                writing.kill()

    numbers = [int(line) for line in printed.split()]
    if reads == "consumer":
        assert numbers == list(range(1, COUNT + 1))
    else:
        assert numbers == sorted(set(numbers))
        assert numbers[-1] == COUNT
