"""The robot of the soak: who runs where, and what flows between them.

There are two hosts, that is, runtime directories. `near` has the router and the recorder. All on
`far` dial that router through a proxy, and a bridge on each host carries the channels that cross.

A node is started as `NODE NAME LIFE TASK…`, where LIFE counts its starts. Each task is
`VERB,STREAM,LARGEST,PAUSE` and has a thread. A writer sends the payloads of `payload.py`, and
sleeps for PAUSE milliseconds after every fourth. Every wait but a call's is for ever, so a hang
shows. The Rust node also takes the task `system`, which does all three streams of that name.

A node's output is its journal. It writes each line, `WORD STREAM LIFE NUMBER COUNT`, in one call:

    sent        after the message was accepted
    got         after it was taken; COUNT is `skipped()`, or a topic's `lost` so far
    answered    after a call that was echoed
    unsent      after `NoServer`
    unanswered  after `Timeout` or `ServerGone`
    torn        in place of any of these
"""

import sys
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
ROPLAT = ROOT / "target/debug/roplat"
RUST = (ROOT / "target/debug/robot-node",)
CPP = (ROOT / "build/dev/tests/robot/robot_node",)
PYTHON = (sys.executable, HERE / "node.py")

CAPACITY = 16
"""Of each ring."""

VERBS = {
    "ring": ("push", "pop"),
    "latest": ("set", "get"),
    "topic": ("publish", "subscribe"),
    "service": ("call", "serve"),
}


@dataclass(frozen=True)
class Member:
    host: str
    program: tuple = ()
    """A node's. The others are the `roplat` command."""
    is_mortal: bool = True


MEMBERS = {
    "router": Member("near"),
    "near-bridge": Member("near"),
    "far-bridge": Member("far"),
    "recorder": Member("near"),
    "system": Member("near", RUST),
    "cpp": Member("near", CPP),
    "python": Member("near", PYTHON),
    "far-cpp": Member("far", CPP),
    # These are stopped but never killed, so that leaks add up.
    "old-rust": Member("near", RUST, is_mortal=False),
    "old-cpp": Member("near", CPP, is_mortal=False),
    "old-python": Member("near", PYTHON, is_mortal=False),
    "old-far-rust": Member("far", RUST, is_mortal=False),
}


@dataclass(frozen=True)
class Stream:
    kind: str
    name: str
    writer: str
    readers: tuple
    largest: int = 0
    pause: int = 200

    def crosses_to(self, reader):
        return MEMBERS[self.writer].host != MEMBERS[reader].host


KB, MB = 1 << 10, 1 << 20
STREAMS = [
    Stream("ring", "system/orders", "cpp", ("system",), pause=50),
    Stream("ring", "ring/to-cpp", "old-rust", ("cpp",), pause=100),
    Stream("ring", "ring/to-python", "old-cpp", ("python",), 256 * KB),
    Stream("ring", "ring/to-rust", "old-python", ("system",), 16 * KB),
    Stream("ring", "ring/from-rust", "system", ("old-cpp",), pause=100),
    Stream("ring", "ring/from-cpp", "cpp", ("old-python",), 256 * KB),
    Stream("ring", "ring/from-python", "python", ("old-rust",), 2 * MB),
    Stream("ring", "bridged/out", "python", ("old-far-rust",)),
    Stream("ring", "bridged/far", "old-rust", ("far-cpp",)),
    Stream("ring", "bridged/in", "far-cpp", ("old-python",), 64 * KB, 400),
    Stream("latest", "system/state", "system", ("old-python", "old-cpp", "cpp", "far-cpp")),
    Stream("latest", "latest/camera", "old-cpp", ("python", "system", "old-rust"), 4 * MB, 400),
    Stream("latest", "latest/scan", "python", ("old-cpp", "old-rust", "system"), 16 * KB),
    Stream("topic", "/system/report", "system", ("old-python", "old-cpp", "old-far-rust")),
    Stream("topic", "/from-cpp", "cpp", ("old-rust", "python", "far-cpp"), 16 * KB, 400),
    Stream("topic", "/from-python", "python", ("old-cpp", "system"), 4 * MB, 400),
    Stream("topic", "/from-far", "far-cpp", ("old-python", "system", "old-far-rust"), 64 * KB, 400),
    Stream("topic", "/old/cpp", "old-cpp", ("python", "far-cpp"), pause=400),
    Stream("topic", "/old/python", "old-python", ("cpp", "system")),
    Stream("topic", "/old/far", "old-far-rust", ("old-cpp", "python"), pause=400),
    Stream("service", "/of-rust", "old-python", ("system",), 256 * KB, 400),
    Stream("service", "/of-cpp", "old-far-rust", ("cpp",), pause=800),
    Stream("service", "/of-python", "old-cpp", ("python",), pause=400),
    Stream("service", "/of-far", "old-rust", ("far-cpp",), 16 * KB, 800),
    Stream("service", "/of-old-rust", "python", ("old-rust",), pause=400),
    Stream("service", "/of-old-cpp", "system", ("old-cpp",), pause=400),
    Stream("service", "/of-old-python", "far-cpp", ("old-python",), pause=800),
]

RECORDED = ["ring/to-cpp", "system/state", "latest/scan", "/system/report", "/from-cpp"]


def tasks(node):
    found = set()
    for stream in STREAMS:
        for verb, nodes in zip(VERBS[stream.kind], ([stream.writer], stream.readers), strict=True):
            if node == "system" and node in nodes and "system/" in stream.name:
                found.add("system")
            elif node in nodes:
                found.add(f"{verb},{stream.name},{stream.largest},{stream.pause}")
    return sorted(found)


def bridged(host):
    for stream in STREAMS:
        if stream.kind in ("ring", "latest") and any(map(stream.crosses_to, stream.readers)):
            yield "--send" if MEMBERS[stream.writer].host == host else "--receive"
            yield stream.name


def command(name, life, recording):
    member = MEMBERS[name]
    if member.program:
        return [*member.program, name, str(life), *tasks(name)]
    if name == "router":
        return [ROPLAT, "router", "--listen", "tcp/127.0.0.1:0"]
    if name == "recorder":
        return [ROPLAT, "record", "--robot", "soak", "--output", recording, *RECORDED]
    return [ROPLAT, "bridge", "--robot", "soak", *bridged(member.host)]
