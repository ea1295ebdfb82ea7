"""Times the `roplat` command from its start to its exit, for `roplat-bench`.

`command.py PROGRAM ARGUMENT…` runs it beside a robot of 200 channels, and 20 nodes with 10 topics
each. `command.py PROGRAM flood pub|echo|record|play` gives that tool's time per message.
"""

import ctypes
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import roplat

RUNS, MESSAGES = 5, 200_000
DIRECTORY = Path(os.environ["ROPLAT_RUNTIME_DIR"])
TEXT = DIRECTORY / "text"


class Pose(ctypes.Structure):
    _fields_ = [(name, ctypes.c_double) for name in ("x", "y", "z", "yaw")]


POSE = Pose(1.25, -20.5, 0.001, 3.14159)
BURST = (Pose * 200)(*[POSE] * 200)


def robot() -> Iterator[Any]:
    """Gives what must be kept."""
    for index in range(200):
        yield (publisher := roplat.ipc.publisher(f"lab/pose{index}", Pose))
        publisher.publish(POSE)
    roplat.init("bench")
    for index in range(20):
        yield (node := roplat.create_node(f"node{index}"))
        node.parameters().declare("gain", 1.5)
        yield node.create_service(f"/node{index}/shout", str, str, str.upper)
        yield node.subscribe(f"/node{index}/say", str, len)
        for topic in range(10):
            yield (publisher := node.advertise(f"/node{index}/pose{topic}", Pose, latched=True))
            publisher.publish(POSE)


def timed(command: list[str]) -> int:
    start = time.perf_counter_ns()
    subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    return time.perf_counter_ns() - start


def drained(command: list[str], count: int) -> float:
    """The time per message of a command that writes the ring `flood`."""
    with roplat.ipc.consumer("flood", Pose) as consumer, TEXT.open() as text:
        start, left = time.perf_counter_ns(), count
        with subprocess.Popen(command, stdin=text, stdout=subprocess.DEVNULL):
            while left:
                consumer.wait(60)
                left -= len(consumer.try_pop_batch())
            return (time.perf_counter_ns() - start) / count


def watched(command: list[str]) -> float:
    """The processor time of an observer of the ring `flood`, at some 200,000 messages a second."""
    with (
        roplat.ipc.producer("flood", Pose) as producer,
        roplat.ipc.consumer("flood", Pose) as consumer,
        TEXT.open("w") as text,
    ):
        tool = subprocess.Popen(command, stdout=text, stderr=subprocess.DEVNULL)
        time.sleep(0.2)
        for _ in range(MESSAGES // len(BURST)):
            producer.try_push_batch(BURST)
            consumer.try_pop_batch()
            time.sleep(0.001)
        time.sleep(0.1)
        tool.terminate()
        usage = os.wait4(tool.pid, 0)[2]
    return (usage.ru_utime + usage.ru_stime) * 1e9


def flood(program: str, tool: str) -> float:
    recording = str(DIRECTORY / "flood.mcap")
    if tool == "pub":
        TEXT.write_text(f"{json.dumps(roplat.to_dict(POSE))}\n" * MESSAGES)
        return drained([program, "pub", "flood", "-"], MESSAGES)
    if tool == "echo":
        return watched([program, "echo", "flood", "--json"]) / TEXT.read_text().count("\n")
    nanos = watched([program, "record", "flood", "--json", "--output", recording])
    count = json.loads(TEXT.read_text())[0]["messages"]
    if tool == "record":
        return nanos / count
    return drained([program, "play", recording, "--rate", "inf"], count)


def main() -> None:
    command = sys.argv[1:]
    if command[1] == "flood":
        print(flood(command[0], command[2]))
        return
    kept = list(robot())
    print(*(timed(command) for _ in range(RUNS)), sep="\n")
    for handle in reversed(kept):
        handle.close()


if __name__ == "__main__":
    main()
