"""Runs a whole robot under random faults, and accounts for every message.

Each round has up to four faults, which overlap: `kill -9` and a restart, SIGSTOP, and a link that
is cut or stalled. Then every stream must flow again, and what the processes hold is measured. The
faults are dealt from a shuffled deck, and a run goes through one whole deck at least.

`robot.py` has the robot, and `accounts.py` the rules for each kind of stream.
"""

import argparse
import asyncio
import itertools
import random
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

import recordings
import resources
from accounts import Account
from journal import Broken, require
from proxy import Proxy
from robot import MEMBERS, ROPLAT, STREAMS
from stage import Stage, environment

# Faults and waits are timed in the driver's own ticks, so a pause of the whole machine is no hang.
TICKS_PER_SECOND = 20
PATIENCE = 60
# Longer than the ten seconds after which a silent link is given up.
LONG_FAULT = 12

DECK = [
    *(("kill", name) for name, member in MEMBERS.items() if member.is_mortal),
    *(("stop", name) for name in MEMBERS),
    ("kill twice", "node"),
    ("kill twice", "node"),
    ("cut", "link"),
    ("cut", "link"),
    ("stall", "link"),
    ("stall", "link"),
]
HOST_FILES = {"host", "router.lock", "router.socket", "router.socket.lock"}
MORTAL_NODES = [name for name, member in MEMBERS.items() if member.program and member.is_mortal]


