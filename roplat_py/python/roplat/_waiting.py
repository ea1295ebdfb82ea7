"""Iterating over ends, and waiting on them under asyncio.

A message is taken only in the step of the task that returns it, so cancelling loses none.
"""

from __future__ import annotations

import contextlib
import math
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Generic, TypeVar

from roplat._native import End, wait_any
from roplat.errors import Closed, PeerGone, SchemaMismatch

T = TypeVar("T")
AnyEnd = TypeVar("AnyEnd", bound="End[Any]")

#: Calls that need not wait let other tasks run after this many seconds, so a flood starves none.
_TURN = 0.001
_turn_ends = 0.0


def iterate(take: Callable[[], T]) -> Iterator[T]:
    """What `take` gives, until the writer has gone or the end is closed."""
    with contextlib.suppress(PeerGone, Closed):
        while True:
            yield take()


class Stream(Generic[T]):
    """`iterate` for asyncio. Unlike a generator, it goes on after a cancelled step."""

    def __init__(self, end: End[T], take: Callable[[float], T]) -> None:
        self._end, self._take = end, take

    def __aiter__(self) -> Stream[T]:
        return self

    async def __anext__(self) -> T:
        try:
            return await until(self._end, self._take, (), None)
        except (PeerGone, Closed):
            raise StopAsyncIteration from None


async def until(
    end: End[Any], call: Callable[..., T], arguments: tuple[Any, ...], timeout: float | None
) -> T:
    """Repeats a waiting `call` with no time to wait, whenever `end` has news."""
    deadline = await begin(timeout)
    while True:
        try:
            return call(*arguments, 0.0)
        except (TimeoutError, SchemaMismatch):
            if time.monotonic() >= deadline:
                raise
        await _news([end], deadline)


async def wait_any_async(ends: Iterable[AnyEnd], timeout: float | None = None) -> AnyEnd:
    """`wait_any` for asyncio."""
    distinct = list(dict.fromkeys(ends))
    deadline = await begin(timeout)
    while True:
        try:
            return wait_any(distinct, 0.0)
        except TimeoutError:
            if time.monotonic() >= deadline:
                raise
        if ready := await _news(distinct, deadline):
            return ready


async def begin(timeout: float | None) -> float:
    """Gives other tasks their turn if it is due, and returns the deadline."""
    import asyncio  # It takes longer to import than all of this package.

    global _turn_ends
    if timeout is not None and math.isnan(timeout):
        raise ValueError("a time in seconds cannot be NaN")
    now = time.monotonic()
    if now >= _turn_ends:
        await asyncio.sleep(0)
        _turn_ends = time.monotonic() + _TURN
    return math.inf if timeout is None else now + timeout


async def _news(ends: Sequence[AnyEnd], deadline: float) -> AnyEnd | None:
    """Gives an end that has news already, or else sleeps until one may have."""
    import asyncio

    loop = asyncio.get_running_loop()
    woken = asyncio.Event()
    with contextlib.ExitStack() as stack:
        for end in ends:
            end._watch(lambda: loop.call_soon_threadsafe(woken.set))
            stack.callback(end._watch, None)
            if (descriptor := end._arm()) is None:
                return end
            # The loop gets a descriptor of its own, since `close` may come at any time.
            descriptor = os.dup(descriptor)
            stack.callback(os.close, descriptor)
            loop.add_reader(descriptor, woken.set)
            stack.callback(loop.remove_reader, descriptor)
        if deadline != math.inf:
            stack.callback(loop.call_later(deadline - time.monotonic(), woken.set).cancel)
        await woken.wait()
    return None
