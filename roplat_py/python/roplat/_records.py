"""Link's plain values. Where an enum is due, its member's name does too, in any case."""

from __future__ import annotations

import enum
import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple


class _ByName(enum.Enum):
    @classmethod
    def _missing_(cls, value: object) -> Any:
        for name, member in cls.__members__.items():
            if name.replace("_", "") == str(value).replace("_", "").upper():
                return member
        raise ValueError(
            f"{value!r} is no {cls.__name__}: use one of {', '.join(cls.__members__).lower()}"
        )

    def __str__(self) -> str:
        return self.name.lower()

    def __format__(self, specification: str) -> str:
        return format(self.name.lower(), specification)


class _Word(str, _ByName):
    """Its members equal their names in lower case."""

    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list[Any]) -> str:
        return name.lower()

    __str__, __format__ = _ByName.__str__, _ByName.__format__


class _Number(int, _ByName):
    """Its members equal those of an enum in `roplat.msgs`."""

    __str__, __format__ = _ByName.__str__, _ByName.__format__


class Profile(_Word):
    """How a context reaches other hosts."""

    AUTO = enum.auto()
    PEER = enum.auto()
    ROUTER = enum.auto()
    CLIENT = enum.auto()


class Connection(_Word):
    """How a context stands with other hosts."""

    LOCAL = enum.auto()
    CONNECTING = enum.auto()
    CONNECTED = enum.auto()
    STOPPED = enum.auto()


class Priority(_Word):
    """Which messages go first where they share a network link."""

    LOW = enum.auto()
    NORMAL = enum.auto()
    HIGH = enum.auto()


class Encoding(_Word):
    """How the bytes of a message are to be read."""

    BYTES = enum.auto()
    TEXT = enum.auto()
    PROTOBUF = enum.auto()
    TRANSPARENT = enum.auto()
    CUSTOM = enum.auto()


class Role(_Word):
    """What an endpoint does."""

    PUBLISHER = enum.auto()
    SUBSCRIBER = enum.auto()
    SERVER = enum.auto()
    CLIENT = enum.auto()


class Level(_Word):
    """How grave a diagnostic is."""

    OK = enum.auto()
    WARNING = enum.auto()
    ERROR = enum.auto()


class DiagnosticKind(_Word):
    """What a diagnostic is about."""

    CONNECTION_LOST = enum.auto()
    CONNECTION_REGAINED = enum.auto()
    PARSE_FAILURE = enum.auto()
    TYPE_MISMATCH = enum.auto()
    CALLBACK_FAILURE = enum.auto()
    CALLBACK_STUCK = enum.auto()
    SERVICE_TIMEOUT = enum.auto()
    MESSAGES_LOST = enum.auto()
    MESSAGES_EXPIRED = enum.auto()
    SLOW_SUBSCRIBER = enum.auto()
    DEADLINE_MISSED = enum.auto()
    NODE_OFFLINE = enum.auto()
    DUPLICATE_NODE = enum.auto()
    CUSTOM = enum.auto()


class NodeState(_Word):
    """How a node stands in the registry."""

    ALIVE = enum.auto()
    HUNG = enum.auto()
    OFFLINE = enum.auto()


class HealthState(_Number):
    """What a node's last heartbeat says."""

    UNSPECIFIED, OK, WARNING, ERROR, STALE = range(5)


class LifecycleState(_Number):
    """A state of a node's lifecycle."""

    UNCONFIGURED, INACTIVE, ACTIVE, FINALIZED, ERROR = range(1, 6)


class LifecycleTransition(_Number):
    """A step of a node's lifecycle."""

    CONFIGURE, ACTIVATE, DEACTIVATE, CLEANUP, SHUTDOWN, RESET_ERROR = range(1, 7)


class LogLevel(_Number):
    """How grave a record of a node's log is."""

    TRACE, DEBUG, INFO, WARNING, ERROR, FATAL = range(1, 7)


class NodeKind(_Number):
    """What a node is."""

    SYSTEM, SERVICE, TOOL, APPLICATION, DEVICE, AGENT = range(1, 7)


class Tls(NamedTuple):
    """PEM files. A listener needs a certificate, and with `mutual` so does whoever dials it."""

    ca: str | os.PathLike[str]
    certificate: str | os.PathLike[str] | None = None
    private_key: str | os.PathLike[str] | None = None
    mutual: bool = False


class Options(NamedTuple):
    """The keywords of `init` and `Context`."""

    namespace: str = ""
    profile: str = Profile.AUTO
    listen: str | Sequence[str] = ""
    connect: str | Sequence[str] = ""
    retry_interval: float | None = None
    exit_condition: Callable[[], object] | None = None
    tls: Tls | None = None
    runtime_dir: str | os.PathLike[str] | None = None


class MessageType(NamedTuple):
    """What an endpoint announces. As the type of a new endpoint, it makes one that deals in bytes.

    `schema` is protobuf's `FileDescriptorSet`, or the text of a transparent message's layout.
    """

    encoding: Encoding
    name: str
    schema: bytes = b""


class Endpoint(NamedTuple):
    """A publisher, a subscriber, a server or a client. Times are in seconds."""

    id: int
    role: Role
    name: str
    node: str
    types: tuple[MessageType, ...]
    keep_last: int | None
    latched: bool
    lifespan: float | None
    deadline: float | None


class Statistics(NamedTuple):
    """What has become of a subscriber's messages."""

    received: int
    lost: int
    expired: int
    invalid: int
    deadlines_missed: int


class Diagnostic(NamedTuple):
    """One finding of a node. `time` is that of `time.monotonic`."""

    kind: DiagnosticKind
    level: Level
    subject: str
    message: str
    count: int  # type: ignore[assignment]  # It hides the method of tuples.
    time: float

    def __str__(self) -> str:
        return f"{self.kind} on {self.subject}: {self.message}"


class LivelinessEvent(NamedTuple):
    """A name has got its first token, or lost its last."""

    name: str
    alive: bool


class NodeEvent(NamedTuple):
    """A node has come to a new state."""

    name: str
    instance_id: str
    state: NodeState


class NodeStatus(NamedTuple):
    """What a registry knows of one node. Only `info` and `heartbeat` need protobuf."""

    name: str
    instance_id: str
    state: NodeState
    health: HealthState
    encoded_info: bytes | None
    encoded_heartbeat: bytes | None

    @property
    def info(self) -> Any:
        """Its `NodeInfo`, or `None` until that has arrived."""
        return _parse("NodeInfo", self.encoded_info)

    @property
    def heartbeat(self) -> Any:
        """Its last `NodeHeartbeat`, or `None` until one has arrived."""
        return _parse("NodeHeartbeat", self.encoded_heartbeat)

    def __repr__(self) -> str:
        return f"<NodeStatus of {self.name} ({self.instance_id}): {self.state}, {self.health}>"


def _parse(message: str, encoded: bytes | None) -> Any:
    from roplat import msgs

    return None if encoded is None else getattr(msgs, message).FromString(encoded)