class Soak:
    def __init__(self, stage, seconds, seed):
        self.stage, self.seconds, self.random = stage, seconds, random.Random(seed)
        self.proxy = Proxy(stage.router_port)
        self.began, self.now = time.monotonic(), 0
        self.faults, self.recoveries, self.samples = Counter(), [], defaultdict(list)

    def elapsed(self):
        return time.monotonic() - self.began

    async def tick(self):
        await asyncio.sleep(1 / TICKS_PER_SECOND)
        self.now += 1 / TICKS_PER_SECOND
        self.stage.look()

    def steps(self, kind, name, is_first_deck):
        """What one fault does at which second of its round."""
        stage, uniform = self.stage, self.random.uniform
        begin, length = uniform(0, 0.5), uniform(0.05, 1.5)
        if self.random.random() < 0.04 and not is_first_deck:
            length = LONG_FAULT
        if name == "node":
            name = self.random.choice(MORTAL_NODES)
        # The tools live through the second half, so that their leaks show too.
        is_late = self.elapsed() > self.seconds / 2 and not is_first_deck
        if kind == "kill" and name not in MORTAL_NODES and is_late:
            kind = "stop"
        self.faults[kind] += 1
        with (stage.output / "faults").open("a") as log:
            print(f"round {stage.round}: {kind} {name}, {begin:.2f} + {length:.2f} s", file=log)

        if name == "link":
            return [(begin, getattr(self.proxy, kind)), (begin + length, self.proxy.mend)]
        if kind == "stop":
            send = partial(partial, stage.signal, name)
            return [(begin, send(signal.SIGSTOP)), (begin + length, send(signal.SIGCONT))]
        # A restart comes at once in half of the cases. A second kill meets a node as it opens.
        times = [begin, self.random.choice([0, length])]
        times += [uniform(0, 0.4), 0] if kind == "kill twice" else []
        actions = itertools.cycle([partial(stage.kill, name), partial(stage.start, name)])
        return list(zip(itertools.accumulate(times), actions, strict=False))

    async def play(self, steps):
        began = self.now
        for due, action in sorted(steps, key=lambda step: step[0]):
            while self.now < began + due:
                await self.tick()
            action()

        silent, began = self.stage.await_flow(), self.now
        while names := silent():
            require(self.now < began + PATIENCE, f"after {PATIENCE} s nothing has come:", names)
            await self.tick()
        self.recoveries.append(self.now - began)

        for name, process in self.stage.running.items():
            life = len(self.stage.lives[name])
            self.samples[name, life].append(resources.of_process(process.pid))
        for host in ("near", "far"):
            self.samples[host, 1].append(resources.of_directory(self.stage.hosts / host))
        self.stage.round += 1

    async def run(self):
        stage = self.stage
        stage.proxy_port = await self.proxy.listen()
        try:
            await self.play([(0, partial(stage.start, name)) for name in MEMBERS])
            deck, is_first_deck = self.random.sample(DECK, len(DECK)), True
            while is_first_deck or self.elapsed() < self.seconds:
                count = 4 if is_first_deck else self.random.randint(1, 4)
                hand, deck = deck[:count], deck[count:]
                await self.play([it for card in hand for it in self.steps(*card, is_first_deck)])
                if not deck:
                    deck, is_first_deck = self.random.sample(DECK, len(DECK)), False
            await self.play([])
            await self.end_recording()
        finally:
            stage.close()
            await self.proxy.close()

    async def end_recording(self):
        recorder, began = self.stage.running.pop("recorder"), self.now
        try:
            recorder.terminate()
            while recorder.poll() is None and self.now < began + PATIENCE:
                await self.tick()
            require(recorder.returncode == 0, "the recorder ended with", recorder.returncode)
        finally:
            self.stage.running["recorder"] = recorder

    def audit(self):
        """Gives the lines of the report, or raises `Broken`."""
        stage, median = self.stage, statistics.median(self.recoveries)
        yield f"{self.elapsed():.0f} s, {stage.round} rounds: {listed(self.faults)}"
        yield f"all flowed again after {median:.1f} s, at worst {max(self.recoveries):.1f} s"

        tallies = defaultdict(Counter)
        for stream in STREAMS:
            for reader in stream.readers:
                route = "between hosts" if stream.crosses_to(reader) else "on one host"
                account = Account(stream, reader, stage.lives, stage.round - 1)
                tallies[f"{stream.kind} {route}"] += account.settle()
        yield from (f"{kind}: {listed(tally)}" for kind, tally in sorted(tallies.items()))

        # A recorder that never saw a round end may have written nothing.
        lives = [life for life in stage.lives["recorder"] if life.killed > life.born]
        paths = [stage.path("recorder", "mcap", life.number) for life in lives]
        played = sum(recordings.check(path, stage.hosts / "replay") for path in paths)
        yield f"recordings: {len(paths)} with {played:,} messages, all played"

        for (name, _), samples in self.samples.items():
            if len(samples) >= stage.round / 3 and name not in MORTAL_NODES:
                medians = resources.require_flat(name, samples).items()
                yield f"{name}: " + ", ".join(f"{a:,} → {b:,} {what}" for what, (a, b) in medians)

        for host in (stage.hosts / "near", stage.hosts / "far"):
            subprocess.run([ROPLAT, "clean"], env=environment(host), capture_output=True)
            left = [path.name for path in host.rglob("*") if not path.is_dir()]
            require(set(left) <= HOST_FILES, "roplat clean has left", left)


def listed(tally):
    return ", ".join(f"{count:,} {what}" for what, count in tally.most_common())


def soak(seconds, seed, output):
    """Yields the lines of the report. The journals, logs and recordings go to `output`."""
    with tempfile.TemporaryDirectory(dir="/dev/shm", prefix="roplat-soak-") as hosts:
        run = Soak(Stage(output, Path(hosts)), seconds, seed)
        asyncio.run(run.run())
        yield from run.audit()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("seconds", type=float)
    parser.add_argument("--seed", type=int, default=random.randrange(1 << 32))
    arguments = parser.parse_args()
    output = Path(tempfile.mkdtemp(prefix="roplat-soak-"))
    print(f"seed {arguments.seed}; a run that fails leaves its journals in {output}", flush=True)
    try:
        for line in soak(arguments.seconds, arguments.seed, output):
            print(line, flush=True)
    except Broken as broken:
        sys.exit(f"failed: {broken}")
    shutil.rmtree(output)


if __name__ == "__main__":
    main()
