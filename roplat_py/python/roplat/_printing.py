"""Readable text for messages."""

import ctypes
from typing import Any

from roplat import _native
from roplat._types import fields

#: Of a longer array, only this many items are shown.
_SHOWN = 16


def pformat(message: Any) -> str:
    """A message as one line, such as `Pose(x=1.0, q=[0.0, 1.0])`. Long arrays are cut short."""
    if isinstance(message, _native.Frame):
        return f"Frame(header={pformat(message.header)}, data={_items(message)})"
    if isinstance(message, ctypes.Array | _native.Slice):
        return _items(message)
    if isinstance(message, ctypes._SimpleCData):
        return repr(message.value)
    if not isinstance(message, ctypes.Structure):
        return repr(message)
    kind = type(message)
    if not hasattr(kind, "_roplat_layout_"):
        names = [name for name, *_ in fields(kind)]
    elif not (names := list(getattr(kind, "__match_args__", ()))):
        return repr(message)  # A generated enum or bounded type.
    values = ", ".join(f"{name}={pformat(getattr(message, name))}" for name in names)
    return f"{kind.__name__}({values})"


def _items(array: Any) -> str:
    shown = [pformat(array[index]) for index in range(min(len(array), _SHOWN))]
    rest = [f"… {len(array) - _SHOWN} more"] if len(array) > _SHOWN else []
    return f"[{', '.join(shown + rest)}]"
