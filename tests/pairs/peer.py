"""The Python peer: `peer.py producer|consumer|publisher|subscriber fixed|frame COUNT`."""

import contextlib
import ctypes
import sys
import time
from array import array

from messages import Sample
from samples import sample

import roplat

NAME = "pairs/data"
ROLE, FIXED, COUNT = sys.argv[1], sys.argv[2] == "fixed", int(sys.argv[3])
PAYLOAD = Sample if FIXED else roplat.Frame[Sample, ctypes.c_uint32]


def data(number):
    return array("I", range(number, number + number % 100 * 37))


def write_all(send):
    for number in range(1, COUNT + 1):
        send(sample(number) if FIXED else (sample(number), data(number)))


def read_all(receive):
    with contextlib.suppress(roplat.PeerGone):
        while True:
            payload = receive()
            received = payload if FIXED else payload.header
            assert received == sample(received.number)
            assert FIXED or bytes(payload.data) == bytes(data(received.number))
            print(received.number)


if ROLE == "producer":
    write_all(roplat.ipc.producer(NAME, PAYLOAD, capacity=7).push)
elif ROLE == "publisher":
    publisher = roplat.ipc.publisher(NAME, PAYLOAD)
    while publisher.subscribers() == 0:
        time.sleep(0.001)
    write_all(publisher.publish)
elif ROLE == "consumer":
    read_all(roplat.ipc.consumer(NAME, PAYLOAD).pop)
else:
    read_all(roplat.ipc.subscriber(NAME, PAYLOAD).wait_new)
