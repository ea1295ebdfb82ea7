"""Topics, services, liveliness and nodes: by shared memory on one host, by zenoh between hosts.

`init`, `context`, `create_node`, `spin` and `shutdown` are also found directly under `roplat`.
Whatever a node makes works only for as long as it is kept.
"""

import logging

from roplat import _native

if not _native.HAS_LINK:
    raise ImportError(
        "this build of Roplat has no Link; in a Rust host, enable the feature `link` of roplat-host"
    )

from roplat._link import (
    Client,
    Context,
    Delivery,
    Handle,
    Lifecycle,
    Loan,
    Node,
    Parameters,
    Publisher,
    Registry,
    RemoteParameters,
    SampleInfo,
    Service,
    Subscriber,
    Subscription,
    Timer,
    Token,
    Watcher,
    context,
    init,
    shutdown,
)
from roplat._records import (
    Connection,
    Diagnostic,
    DiagnosticKind,
    Encoding,
    Endpoint,
    HealthState,
    Level,
    LifecycleState,
    LifecycleTransition,
    LivelinessEvent,
    LogLevel,
    MessageType,
    NodeEvent,
    NodeKind,
    NodeState,
    NodeStatus,
    Priority,
    Profile,
    Role,
    Statistics,
    Tls,
)

__all__ = [
    "Client",
    "Connection",
    "Context",
    "Delivery",
    "Diagnostic",
    "DiagnosticKind",
    "Encoding",
    "Endpoint",
    "Handle",
    "HealthState",
    "Level",
    "Lifecycle",
    "LifecycleState",
    "LifecycleTransition",
    "LivelinessEvent",
    "Loan",
    "LogHandler",
    "LogLevel",
    "MessageType",
    "Node",
    "NodeEvent",
    "NodeKind",
    "NodeState",
    "NodeStatus",
    "Parameters",
    "Priority",
    "Profile",
    "Publisher",
    "Registry",
    "RemoteParameters",
    "Role",
    "SampleInfo",
    "Service",
    "Statistics",
    "Subscriber",
    "Subscription",
    "Timer",
    "Tls",
    "Token",
    "Watcher",
    "context",
    "create_node",
    "init",
    "shutdown",
    "spin",
]


def create_node(name: str) -> Node:
    """Makes a node in the global context."""
    return context().create_node(name)


def spin() -> None:
    """Waits for `shutdown` or SIGTERM. Ctrl-C raises `KeyboardInterrupt`.

    Callbacks run whether or not anybody spins.
    """
    context().spin()


class LogHandler(logging.Handler):
    """Publishes the records of `logging` on `/logs/<node>`, until the node is closed."""

    def __init__(self, node: Node, level: int | str = logging.NOTSET) -> None:
        super().__init__(level)
        self._node = node

    def emit(self, record: logging.LogRecord) -> None:
        # The levels of `logging` are ten apart, from DEBUG at 10.
        level = min(LogLevel.TRACE + record.levelno // 10, LogLevel.FATAL)
        place = (record.pathname, record.lineno, record.funcName or "")
        try:
            if not self._node.closed:
                self._node._log(level, self.format(record), record.name, place)
        except Exception:
            self.handleError(record)
