"""The built-in messages: the protobuf packages `openember.msgs.*.v1`.

Each message, enum and enum value is here by its name, and in its package:
`roplat.msgs.NodeHeartbeat` is `roplat.msgs.node.v1.NodeHeartbeat`.

They are made from Link's own descriptors, with whichever protobuf runtime is installed, and in a
pool of their own. So they never clash with a copy that protoc has generated.
"""

from __future__ import annotations

import sys
from types import ModuleType
from typing import TYPE_CHECKING, Any

from roplat._link import built_in_descriptors

try:
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
    from google.protobuf.internal.enum_type_wrapper import EnumTypeWrapper
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("roplat.msgs needs protobuf: pip install protobuf") from error

if TYPE_CHECKING:

    def __getattr__(name: str) -> Any: ...


def _package(name: str) -> ModuleType:
    """The module of this name below this one, which an `import` then finds too."""
    if name not in sys.modules:
        parent, _, last = name.rpartition(".")
        sys.modules[name] = vars(_package(parent))[last] = ModuleType(name)
    return sys.modules[name]


def _define() -> list[str]:
    sets = map(descriptor_pb2.FileDescriptorSet.FromString, built_in_descriptors())
    files = {file.name: file for files in sets for file in files.file}
    pool = descriptor_pool.DescriptorPool()
    # protobuf 4.22 has replaced the method by the function.
    class_of = (
        getattr(message_factory, "GetMessageClass", None)
        or message_factory.MessageFactory(pool).GetPrototype  # type: ignore[attr-defined]
    )
    defined: dict[str, Any] = {}
    for name, source in files.items():
        pool.AddSerializedFile(source.SerializeToString())
        file = pool.FindFileByName(name)
        members = {name: class_of(message) for name, message in file.message_types_by_name.items()}
        for message in members.values():
            message.__module__ = __name__  # For pickle.
        for enum in file.enum_types_by_name.values():
            members[enum.name] = EnumTypeWrapper(enum)
            members |= {value.name: value.number for value in enum.values}
        package = _package(file.package.replace("openember.msgs", __name__))
        vars(package).update(members, DESCRIPTOR=file)
        defined |= members
    globals().update(defined)
    return sorted(defined)


__all__ = _define()
