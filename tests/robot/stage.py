"""Starts, stops and kills the robot's processes, and reads their journals."""

import ctypes
import os
import signal
import subprocess

import robot
from journal import Life, require
from robot import MEMBERS

PR_SET_PDEATHSIG = 1
STOPPED_IN_A_LOCK = "is locked by a process that has been stopped"


def die_with_parent():
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


def environment(directory, **variables):
    others = {name: value for name, value in os.environ.items() if not name.startswith("ROPLAT_")}
    return others | variables | {"ROPLAT_RUNTIME_DIR": str(directory)}


class Stage:
    def __init__(self, output, hosts):
        self.output, self.hosts = output, hosts
        self.proxy_port = None
        self.round = 0
        self.lives = {name: [] for name in MEMBERS}
        self.running = {}
        self.journals = {}

    def path(self, name, suffix, life=None):
        return self.output / f"{name}.{life or len(self.lives[name])}.{suffix}"

    def start(self, name):
        if name in self.running:
            return
        host, life = MEMBERS[name].host, Life(len(self.lives[name]) + 1, self.round)
        self.lives[name].append(life)
        dialling = {
            "ROPLAT_LINK_PROFILE": "client",
            "ROPLAT_LINK_CONNECT": f"tcp/127.0.0.1:{self.proxy_port}",
        }
        with self.path(name, "out").open("a") as out, self.path(name, "log").open("a") as log:
            self.running[name] = subprocess.Popen(
                robot.command(name, life.number, self.path(name, "mcap")),
                env=environment(self.hosts / host, **(dialling if host == "far" else {})),
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=log,
                preexec_fn=die_with_parent,
            )
        if MEMBERS[name].program:
            self.journals[name] = self.path(name, "out").open()

    def signal(self, name, number):
        if name in self.running:
            self.running[name].send_signal(number)

    def kill(self, name):
        if process := self.running.pop(name, None):
            process.kill()
            process.wait()
            self.lives[name][-1].killed = self.round
        if journal := self.journals.pop(name, None):
            with journal:
                self.lives[name][-1].read(journal.read())

    def close(self):
        for name in list(self.running):
            self.kill(name)

    def look(self):
        """Reads the journals on, and checks that no process has ended by itself."""
        for name, journal in self.journals.items():
            self.lives[name][-1].read(journal.read())
        for name, process in list(self.running.items()):
            if process.poll() is not None:
                log = self.path(name, "log").read_text()
                # The manual says that an open can fail so.
                require(STOPPED_IN_A_LOCK in log, name, "ended with", process.returncode, log)
                self.kill(name)
                self.start(name)

    def router_port(self):
        line = self.path("router", "out").read_text()
        is_listening = "router" in self.running and line.endswith("\n")
        return int(line.rsplit(":", 1)[1]) if is_listening else None

    def newest(self, name, stream):
        return next(reversed(self.lives[name][-1].entries[stream.name]), None)

    def recorded_bytes(self):
        path = self.path("recorder", "mcap")
        return path.stat().st_size if path.exists() else 0

    def await_flow(self):
        """Gives a function that names what has not yet carried a message that is sent from now."""
        waiting = {}
        for stream in robot.STREAMS:
            # The next one may be on its way already.
            mark = len(self.lives[stream.writer][-1].entries[stream.name]) + 1
            for reader in [stream.writer] if stream.kind == "service" else stream.readers:
                waiting[stream, reader] = (len(self.lives[stream.writer]), mark)
        sizes = {self.recorded_bytes()}

        def has_flowed(stream, reader):
            it = self.newest(reader, stream)
            return (
                it
                and it.word in ("got", "answered")
                and (it.life, it.number) > waiting[stream, reader]
            )

        def silent():
            for key in [key for key in waiting if has_flowed(*key)]:
                del waiting[key]
            sizes.add(self.recorded_bytes())
            names = [f"{stream.name} to {reader}" for stream, reader in waiting]
            # A new file grows by its header first.
            return names + ["the recording"] * (len(sizes) < 4)

        return silent
