"""A short soak, and for each of its checks a case that it must refuse."""

import asyncio
import math
from collections import defaultdict
from types import SimpleNamespace

import payload
import pytest
import recordings
import resources
import soak
from accounts import Account
from journal import Broken, Entry, Life
from robot import CAPACITY, Stream


def test_the_robot_survives_each_fault(tmp_path):
    print(*soak.soak(seconds=0, seed=1, output=tmp_path), sep="\n")

    # The nodes tell of the router's death in Link's words, and not with each try in zenoh's.
    logs = "".join(path.read_text() for path in tmp_path.glob("*.log"))
    assert "connection_lost on the local router" in logs
    assert "UnixSocketStream" not in logs and "Query not found" not in logs


def lives(journals, deaths):
    """Each life begins in the round in which the one before it was killed."""
    rounds = [0, *deaths, math.inf]
    return [
        Life(number, rounds[number - 1], rounds[number], {"it": entries})
        for number, entries in enumerate(journals, 1)
    ]


def settle(kind, sent, *got, writer_deaths=(), reader_deaths=(), reader="python"):
    """`sent` has each writer's count or words, and `got` each reader's (life, number, count)."""
    words = [["sent"] * it if isinstance(it, int) else it for it in sent]
    written = [
        [Entry(word, life, number) for number, word in enumerate(it, 1)]
        for life, it in enumerate(words, 1)
    ]
    read = [[Entry("got", *message) for message in it] for it in got]
    everyone = {"cpp": lives(written, writer_deaths), reader: lives(read, reader_deaths)}
    stream = Stream(kind, "it", "cpp", (reader,))
    return +Account(stream, reader, defaultdict(list, everyone), rounds=9).settle()


def test_a_ring_may_lose_only_what_the_killed_held():
    tally = settle("ring", [3], [(1, 1)], [(1, 3)], reader_deaths=[1])
    assert tally == {"received": 2, "in the hands of a killed reader": 1}
    tally = settle("ring", [5, 1], [(1, 1)], [(2, 1)], writer_deaths=[1], reader_deaths=[1])
    assert tally == {"received": 2, "in a ring whose ends were both killed": 4}


BOTH = {"writer_deaths": [1], "reader_deaths": [1]}
WRITER = {"writer_deaths": [1]}


@pytest.mark.parametrize(
    ("complaint", "kind", "sent", "got", "options"),
    [
        ("torn", "ring", [["torn"]], [[]], {}),
        ("nobody sent", "ring", [1], [[(1, 1), (1, 2), (1, 3)]], {}),
        ("1 lost", "ring", [3], [[(1, 1), (1, 3)]], {}),
        ("1 lost", "ring", [3], [[(1, 2)]], {}),
        ("came after", "ring", [3], [[(1, 1)], [(1, 1)]], {"reader_deaths": [1]}),
        ("2 lost", "ring", [4], [[(1, 1)], [(1, 4)]], {"reader_deaths": [1]}),
        ("1 lost", "ring", [2, 1], [[(1, 1), (2, 1)]], WRITER),
        ("2 lost", "ring", [CAPACITY + 3, 1], [[(1, 1)], [(2, 1)]], BOTH),
        ("came after", "latest", [2], [[(1, 2), (1, 1)]], {}),
        ("came", "latest", [4], [[(1, 1), (1, 4, 1)]], {}),
        ("came after", "topic", [2], [[(1, 1), (1, 1)]], {}),
        ("with 0 lost", "topic", [3], [[(1, 1), (1, 3)]], {}),
        ("with 0 lost", "topic", [3], [[(1, 1), (1, 3)]], {"reader": "far-cpp"}),
        ("with 0 lost", "topic", [1, 2], [[(1, 1), (2, 2)]], WRITER),
        ("with 0 lost", "topic", [1, 2], [[(1, 1), (2, 2)]], {"reader": "far-cpp", **WRITER}),
        ("are absent", "topic", [2], [[(1, 1), (1, 2, 5)]], {"reader": "far-cpp"}),
        ("never came", "topic", [2, 1], [[(1, 1), (2, 1)]], WRITER),
        ("ran 2 times", "service", [["answered"]], [[(1, 1), (1, 1)]], {}),
        ("ran 0 times", "service", [["answered"]], [[]], {}),
        ("ran 1 times", "service", [["unsent"]], [[(1, 1)]], {}),
    ],
)
def test_a_wrong_account_is_refused(complaint, kind, sent, got, options):
    with pytest.raises(Broken, match=complaint):
        settle(kind, sent, *got, **options)


def test_a_torn_payload_is_refused():
    first, second = (payload.make(1, number, 4096) for number in (12, 24))
    assert payload.read(first) == (1, 12)
    for torn in (first[:-8] + second[-8:], first[: -payload.STAMP.size], b""):
        with pytest.raises(Broken, match="torn"):
            recordings.check_contents("file", [("it", 1, torn)])


def test_a_recording_must_count_its_gaps():
    first, third = (payload.make(1, number, 0) for number in (1, 3))
    assert recordings.check_contents("file", [("it", 1, first), ("it", 3, third)]) == {"it": 2}
    with pytest.raises(Broken, match="goes from 1"):
        recordings.check_contents("file", [("it", 1, first), ("it", 2, third)])


@pytest.mark.parametrize("quantity", resources.SLACK)
def test_growth_is_refused(quantity):
    step = resources.SLACK[quantity]
    resources.require_flat("it", [{quantity: step * (turn % 3)} for turn in range(40)])
    with pytest.raises(Broken, match="has grown"):
        resources.require_flat("it", [{quantity: step * turn // 4} for turn in range(40)])


def test_silence_is_refused(monkeypatch):
    monkeypatch.setattr(soak, "PATIENCE", 0.1)
    stage = SimpleNamespace(router_port=None, look=list, await_flow=lambda: lambda: ["it"])
    with pytest.raises(Broken, match="nothing has come"):
        asyncio.run(soak.Soak(stage, seconds=0, seed=1).play([]))
