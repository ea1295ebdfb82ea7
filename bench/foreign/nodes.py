"""The Python nodes of the trials."""

import ctypes
import time

from declared import Joints


class Scale:
    def process(self, joints: Joints) -> Joints:
        joints.a *= 0.5
        return joints


class Loop:
    def process(self, samples: int, calls: int) -> None:
        # An empty message is the cheapest fresh one that Python can make.
        process, fresh = Scale().process, Joints
        for _ in range(samples):
            start = time.perf_counter_ns()
            for _ in range(calls):
                process(fresh())
            print((time.perf_counter_ns() - start) / calls)


class Touch:
    def __init__(self, size: int) -> None:
        self.size = size

    def process(self, given: bytearray | None) -> bytearray:
        data = bytearray(self.size) if given is None else given
        data[0] = data[-1] = data[0] ^ 1
        return data


class Sleeper:
    def __init__(self, holds_the_gil: bool) -> None:
        self.libc = (ctypes.PyDLL if holds_the_gil else ctypes.CDLL)(None)

    def process(self) -> None:
        self.libc.sleep(1)
