"""Reads the layouts of ctypes types, and makes types for layouts."""

from __future__ import annotations

import ctypes
import functools
import typing
from types import GenericAlias
from typing import TYPE_CHECKING, Any

from roplat import _native

if TYPE_CHECKING:
    import numpy

#: The first letter of a number's Rust name, by its letter in a buffer's format.
_NUMBERS = dict.fromkeys("bhilq", "i") | dict.fromkeys("cBHILQ", "u") | dict.fromkeys("fd", "f")
CTYPES = (ctypes.Structure, ctypes.Array, ctypes._SimpleCData)


def describe(message_type: Any) -> tuple[str, type | None, type]:
    """The text of a schema, the class of its header, and that of its message or element."""
    container, parts = typing.get_origin(message_type), typing.get_args(message_type)
    if message_type is bytes:
        return "[u8]", None, ctypes.c_uint8
    if container is _native.Slice and len(parts) == 1:
        return f"[{layout(parts[0])}]", None, parts[0]
    if container is _native.Frame and len(parts) == 2:
        return f"Frame<{layout(parts[0])},{layout(parts[1])}>", parts[0], parts[1]
    return layout(message_type), None, message_type


def layout(kind: Any) -> str:
    """The canonical text of a ctypes type, with its versions."""
    if not isinstance(kind, type) or not issubclass(kind, CTYPES):
        raise TypeError(
            f"{kind!r} is no message type; use a ctypes.Structure, bytes, "
            "roplat.Slice[T] or roplat.Frame[Header, T]"
        )
    return _layout(kind)


@functools.lru_cache(maxsize=1024)
def _layout(kind: Any) -> str:
    if issubclass(kind, ctypes.Array):
        return f"[{layout(kind._type_)};{kind._length_}]"
    if issubclass(kind, ctypes._SimpleCData):
        if number := _number(memoryview(kind.from_buffer(bytearray(ctypes.sizeof(kind))))):
            return number
        raise TypeError(f"{kind.__name__} is no number or bool in this machine's byte order")
    for base in kind.__mro__:
        if "_roplat_layout_" in vars(base) and ctypes.sizeof(base) == ctypes.sizeof(kind):
            return str(base._roplat_layout_)
    version = getattr(kind, "_roplat_version_", 1)
    heading = f"{ctypes.sizeof(kind)},{max(ctypes.alignment(kind), 1)}"
    heading += f",v{version:d}" if version != 1 else ""
    return f"{kind.__name__}({heading}){{{','.join(_field(kind, *f) for f in fields(kind))}}}"


def fields(kind: type) -> list[tuple[Any, ...]]:
    """The `_fields_` of a structure, after those that it inherits."""
    return [field for base in reversed(kind.__mro__) for field in vars(base).get("_fields_", ())]


def _field(owner: type, name: str, kind: type, *bits: int) -> str:
    try:
        if bits:
            raise TypeError("Rust has no bit fields")
        if not name.isidentifier():
            raise TypeError("the name is no identifier")
        return f"{name}@{getattr(owner, name).offset}:{layout(kind)}"
    except TypeError as cause:
        raise TypeError(f"{owner.__name__}.{name} cannot be part of a message: {cause}") from None


def _number(view: memoryview) -> str | None:
    """The Rust name of a buffer's items, if they are numbers or bools."""
    code = view.format.lstrip("@=<")
    if code in _NUMBERS:
        return f"{_NUMBERS[code]}{8 * view.itemsize}"
    return "bool" if code == "?" else None


@functools.lru_cache(maxsize=256)
def generate(source: str, variable: bool) -> Any:
    """The message type whose classes the generator's `source` defines."""
    module: dict[str, Any] = {"__name__": "roplat.generated"}
    exec(source, module)
    classes = tuple(module["_roplat_classes_"])
    if not variable:
        return classes[0]
    if classes == (ctypes.c_uint8,):
        return bytes
    return GenericAlias(_native.Slice if len(classes) == 1 else _native.Frame, classes)


def check_value(value: object, kind: type) -> None:
    """Refuses a value that is no `kind`, nor of another class for the same type."""
    if isinstance(value, kind):
        return
    expected = f"expected a {kind.__name__}, not a {type(value).__name__}"
    if not isinstance(value, CTYPES):
        raise TypeError(expected)
    if layout(type(value)) != layout(kind):
        raise TypeError(f"{expected}: {layout(type(value))} is not {layout(kind)}")


def check_items(items: Any, kind: type) -> None:
    """Refuses a buffer that is no array of `kind`."""
    item = _innermost(kind)
    if isinstance(items, memoryview) and items.format == memoryview(items.obj).format:
        items = items.obj  # Only the array under a view knows its structure's name.
    if isinstance(items, CTYPES):
        given = layout(_innermost(type(items)))
    elif not hasattr(items, "dtype"):
        given = _number(memoryview(items)) or f"the format {memoryview(items).format!r}"
    elif items.dtype in (dtype(item), item):  # numpy nests inner arrays when it reads ctypes.
        return
    else:
        given = f"the dtype {items.dtype}"
    if given != layout(item):
        raise TypeError(f"expected an array of {layout(item)}, not one of {given}")


def _innermost(kind: Any) -> Any:
    return _innermost(kind._type_) if issubclass(kind, ctypes.Array) else kind


def dtype(message_type: type) -> numpy.dtype[Any]:
    """The numpy dtype of a fixed-size message, with the field names of the Rust type."""
    import numpy  # Only this function needs it.

    empty = numpy.asarray(_native.empty_batch(message_type))
    return numpy.dtype((empty.dtype, empty.shape[1:]))
