"""Nodes that only Python can have."""

import ctypes
import sys

import messages

import roplat


class Odd:
    def process(self, value):
        pass


class Waiting:
    async def process(self):
        pass


class Evaluate:
    def __init__(self, expression):
        self.expression = expression

    def process(self):
        return eval(self.expression, {"sys": sys, "roplat": roplat, "messages": messages})


class Hog:
    def __init__(self, entered, wait):
        self.entered, self.wait = entered, wait

    def process(self):
        if roplat.system.tick().number == 0:
            return object()
        # Unlike CDLL, this keeps the GIL during a call.
        libc, byte = ctypes.PyDLL(None), ctypes.create_string_buffer(1)
        libc.write(self.entered, byte, 1)
        libc.read(self.wait, byte, 1)
        return None
