"""Channels between processes, on shared memory and with no daemon.

Either side may start first, and opening never waits. `name` is a name such as `lab/pose`, or a
URI. A reader that is given no type takes the channel's. All functions take:

- `kept_views`: how many loans or borrows lie in the channel at once. Each reserves a block.
- `directory`: where to meet, in place of `ROPLAT_RUNTIME_DIR` or the user's default.
- `group`: the id of a group that shares the directory, as `ROPLAT_RUNTIME_GROUP` gives it.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, TypeVar

from roplat import _native
from roplat._native import Consumer, Observer, Producer, Publisher, Subscriber, uri
from roplat.comm import KEPT_VIEWS

if TYPE_CHECKING:
    import typing_extensions

    T = typing_extensions.TypeVar("T", default=Any)
else:
    T = TypeVar("T")

__all__ = ["consumer", "observer", "producer", "publisher", "subscriber", "uri"]


def producer(
    name: str,
    message_type: type[T],
    *,
    capacity: int | None = None,
    payload_bytes: int = 0,
    kept_views: int = KEPT_VIEWS,
    directory: str | os.PathLike[str] | None = None,
    group: int | None = None,
) -> Producer[T]:
    """Opens the writing end of a ring, which holds 1,024 small messages or else `capacity`.

    `payload_bytes` is the size of variable payloads to make room for at once.
    """
    return _native.open(
        Producer,
        name,
        message_type,
        directory,
        group,
        kept_views,
        capacity=capacity,
        payload_bytes=payload_bytes,
    )


def consumer(
    name: str,
    message_type: type[T] | None = None,
    *,
    kept_views: int = KEPT_VIEWS,
    directory: str | os.PathLike[str] | None = None,
    group: int | None = None,
) -> Consumer[T]:
    """Opens the reading end of a ring."""
    return _native.open(Consumer, name, message_type, directory, group, kept_views)


def publisher(
    name: str,
    message_type: type[T],
    *,
    payload_bytes: int = 0,
    kept_views: int = KEPT_VIEWS,
    directory: str | os.PathLike[str] | None = None,
    group: int | None = None,
) -> Publisher[T]:
    """Opens the writing end of a latest-value channel.

    `payload_bytes` is the size of variable payloads to make room for at once.
    """
    return _native.open(
        Publisher, name, message_type, directory, group, kept_views, payload_bytes=payload_bytes
    )


def subscriber(
    name: str,
    message_type: type[T] | None = None,
    *,
    kept_views: int = KEPT_VIEWS,
    directory: str | os.PathLike[str] | None = None,
    group: int | None = None,
) -> Subscriber[T]:
    """Opens a reading end of a latest-value channel."""
    return _native.open(Subscriber, name, message_type, directory, group, kept_views)


def observer(
    name: str,
    message_type: type[T] | None = None,
    *,
    history: int | None = None,
    kept_views: int = KEPT_VIEWS,
    directory: str | os.PathLike[str] | None = None,
    group: int | None = None,
) -> Observer[T]:
    """Opens an observer of either kind of channel, for which `history` messages are kept."""
    return _native.open(Observer, name, message_type, directory, group, kept_views, history=history)
