"""The ends of channels, and channels within one process."""

from __future__ import annotations

import operator
from typing import TypeVar

from roplat import _native
from roplat._native import (
    KEPT_VIEWS,
    Borrow,
    Consumer,
    End,
    Loan,
    Nothing,
    Observer,
    Producer,
    Publisher,
    Reader,
    Subscriber,
    Writer,
    wait_any,
)
from roplat._waiting import wait_any_async

__all__ = [
    "KEPT_VIEWS",
    "Borrow",
    "Consumer",
    "End",
    "Loan",
    "Nothing",
    "Observer",
    "Producer",
    "Publisher",
    "Reader",
    "Subscriber",
    "Writer",
    "create_ring_buffer",
    "create_triple_buffer",
    "wait_any",
    "wait_any_async",
]

T = TypeVar("T")


def create_ring_buffer(
    message_type: type[T], capacity: int, *, payload_bytes: int = 0, kept_views: int = KEPT_VIEWS
) -> tuple[Producer[T], Consumer[T]]:
    """Makes a ring that holds exactly `capacity` messages."""
    ends = _native.create(message_type, operator.index(capacity), 1, payload_bytes, kept_views)
    producer, (consumer,) = ends
    return producer, consumer


def create_triple_buffer(
    message_type: type[T], readers: int = 1, *, payload_bytes: int = 0, kept_views: int = KEPT_VIEWS
) -> tuple[Publisher[T], list[Subscriber[T]]]:
    """Makes a latest-value channel with `readers` subscribers."""
    return _native.create(message_type, None, readers, payload_bytes, kept_views)
