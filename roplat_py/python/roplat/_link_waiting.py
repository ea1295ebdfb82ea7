"""Spinning, and waiting on Link under asyncio.

A message is taken only in the step of the task that returns it, so cancelling loses none.
"""

from __future__ import annotations

import contextlib
import math
import os
import signal
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from roplat._waiting import begin
from roplat.errors import Closed, Timeout

if TYPE_CHECKING:
    from roplat._link import Call, Context, Subscriber

T = TypeVar("T")

#: How often a wait looks whether its context or client has been closed, in seconds.
_NAP = 0.05


def spin(context: Context) -> None:
    terminated = []
    with contextlib.ExitStack() as stack:
        is_main = threading.current_thread() is threading.main_thread()
        if is_main and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
            signal.signal(signal.SIGTERM, lambda *_: terminated.append(True))
            stack.callback(signal.signal, signal.SIGTERM, signal.SIG_DFL)
        while not (terminated or context.closed):
            time.sleep(_NAP)


async def receive(
    subscriber: Subscriber[Any], take: Callable[[], T | None], timeout: float | None
) -> T:
    deadline = await begin(timeout)
    while (message := take()) is None:
        if (left := deadline - time.monotonic()) <= 0:
            raise Timeout("timed out")
        if (descriptor := subscriber._arm()) is not None:
            try:
                # A silence is noticed only by looking.
                await _readable(descriptor, min(left, (subscriber._deadline or math.inf) / 8))
            finally:
                subscriber._disarm()
    return message


class Messages(Generic[T]):
    """A subscriber's messages until it is closed. It goes on after a cancelled step."""

    def __init__(self, subscriber: Subscriber[T]) -> None:
        self._subscriber = subscriber

    def __aiter__(self) -> Messages[T]:
        return self

    async def __anext__(self) -> T:
        try:
            return await receive(self._subscriber, self._subscriber.try_recv, None)
        except Closed:
            raise StopAsyncIteration from None


async def finish(call: Call[T]) -> T:
    try:
        await begin(None)
        while (reply := call.poll()) is None:
            await _readable(call.fileno(), _NAP)
        return reply
    finally:
        call.cancel()


async def _readable(descriptor: int, seconds: float) -> None:
    """Sleeps until the descriptor is readable, or for so long."""
    import asyncio

    loop, woken = asyncio.get_running_loop(), asyncio.Event()
    with contextlib.ExitStack() as stack:
        # The loop gets a descriptor of its own, since `close` may come at any time.
        own = os.dup(descriptor)
        stack.callback(os.close, own)
        loop.add_reader(own, woken.set)
        stack.callback(loop.remove_reader, own)
        if seconds != math.inf:
            stack.callback(loop.call_later(seconds, woken.set).cancel)
        await woken.wait()
