"""The second act: `dashboard.py DEVICE...` starts each program, and talks to it over Link.

A device is a node of the robot `demo`. It publishes a `Metric` on `/devices/<node>`, answers a
string on `/devices/<node>/reset` with a string, announces its liveliness, and spins.
"""

import contextlib
import os
import queue
import subprocess
import sys
import tempfile
import time

import roplat
from roplat.link import LivelinessEvent, Node
from roplat.msgs import Metric

PATIENCE = 60


def show_readings(node: Node, count: int) -> None:
    with node.subscriber("/devices/*", Metric) as readings:
        for _ in range(count):
            metric, info = readings.recv_sample(PATIENCE)
            print(f" {info.sender:<12}{metric.name:<14}{metric.value:6.1f} {metric.unit}")


def play(programs: list[str], stack: contextlib.ExitStack) -> None:
    node = roplat.create_node("dashboard")
    events: queue.SimpleQueue[LivelinessEvent] = queue.SimpleQueue()
    stack.enter_context(node.watch_liveliness("/nodes/*", events.put))

    devices = {}
    for program in programs:
        process = stack.enter_context(subprocess.Popen([program]))
        stack.callback(process.terminate)
        name = events.get(timeout=PATIENCE).name.removeprefix("/nodes/")
        devices[name] = process
        print(f" {name:<12}is online")
    show_readings(node, 3 * len(devices))

    for name in devices:
        with node.create_client(f"/devices/{name}/reset", str, str) as client:
            print(f" {name:<12}answers: {client.call('the demo', PATIENCE)}")
    show_readings(node, 2 * len(devices))

    name, process = next(iter(devices.items()))
    killed = time.monotonic()
    process.kill()
    if (event := events.get(timeout=PATIENCE)) != (f"/nodes/{name}", False):
        sys.exit(f"{name} was killed, and then came {event}")
    print(
        f" {name:<12}was killed, and seen offline {(time.monotonic() - killed) * 1000:.0f} ms later"
    )


def main() -> int:
    print("\nLink: a Python dashboard finds devices by name, with no daemon.")
    with contextlib.ExitStack() as stack:
        # In a directory of its own, the demo meets neither a robot nor another demo.
        directory = tempfile.TemporaryDirectory(prefix="roplat-demo-", dir="/dev/shm")
        os.environ["ROPLAT_RUNTIME_DIR"] = stack.enter_context(directory)
        stack.enter_context(roplat.init("demo"))
        try:
            play(sys.argv[1:], stack)
        except KeyboardInterrupt:
            return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
