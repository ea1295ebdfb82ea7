"""Each language uses what each offers over Link, on one host and through a router.

Both peers belong to the robot `pairs`. `PEER offer COUNT` is the node `offerer`. Until it is
killed, it

- has the parameters `gain` (1.5, from 0 to 10) and `mode` ("slow"),
- serves `/double`, which doubles the value of a `Metric` and fails with "negative" below zero,
- announces its liveliness, and
- once each has a subscriber, publishes the numbers from 1 to COUNT on `/protobuf` (a `Metric` named
  "né"), `/string` ("né 1") and `/transparent` (that number's `Sample`).

`PEER use COUNT` checks each field of each `Sample`, and prints the lines of `EXPECTED`. It calls
with 1.25 and -1, and reads the parameters after it has set them to (2.5, "fast") and (11, "wild").
"""

import contextlib
import itertools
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
    "rust": [ROOT / "target/debug/pairs-link-peer"],
    "cpp": [BUILT / "pairs_link_peer"],
    "python": [sys.executable, HERE / "link_peer.py"],
}
ROUTER = [ROOT / "target/debug/roplat", "router", "--listen", "tcp/127.0.0.1:0"]

COUNT = 99
NUMBERS = range(1, COUNT + 1)
EXPECTED = {
    "protobuf": [f"né {number} from offerer" for number in NUMBERS],
    "string": [f"né {number} from offerer" for number in NUMBERS],
    "transparent": [f"{number} from offerer" for number in NUMBERS],
    "service": ["né 2.5", "failed"],
    "parameters": ["2.5 fast", "refused", "2.5 fast"],
    "liveliness": ["/nodes/offerer alive", "/nodes/offerer gone"],
}


@pytest.fixture(
    scope="module", params=itertools.product(PEERS, PEERS, ["host", "router"]), ids="-".join
)
def transcript(request):
    """The lines that the user prints. The offerer is killed once the user has seen it alive."""
    offerer, user, route = request.param
    with contextlib.ExitStack() as stack:

        def host():
            return stack.enter_context(tempfile.TemporaryDirectory(dir="/dev/shm"))

        def start(command, directory, **variables):
            variables |= {"ROPLAT_RUNTIME_DIR": directory, "PYTHONPATH": str(BUILT / "python")}
            process = subprocess.Popen(
                command, env=os.environ | variables, stdout=subprocess.PIPE, encoding="utf-8"
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        near = far = host()
        dialling = {}
        if route == "router":
            far, endpoint = host(), start(ROUTER, near).stdout.readline().split()[-1]
            dialling = {"ROPLAT_LINK_PROFILE": "client", "ROPLAT_LINK_CONNECT": endpoint}
        offering = start([*PEERS[offerer], "offer", str(COUNT)], near)
        using = start([*PEERS[user], "use", str(COUNT)], far, **dialling)
        lines = []
        for line in using.stdout:
            lines.append(line.rstrip().split(": ", 1))
            if line.endswith(" alive\n"):
                offering.kill()
        assert using.wait() == 0, lines
        return lines


@pytest.mark.parametrize("subject", EXPECTED)
def test_pair(transcript, subject):
    assert [text for about, text in transcript if about == subject] == EXPECTED[subject]
