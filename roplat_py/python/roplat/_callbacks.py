"""The rare paths of a callback: it is `async`, or it has raised."""

from __future__ import annotations

import _thread
import inspect
import logging
import threading
import traceback
from collections.abc import Callable
from typing import Any

from roplat.errors import Closed

#: How often a thread that waits for an event loop looks whether that has been closed, in seconds.
_NAP = 0.05


class _Withdrawn(Exception):
    """The handle was closed before the loop got to the call, or the loop has cancelled it."""


def adapt(function: object, is_open: Callable[[], bool]) -> Callable[..., Any]:
    """What Link's thread calls for `function`."""
    if not callable(function):
        raise TypeError(f"a callback must be callable, and {function!r} is not")
    if inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(
        type(function).__call__
    ):
        return _on_running_loop(function, is_open)
    return function


def _on_running_loop(
    function: Callable[..., Any], is_open: Callable[[], bool]
) -> Callable[..., Any]:
    """Runs each call as a task and waits for it, so they come one at a time, as plain ones do."""
    import asyncio
    from concurrent import futures

    try:
        loop, home = asyncio.get_running_loop(), threading.get_ident()
    except RuntimeError:
        raise RuntimeError("an async callback must be given within a running event loop") from None

    def call(*arguments: object) -> Any:
        if threading.get_ident() == home:
            raise RuntimeError("the loop cannot wait for its own task; use asyncio.to_thread")
        outcome: futures.Future[Any] = futures.Future()
        # The loop holds its tasks only weakly.
        tasks = []

        async def run() -> None:
            try:
                if not is_open():
                    raise _Withdrawn
                outcome.set_result(await function(*arguments))
            except Exception as error:
                outcome.set_exception(error)

        def start() -> None:
            tasks.append(loop.create_task(run()))
            tasks[0].add_done_callback(lambda _: outcome.cancel())

        loop.call_soon_threadsafe(start)
        while not loop.is_closed():
            try:
                outcome.exception(_NAP)
            except futures.TimeoutError:
                continue
            except futures.CancelledError:
                break
            return outcome.result()
        raise _Withdrawn

    return call


def explain(error: BaseException, with_traceback: bool, is_ending: bool) -> str | None:
    """One line for the diagnostic, or `None` if the callback is not at fault."""
    if isinstance(error, _Withdrawn) or (is_ending and isinstance(error, Closed)):
        return None
    if isinstance(error, KeyboardInterrupt):
        _thread.interrupt_main()
    elif with_traceback:
        logging.getLogger("roplat.link").error("a callback has raised", exc_info=error)
    text = f"raised {type(error).__name__}: {error}".removesuffix(": ")
    for frame, line in list(traceback.walk_tb(error.__traceback__))[-1:]:
        text += f" at {frame.f_code.co_filename}:{line}"
    return text
