"""One side of a round trip between two Python processes, on Link or bare zenoh, for `roplat-bench`.

32 bytes go back and forth. Each side answers in its callback, with the number in them plus one.
"""

import argparse
import itertools
import json
import os
import socket
import struct
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

WARM_UP = 10
BATCHES = 60
BATCH = 100

WORDS = struct.Struct("4Q")
DIRECTORY = Path(os.environ["ROPLAT_RUNTIME_DIR"])

Send = Callable[[bytes], object]
#: Takes the function that sends, and gives the callback for the bytes that arrive.
Answerer = Callable[[Send], Callable[[bytes], None]]


def wait_for(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            raise SystemExit("the other side has not come")
        time.sleep(0.02)


def open_roplat(out: str, back: str, answerer: Answerer) -> tuple[Send, Any]:
    import roplat

    roplat.init("bench")
    node = roplat.create_node(back)
    publisher = node.advertise(f"/{out}", bytes)
    subscription = node.subscribe(f"/{back}", bytes, answerer(publisher.publish))
    publisher.wait_for_subscribers(1, timeout=60)
    return publisher.publish, subscription


def open_zenoh(out: str, back: str, answerer: Answerer, route: str) -> tuple[Send, Any]:
    """Two peers. Each message is sent at once, and its callback runs on zenoh's own thread."""
    import zenoh

    note, listens = DIRECTORY / "endpoint", back == "there"
    endpoint = f"unixsock-stream/{DIRECTORY}/socket"
    if route == "tcp":
        with socket.create_server(("127.0.0.1", 0)) as free:
            endpoint = f"tcp/127.0.0.1:{free.getsockname()[1]}"
    if not listens:
        wait_for(note.exists)
    settings = {
        "listen": {"endpoints": [endpoint] if listens else []},
        "connect": {"endpoints": [] if listens else [note.read_text()]},
        "scouting": {"multicast": {"enabled": False}, "gossip": {"autoconnect": []}},
    }
    session = zenoh.open(zenoh.Config.from_json5(json.dumps(settings)))
    if listens:
        note.with_suffix(".draft").write_text(endpoint)
        note.with_suffix(".draft").rename(note)
    block = zenoh.CongestionControl.BLOCK
    publisher = session.declare_publisher(out, congestion_control=block, express=True)
    answer = answerer(publisher.put)
    callback = zenoh.handlers.Callback(lambda it: answer(it.payload.to_bytes()), indirect=False)
    session.declare_subscriber(back, callback)
    wait_for(lambda: publisher.matching_status.matching)
    return publisher.put, session


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("contestant", choices=["roplat", "zenoh-unix", "zenoh-tcp"])
    parser.add_argument("side", choices=["ping", "pong"], help="ping measures and prints")
    job = parser.parse_args()
    is_ping, last = job.side == "ping", 2 * BATCH * (WARM_UP + BATCHES)
    laps, finished = [], threading.Event()

    def answerer(send: Send) -> Callable[[bytes], None]:
        def answer(payload: bytes) -> None:
            number = WORDS.unpack(payload)[0] + 1
            if number % (2 * BATCH) == 0:
                laps.append(time.perf_counter_ns())
            if number <= last + 1:
                send(WORDS.pack(number, number, number, number))
            if number >= last:
                finished.set()

        return answer

    topics = ("there", "back") if is_ping else ("back", "there")
    if job.contestant == "roplat":
        send, handle = open_roplat(*topics, answerer)
    else:
        send, handle = open_zenoh(*topics, answerer, job.contestant.removeprefix("zenoh-"))
    ready, done = DIRECTORY / "ready", DIRECTORY / "done"
    if is_ping:
        wait_for(ready.exists)
        send(WORDS.pack(0, 0, 0, 0))
    else:
        ready.touch()
    if not finished.wait(120):
        raise SystemExit(f"a message was lost after {len(laps)} batches")
    if is_ping:
        timed = laps[WARM_UP - 1 :]
        print(*((end - start) / BATCH for start, end in itertools.pairwise(timed)), sep="\n")
        done.touch()
    wait_for(done.exists)
    handle.close()


if __name__ == "__main__":
    main()
