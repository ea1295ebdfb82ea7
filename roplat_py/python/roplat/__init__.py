"""A communication runtime for robots.

`roplat.ipc` opens channels between processes, and `roplat.comm` makes them within one. Any
`ctypes.Structure` is a message.
"""

import atexit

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
    InUse,
    InvalidArgument,
    NoSpace,
    NotReady,
    PeerGone,
    PermissionDenied,
    Removed,
    SchemaMismatch,
    Timeout,
)

__all__ = [
    "Closed",
    "Corrupt",
    "Error",
    "Forked",
    "Frame",
    "Full",
    "InUse",
    "InvalidArgument",
    "NoSpace",
    "NotReady",
    "PeerGone",
    "PermissionDenied",
    "Removed",
    "SchemaMismatch",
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
__version__ = _native.VERSION

_native.start_logging()
atexit.register(_native.stop_logging)
