"""What Link announces of a Python type."""

from __future__ import annotations

from typing import Any

from roplat._records import Encoding, MessageType
from roplat._types import CTYPES


def describe(kind: Any) -> MessageType | None:
    """What endpoints of this type announce, or `None` for a ctypes type, which has a layout."""
    if isinstance(kind, MessageType):
        return kind
    if kind is bytes:
        return MessageType(Encoding.BYTES, "bytes")
    if kind is str:
        return MessageType(Encoding.TEXT, "string")
    if type(kind) is not type and isinstance(kind, type):
        if hasattr(kind, "FromString") and hasattr(kind, "DESCRIPTOR"):
            descriptor = kind.DESCRIPTOR
            return MessageType(Encoding.PROTOBUF, descriptor.full_name, _schema(descriptor.file))
        if isinstance(kind, tuple(map(type, CTYPES))):
            return None
    raise TypeError(
        f"{kind!r} cannot be sent over Link; use a protobuf class, str, bytes or a ctypes type"
    )


def _schema(file: Any) -> bytes:
    """A `FileDescriptorSet` of the file, after all that it imports."""
    from google.protobuf.descriptor_pb2 import FileDescriptorSet

    files, seen = FileDescriptorSet(), set()

    def add(file: Any) -> None:
        if file.name not in seen:
            seen.add(file.name)
            for imported in file.dependencies:
                add(imported)
            file.CopyToProto(files.file.add())

    add(file)
    return bytes(files.SerializeToString())


def check_protobuf(value: object, name: str) -> None:
    """Refuses all but a message of this name, from whichever copy of its class."""
    if isinstance(value, type):
        raise TypeError(f"expected a {name}, not the class {value.__name__}")
    given = getattr(getattr(value, "DESCRIPTOR", None), "full_name", type(value).__name__)
    if given != name:
        raise TypeError(f"expected a {name}, not a {given}")
