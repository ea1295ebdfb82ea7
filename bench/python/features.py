"""One side of a trial of Python's other calls, for `roplat-bench`: `features.py FEATURE ping|pong`.

The steps are those of the Rust that it is compared with, on messages of 32 bytes. `ping` prints the
time of one step for each batch.
"""

import ctypes
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

import roplat

WARM_UP, BATCHES, STEPS = 10, 40, 1024
DONE = Path(os.environ["ROPLAT_RUNTIME_DIR"], "done")

#: Takes `STEPS` steps.
Batch = Callable[[], None]


class Words(ctypes.Structure):
    _fields_ = [("number", ctypes.c_uint64), ("rest", ctypes.c_uint64 * 3)]


def latest(pings: bool) -> Batch:
    out = roplat.ipc.publisher("there" if pings else "back", Words)
    back = roplat.ipc.subscriber("back" if pings else "there", Words)
    message = Words()
    if pings:
        out.publish(message)

    def batch() -> None:
        for _ in range(STEPS):
            while not back.has_new():
                pass
            message.number = back.get_latest().number + 1
            out.publish(message)

    return batch


def stream(pings: bool) -> Batch:
    end = (roplat.ipc.consumer if pings else roplat.ipc.producer)("stream", Words)
    message = Words()

    def receive() -> None:
        for _ in range(STEPS):
            while end.try_pop() is None:
                pass

    def send() -> None:
        for _ in range(STEPS):
            while not end.try_push(message):
                pass

    return receive if pings else send


def batches(pings: bool) -> Batch:
    end = (roplat.ipc.consumer if pings else roplat.ipc.producer)("stream", Words)
    messages = memoryview((Words * STEPS)())

    def receive() -> None:
        left = STEPS
        while left:
            left -= len(end.try_pop_batch(left))

    def send() -> None:
        sent = 0
        while sent < STEPS:
            sent += end.try_push_batch(messages[sent:])

    return receive if pings else send


def link_stream(pings: bool) -> Batch:
    roplat.init("bench")
    node, message = roplat.create_node("ping" if pings else "pong"), Words()
    end = (node.subscriber if pings else node.advertise)("/stream", Words)
    if not pings:
        end.wait_for_subscribers(1, timeout=60)

    def receive() -> None:
        for _ in range(STEPS):
            end.recv(60)

    def send() -> None:
        for _ in range(STEPS):
            end.publish(message)

    return receive if pings else send


def link_call(pings: bool) -> Batch:
    roplat.init("bench")
    node, message = roplat.create_node("ping" if pings else "pong"), Words()
    if not pings:
        service = node.create_service("/echo", Words, Words, lambda request: request)
        return lambda: service and None
    client = node.create_client("/echo", Words, Words)

    def call() -> None:
        for _ in range(STEPS):
            client.call(message, 60)

    return call


def main() -> None:
    features = {it.__name__: it for it in (latest, stream, batches, link_stream, link_call)}
    pings = sys.argv[2] == "ping"
    batch, times = features[sys.argv[1]](pings), []
    for _ in range(WARM_UP + BATCHES):
        start = time.perf_counter_ns()
        batch()
        times.append((time.perf_counter_ns() - start) / STEPS)
    if pings:
        print(*times[WARM_UP:], sep="\n")
        DONE.touch()
    while not DONE.exists():
        time.sleep(0.02)


if __name__ == "__main__":
    main()
