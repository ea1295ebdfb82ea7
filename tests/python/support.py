"""Messages and helpers that the tests, and the processes that they start, share."""

import ctypes
import queue
import threading
import time
from concurrent.futures import Future

import roplat

#: How long a test waits for something that must happen.
PATIENCE = 30.0


class Pose(ctypes.Structure):
    _fields_ = [("seq", ctypes.c_uint64), ("x", ctypes.c_double), ("q", ctypes.c_float * 3)]


class Info(ctypes.Structure):
    _fields_ = [("width", ctypes.c_uint32), ("height", ctypes.c_uint16)]


class Image(ctypes.Structure):
    """Too large for a slot, so it lies in a block."""

    _fields_ = [("info", Info), ("pixels", ctypes.c_uint8 * 64 * 32)]


Camera = roplat.Frame[Info, ctypes.c_uint8]


def eventually(condition):
    """Polls until `condition` gives something true, and returns that."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.001)
    return result


def in_thread(call):
    """Starts `call` in a daemon thread, and gives the future of its outcome."""
    future = Future()

    def run():
        try:
            future.set_result(call())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def is_waited_on(end):
    try:
        end.status()
    except roplat.InUse:
        return True
    return False


def waiting_calls():
    """Each call that can wait, by name: its end, the call, and the peer that keeps it waiting."""
    calls = {}
    for name in ["pop", "wait", "wait_any", "push", "wait_ready"]:
        producer, consumer = roplat.comm.create_ring_buffer(Pose, 1)
        if name in ("push", "wait_ready"):
            producer.push(Pose())
            calls[name] = producer, getattr(producer, name), consumer
        else:
            calls[name] = consumer, getattr(consumer, name, None), producer
    publisher, (subscriber,) = roplat.comm.create_triple_buffer(Pose)
    calls["wait_new"] = subscriber, subscriber.wait_new, publisher
    end, push, peer = calls["push"]
    calls["push"] = end, lambda timeout=None: push(Pose(), timeout), peer
    watched, _, peer = calls["wait_any"]
    calls["wait_any"] = watched, lambda timeout=None: roplat.wait_any([watched], timeout), peer
    return calls


WAITING_CALLS = ["pop", "wait", "wait_any", "push", "wait_ready", "wait_new"]


class Inbox(queue.SimpleQueue):
    """A callback that keeps what it is given."""

    def __call__(self, *arguments):
        self.put(arguments[0] if len(arguments) == 1 else arguments)

    def take(self):
        return self.get(timeout=PATIENCE)


def diagnostic(node, kind):
    """Waits for the node's diagnostic of a kind."""
    return eventually(lambda: next((it for it in node.diagnostics() if it.kind == kind), None))
