"""A communication runtime for robots.

`roplat.ipc` opens channels between processes, and `roplat.comm` makes them within one. Any
`ctypes.Structure` is a message. `roplat.link` has topics, services and nodes, and `roplat.msgs`
their built-in messages.
"""

import atexit
import importlib
from typing import TYPE_CHECKING

from roplat import _native, comm, ipc
from roplat._native import Frame, Slice, Status, View, from_dict, schema_id, to_dict, wait_any
from roplat._printing import pformat
from roplat._types import dtype
from roplat._waiting import wait_any_async
from roplat.errors import (
    Closed,
    Corrupt,
    Error,
    Forked,
    Full,
    HandlerFailed,
    InUse,
    InvalidArgument,
    NetworkError,
    NoServer,
    NoSpace,
    NotReady,
    PeerGone,
    PermissionDenied,
    Removed,
    SchemaMismatch,
    ServerGone,
    Timeout,
)

__all__ = [
    "Closed",
    "Corrupt",
    "Error",
    "Forked",
    "Frame",
    "Full",
    "HandlerFailed",
    "InUse",
    "InvalidArgument",
    "NetworkError",
    "NoServer",
    "NoSpace",
    "NotReady",
    "PeerGone",
    "PermissionDenied",
    "Removed",
    "SchemaMismatch",
    "ServerGone",
    "Slice",
    "Status",
    "Timeout",
    "View",
    "comm",
    "dtype",
    "from_dict",
    "ipc",
    "pformat",
    "schema_id",
    "to_dict",
    "wait_any",
    "wait_any_async",
]
if _native.HAS_LINK:
    __all__ += ["context", "create_node", "init", "link", "shutdown", "spin"]
__version__ = _native.VERSION

_native.start_logging()
atexit.register(_native.stop_logging)
if _native.HAS_LINK:
    atexit.register(importlib.import_module("roplat._link").stop_callbacks)

if TYPE_CHECKING:
    from roplat import link
    from roplat import msgs as msgs
    from roplat.link import context, create_node, init, shutdown, spin
else:

    def __getattr__(name: str) -> object:
        """Imports Link when it is first used, so a program with only channels starts quickly."""
        if name in ("link", "msgs"):
            return importlib.import_module(f"roplat.{name}")
        if name in ("context", "create_node", "init", "shutdown", "spin"):
            return getattr(importlib.import_module("roplat.link"), name)
        raise AttributeError(f"module 'roplat' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
