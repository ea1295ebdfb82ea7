"""The Python node: `node.py NAME LIFE TASK…`. `robot.py` says what it must do."""

import contextlib
import ctypes
import itertools
import os
import sys
import threading
import time
import traceback

import payload

import roplat

BURST = 4
CAPACITY = 16
CALL_TIMEOUT = 3
Fixed = ctypes.c_uint8 * (payload.FIXED_STAMPS * payload.STAMP.size)
LIFE = int(sys.argv[2])


class Task:
    def __init__(self, text):
        self.verb, self.stream, largest, pause = text.split(",")
        self.largest, self.pause = int(largest), int(pause) / 1000
        self.type = bytes if self.largest else Fixed

    def note(self, word, message, count=0):
        stamp = payload.read(bytes(message))
        word, (life, number) = (word, stamp) if stamp else ("torn", (0, 0))
        os.write(1, f"{word} {self.stream} {life} {number} {count}\n".encode())

    def messages(self):
        for number in itertools.count(1):
            yield payload.make(LIFE, number, self.largest)
            if number % BURST == 0:
                time.sleep(self.pause)

    def typed(self, message):
        return message if self.largest else Fixed.from_buffer_copy(message)

    def push(self):
        end = roplat.ipc.producer(self.stream, self.type, capacity=CAPACITY)
        for message in self.messages():
            while True:
                with contextlib.suppress(roplat.PeerGone):
                    end.wait_ready()
                    end.push(self.typed(message))
                    break
            self.note("sent", message)

    def pop(self):
        end = roplat.ipc.consumer(self.stream, self.type)
        while True:
            with contextlib.suppress(roplat.PeerGone):
                self.note("got", end.pop())

    def set(self):
        end = roplat.ipc.publisher(self.stream, self.type)
        for message in self.messages():
            end.publish(self.typed(message))
            self.note("sent", message)

    def get(self):
        end = roplat.ipc.subscriber(self.stream, self.type)
        while True:
            with contextlib.suppress(roplat.PeerGone):
                self.note("got", end.wait_new(), end.skipped())

    def publish(self):
        end = node.advertise(self.stream, bytes)
        for message in self.messages():
            end.publish(message)
            self.note("sent", message)

    def subscribe(self):
        end = node.subscriber(self.stream, bytes)
        while True:
            self.note("got", end.recv(), end.statistics().lost)

    def call(self):
        client = node.create_client(self.stream, bytes, bytes)
        for request in self.messages():
            try:
                is_echo = client.call(request, CALL_TIMEOUT) == request
                self.note("answered" if is_echo else "torn", request)
            except roplat.NoServer:
                self.note("unsent", request)
            except (roplat.Timeout, roplat.ServerGone):
                self.note("unanswered", request)

    def serve(self):
        def echo(request):
            self.note("got", request)
            return request

        with node.create_service(self.stream, bytes, bytes, echo):
            threading.Event().wait()

    def run(self):
        try:
            getattr(self, self.verb)()
        except Exception:
            traceback.print_exc()
            os._exit(1)


roplat.init("soak")
node = roplat.create_node(sys.argv[1])
for text in sys.argv[3:]:
    threading.Thread(target=Task(text).run).start()
