"""The nodes that src/twins.rs describes."""

import ctypes
import struct
import threading

from messages import Sample, Sighting

import roplat

PYBUF_FULL_RO = 0x11C


def sight(memory):
    """The first number in a buffer, and its address."""
    view = (ctypes.c_void_p * 16)()  # A Py_buffer, which starts with the address.
    ctypes.pythonapi.PyObject_GetBuffer(ctypes.py_object(memory), view, PYBUF_FULL_RO)
    sighting = Sighting(ctypes.c_uint64.from_address(view[0]).value, view[0])
    ctypes.pythonapi.PyBuffer_Release(view)
    return sighting


class Source:
    def __init__(self, last):
        self.local = threading.local()
        self.local.last = last

    def process(self):
        tick = roplat.system.tick()
        if tick.number == self.local.last:
            roplat.system.stop()
        return Sample(tick.number, tick.dt, True)


class Scale:
    def __init__(self, offset):
        self.offset = offset

    def process(self, sample, gain):
        assert type(sample) is Sample and type(gain) is float
        return Sample(sample.number + self.offset, sample.value * gain, sample.is_good)


class Sink:
    def __init__(self, out):
        assert isinstance(out, roplat.comm.Producer)
        self.process = out.push


class Digest:
    def __init__(self, name):
        self.name = name

    def process(self, samples, text):
        last = samples[-1] if samples else None
        return self.name + (text or ""), (sample.number for sample in samples), last


class Faulty:
    def __init__(self, fault, log):
        self.fault, self.log = fault, log
        self.enter("constructor")

    def enter(self, method):
        if self.fault == method:
            raise RuntimeError("on purpose")

    def on_init(self):
        self.enter("on_init")
        self.log.push(1)

    def process(self):
        self.enter("process")
        if self.fault == "oddly":
            raise SystemExit(3)
        return Sample.from_buffer_copy(struct.pack("QfB3x", 0, 0, 1 + (self.fault == "invalid")))

    def on_shutdown(self):
        self.log.push(2)
        self.enter("on_shutdown")


class Locator:
    def __init__(self, latest, ring):
        self.latest, self.ring = latest, ring

    def process(self):
        with self.latest.borrow() as latest, self.ring.borrow() as queued:
            return sight(latest), sight(queued)


class Lender:
    def process(self, publisher):
        with publisher.loan() as loan:
            with memoryview(loan) as view, view.cast("B") as cells:
                cells[:] = struct.pack("Q", 5) * 512
            address = sight(loan).address
            loan.commit()
        return address, publisher


class Framer:
    def __init__(self, data, frames):
        self.data, self.frames = data, frames

    def process(self):
        data = self.data.pop()
        self.frames.push((Sample(len(data)), data))


class Token:
    def __init__(self, number, log):
        self.number, self.log = ctypes.c_uint64(number), log

    def __del__(self):
        self.log(self.number.value)


class Maker:
    def __init__(self, destroyed):
        self.destroyed, self.lock = destroyed, threading.RLock()

    def log(self, number):
        with self.lock:
            self.destroyed.push(number)

    def process(self, number):
        token = Token(number, self.log)
        return token, sight(token.number)


class Viewer:
    def process(self, token):
        return sight(token.number)


class Subtract:
    def process(self, left, right):
        return left.number.value - right.number.value


class Reverse:
    def process(self, tokens, more):
        return reversed(tokens if more is None else [*tokens, more])
