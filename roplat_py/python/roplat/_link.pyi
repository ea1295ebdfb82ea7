import ctypes
import os
from collections.abc import (
    AsyncIterator,
    Awaitable,
    Callable,
    Coroutine,
    Iterator,
    Mapping,
    Sequence,
)
from types import GenericAlias
from typing import Any, Generic, Literal, TypeAlias, TypedDict, TypeVar, final, overload

from typing_extensions import Buffer, Self, Unpack, disjoint_base

from roplat._native import View
from roplat._records import (
    Connection,
    Diagnostic,
    Endpoint,
    LifecycleState,
    LifecycleTransition,
    LivelinessEvent,
    MessageType,
    NodeEvent,
    NodeStatus,
    Statistics,
    Tls,
)

__all__ = [
    "Call",
    "Client",
    "Context",
    "Delivery",
    "Handle",
    "Lifecycle",
    "Loan",
    "Node",
    "Parameters",
    "Publisher",
    "Registry",
    "RemoteParameters",
    "SampleInfo",
    "Service",
    "Subscriber",
    "Subscription",
    "Timer",
    "Token",
    "Watcher",
    "built_in_descriptors",
    "context",
    "init",
    "shutdown",
    "stop_callbacks",
]

_T = TypeVar("_T")
_Request = TypeVar("_Request")
_Reply = TypeVar("_Reply")
_Async: TypeAlias = Coroutine[Any, Any, _T]
_Type: TypeAlias = type[_T] | MessageType
_Value: TypeAlias = bool | int | float | str | bytes | ctypes.c_uint64

class _Options(TypedDict, total=False):
    namespace: str
    profile: str
    listen: str | Sequence[str]
    connect: str | Sequence[str]
    retry_interval: float
    exit_condition: Callable[[], object] | None
    tls: Tls | None
    runtime_dir: str | os.PathLike[str] | None

@final
class Context:
    """A process's part in one robot. It takes the options of `roplat.init`.

    It closes at `close`, when it and all that it made have gone, or when the process exits."""
    def __new__(cls, robot_id: str, **options: Unpack[_Options]) -> Self: ...
    @property
    def robot_id(self) -> str:
        """The robot's id."""
    @property
    def namespace(self) -> str:
        """The namespace, which may be empty."""
    @property
    def closed(self) -> bool:
        """Whether it has been closed."""
    def create_node(self, name: str) -> Node:
        """Makes a node. Its name has letters, digits, `_`, `-` and `.`."""
    def connection(self) -> Connection:
        """How it stands with other hosts."""
    def wait_connected(self, timeout: float | None = None) -> None:
        """Waits for a link to another host. It raises `Closed` if the exit condition comes
        first."""
    def listening(self) -> list[str]:
        """The endpoints on which it listens, with the ports that the system chose for a port of
        0."""
    def endpoints(self, pattern: str = "/**", timeout: float = 1.0) -> list[Endpoint]:
        """The publishers, subscribers, servers and clients whose names match. Other hosts get
        `timeout` to answer."""
    def spin(self) -> None:
        """Waits until it is closed, or for SIGTERM. Ctrl-C raises `KeyboardInterrupt`."""
    def close(self) -> None:
        """Sends what has been published, withdraws every endpoint, and ends waits and
        callbacks."""
    def __enter__(self) -> Self: ...
    def __exit__(self, *_exception: object) -> None: ...

@disjoint_base
class Handle:
    """Anything that Link has declared. It is withdrawn by `close`, or when the last reference
    goes."""
    @classmethod
    def __class_getitem__(cls, key: Any) -> GenericAlias: ...
    @property
    def name(self) -> str:
        """The node, topic, service or pattern that it is about."""
    @property
    def closed(self) -> bool:
        """Whether it has been closed."""
    def close(self) -> None:
        """Withdraws it. No callback starts afterwards, and a call that waits on it raises
        `Closed`.

        It waits for a running callback, unless that is `async` or a callback calls this."""
    def cancel(self) -> None:
        """Like `close`, but never waits for a running callback. Losing the last reference does
        this."""
    def __enter__(self) -> Self: ...
    def __exit__(self, _type: object, _value: object, _traceback: object, /) -> None: ...

@final
class Node(Handle):
    """A named part of a robot, which goes offline when it is closed or collected.

    Its endpoints work for as long as they are kept themselves."""
    @property
    def instance_id(self) -> str:
        """Tells this node from others of its name, earlier runs among them."""
    def context(self) -> Context:
        """The context that made it."""
    def endpoints(self) -> list[Endpoint]:
        """Its publishers, subscribers, servers and clients."""
    def advertise(
        self,
        topic: str,
        message_type: _Type[_T],
        *,
        keep_last: int | None = None,
        latched: bool = False,
        lifespan: float | None = None,
        priority: str | None = None,
    ) -> Publisher[_T]:
        """Makes a publisher. A subscriber that is there before this returns gets its first
        message."""
    @overload
    def subscribe(
        self,
        topic: str,
        message_type: _Type[_T],
        callback: None = None,
        *,
        keep_last: int | None = None,
        lifespan: float | None = None,
        deadline: float | None = None,
    ) -> Subscriber[_T]:
        """Calls `callback` with each message of the matching topics, for as long as the result
        is kept.

        With no callback it is `subscriber`."""
    @overload
    def subscribe(
        self,
        topic: str,
        message_type: _Type[_T],
        callback: Callable[[_T], object],
        *,
        keep_last: int | None = None,
        lifespan: float | None = None,
        deadline: float | None = None,
    ) -> Subscription:
        """Calls `callback` with each message of the matching topics, for as long as the result
        is kept.

        With no callback it is `subscriber`."""
    def subscribe_samples(
        self,
        topic: str,
        message_type: _Type[_T],
        callback: Callable[[_T, SampleInfo], object],
        *,
        keep_last: int | None = None,
        lifespan: float | None = None,
        deadline: float | None = None,
    ) -> Subscription:
        """Like `subscribe`, but `callback` also gets each message's `SampleInfo`."""
    def subscriber(
        self,
        topic: str,
        message_type: _Type[_T],
        *,
        keep_last: int | None = None,
        lifespan: float | None = None,
        deadline: float | None = None,
    ) -> Subscriber[_T]:
        """Makes a subscriber with no callback, to read with `recv`, in a `for` loop or under
        asyncio."""
    def create_service(
        self,
        name: str,
        request_type: _Type[_Request],
        reply_type: _Type[_Reply],
        handler: Callable[[_Request], _Reply | Awaitable[_Reply]],
    ) -> Service:
        """Answers each call of a service with what `handler` returns, for as long as the result
        is kept. An exception fails that call."""
    def create_client(
        self, name: str, request_type: _Type[_Request], reply_type: _Type[_Reply]
    ) -> Client[_Request, _Reply]:
        """Makes a client. Its server may start before or after it."""
    def announce_liveliness(self) -> Token:
        """Declares the token `/nodes/<node>`, for as long as the result is kept."""
    def announce_token(self, name: str) -> Token:
        """Declares a token of any name."""
    def watch_liveliness(
        self, pattern: str, callback: Callable[[LivelinessEvent], object]
    ) -> Watcher:
        """Tells `callback` of the matching tokens that are there, and of each that comes or
        goes."""
    def registry(self) -> Registry:
        """Starts to follow all nodes, this one too. Those of this host are known when it
        returns."""
    def parameters(self) -> Parameters:
        """The node's own parameters."""
    def parameters_of(self, node: str) -> RemoteParameters:
        """The way to the parameters of the node with this name, which may start later."""
    def diagnostics(self) -> list[Diagnostic]:
        """The latest diagnostic of each kind and subject, the most recent last."""
    def watch_diagnostics(self, callback: Callable[[Diagnostic], object]) -> Watcher:
        """Tells `callback` of each diagnostic from now on. A repeat comes once a second at
        most."""
    def report(self, level: str, name: str, message: str) -> None:
        """Adds a diagnostic of the application's own. Its level stands until the next of that
        name."""
    def log(self, level: int | str, message: str) -> None:
        """Publishes a record on `/logs/<node>`, with the caller's file and line. It never
        waits."""
    def _log(
        self, level: int | str, message: str, logger_name: str, place: tuple[str, int, str]
    ) -> None: ...
    def describe(self, kind: int | str, version: str) -> None:
        """Sets what the node's `NodeInfo` says of its kind and of its version."""
    def create_timer(self, period: float, callback: Callable[[], object]) -> Timer:
        """Calls `callback` after each `period` of seconds, for as long as the result is
        kept."""
    def lifecycle_state(self) -> LifecycleState:
        """The node's state. It is `ACTIVE` unless it is managed."""
    def manage_lifecycle(self, handler: Callable[[LifecycleTransition], object]) -> Lifecycle:
        """Makes the node `UNCONFIGURED`, and calls `handler` to carry out each transition, for
        as long as the result is kept. If it raises, the state is `ERROR`."""

@final
class Publisher(Handle, Generic[_T]):
    """Sends messages on a topic. Threads may share it."""
    @overload
    def publish(self, message: _T) -> Delivery:
        """Sends a message. It waits up to 100 ms for a reliable subscriber that is full."""
    @overload
    def publish(self: Publisher[bytes], message: Buffer) -> Delivery:
        """Sends a message. It waits up to 100 ms for a reliable subscriber that is full."""
    @overload
    def try_publish(self, message: _T) -> Delivery:
        """Like `publish`, but passes a full subscriber over at once."""
    @overload
    def try_publish(self: Publisher[bytes], message: Buffer) -> Delivery:
        """Like `publish`, but passes a full subscriber over at once."""
    def loan(self, length: int | None = None) -> Loan[_T]:
        """Lends the memory of a ctypes message or of `length` bytes, to fill in place. It holds
        old data."""
    def subscribers(self) -> int:
        """How many subscribers get the next message. All other hosts together count as one."""
    def wait_for_subscribers(self, count: int = 1, timeout: float | None = None) -> None:
        """Waits until there are at least `count` subscribers."""

@final
class Delivery:
    """What became of a published message. It is true if every reliable subscriber had room."""
    @property
    def passed_over(self) -> int:
        """How many reliable subscribers were full and not waited for. Each may lose its oldest
        message."""
    def is_complete(self) -> bool:
        """Whether every reliable subscriber had room."""
    def __bool__(self) -> bool: ...

@final
class Loan(View, Generic[_T]):
    """The memory of a message that is about to be published. Nothing is sent without
    `commit`."""

    value: _T
    def commit(self) -> Delivery:
        """Publishes the message: in place if no array or view of the loan is left, and else a
        copy."""
    def __bool__(self) -> Literal[True]: ...

@final
class Subscription(Handle):
    """Calls a callback with each message, on a thread of its own, for as long as it is kept."""
    def statistics(self) -> Statistics:
        """What has become of its messages so far."""

@final
class Subscriber(Handle, Generic[_T]):
    """Receives the messages of the topics that match a pattern, when asked. One thread or task
    uses it at a time, and any may close it."""
    @property
    def _deadline(self) -> float | None: ...
    def try_recv(self) -> _T | None:
        """The next message, or `None`. It never waits."""
    def try_recv_sample(self) -> tuple[_T, SampleInfo] | None:
        """Like `try_recv`, but gives the message and its `SampleInfo`."""
    def recv(self, timeout: float | None = None) -> _T:
        """Waits for the next message."""
    def recv_sample(self, timeout: float | None = None) -> tuple[_T, SampleInfo]:
        """Like `recv`, but gives the message and its `SampleInfo`."""
    def recv_async(self, timeout: float | None = None) -> _Async[_T]:
        """`recv` for asyncio. Cancelling it loses no message."""
    def recv_sample_async(self, timeout: float | None = None) -> _Async[tuple[_T, SampleInfo]]:
        """`recv_sample` for asyncio."""
    def wait(self, timeout: float | None = None) -> None:
        """Waits until a message is there, and does not take it."""
    def backlog(self) -> int:
        """How many messages wait. Some may yet be dropped for their age or their type."""
    def statistics(self) -> Statistics:
        """What has become of its messages so far. Any thread may ask."""
    def _arm(self) -> int | None: ...
    def _disarm(self) -> None: ...
    def __iter__(self) -> Iterator[_T]: ...
    def __aiter__(self) -> AsyncIterator[_T]: ...

@final
class SampleInfo:
    """Where a message comes from, and when. A stock zenoh program tells only the topic."""
    @property
    def topic(self) -> str:
        """The topic that it was published on, with no wildcard."""
    @property
    def sender(self) -> str | None:
        """The publisher's node."""
    @property
    def publisher(self) -> int | None:
        """The `id` of the publisher's `Endpoint`."""
    @property
    def type_name(self) -> str | None:
        """The name of the type that the publisher announced."""
    @property
    def sequence(self) -> int | None:
        """Its number among its publisher's messages, from 1."""
    @property
    def publish_time(self) -> float | None:
        """When it was published, as its sender's `time.time()`."""
    def age(self) -> float:
        """The seconds since it was published. For one from another host with no lifespan, since
        it arrived."""

@final
class Service(Handle):
    """Answers calls one by one, on a thread of its own, for as long as it is kept."""

@final
class Client(Handle, Generic[_Request, _Reply]):
    """Calls a service. Threads and tasks may share it."""
    def call(self, request: _Request, timeout: float | None = None) -> _Reply:
        """Calls the service once, and waits for a server and its reply.

        It raises `NoServer` if the request was never sent, `Timeout` or `ServerGone` if it may
        have run, and `HandlerFailed` or `SchemaMismatch` from the server."""
    def call_async(self, request: _Request, timeout: float | None = None) -> _Async[_Reply]:
        """`call` for asyncio. The time runs from now, and cancelling gives up."""
    def has_server(self) -> bool:
        """Whether a server is known, on this host or another."""
    def wait_for_server(self, timeout: float | None = None) -> None:
        """Waits until a server is known, or raises `NoServer`."""

@final
class Call(Handle, Generic[_Reply]):
    """A call under asyncio."""
    def fileno(self) -> int:
        """Turns readable when it is time to `poll` again."""
    def poll(self) -> _Reply | None:
        """The reply, or `None` if it has not come."""

@final
class Token(Handle):
    """Stands for its holder while it is kept, its process lives and its host is not cut off."""

@final
class Watcher(Handle):
    """Calls a callback with each event, for as long as it is kept."""

@final
class Timer(Handle):
    """Calls a callback periodically, for as long as it is kept."""

@final
class Lifecycle(Handle):
    """Puts a node under the control of lifecycle commands, for as long as it is kept."""
    def transition(self, transition: int | str) -> LifecycleState:
        """Makes a transition as a command would, and gives the new state. The handler runs on
        this thread."""

@final
class Registry(Handle):
    """Follows the nodes of a robot and namespace, on all hosts."""
    def nodes(self) -> list[NodeStatus]:
        """The nodes that are alive or hung, by name."""
    def watch(self, callback: Callable[[NodeEvent], object]) -> Watcher:
        """Tells `callback` of the nodes that are there, and of each change. The result keeps
        the registry, unless that is closed."""

@final
class Parameters(Handle):
    """The parameters of one node. A refusal is an `InvalidArgument` with its reason."""
    def declare(
        self,
        name: str,
        default: _Value,
        *,
        description: str = "",
        range: tuple[float, float] | None = None,
        one_of: Sequence[str] | None = None,
        read_only: bool = False,
    ) -> Any:
        """Adds a parameter of the type of its default, and gives its value: the one from a
        loaded file, or else the default. `range` limits a number, and `one_of` a string."""
    def load(self, path: str | os.PathLike[str]) -> None:
        """Takes first values from this node's table in a TOML file, as `ROPLAT_PARAMETERS`
        does."""
    def get(self, name: str) -> Any:
        """A parameter's value."""
    def all(self) -> dict[str, Any]:
        """All parameters and their values at one moment."""
    def set(self, name: str, value: _Value) -> None:
        """Sets one parameter."""
    def set_all(self, values: Mapping[str, _Value]) -> None:
        """Sets several parameters at one moment, or none if one of them cannot take its
        value."""
    def watch(self, callback: Callable[[dict[str, Any]], object]) -> Watcher:
        """Calls `callback` after each change, with a dict of the values that were set
        together."""

@final
class RemoteParameters(Handle):
    """The parameters of another node, on any host. Its calls raise as those of a `Client`
    do."""
    def get(self, name: str, timeout: float | None = None) -> Any:
        """One parameter's value."""
    def all(self, timeout: float | None = None) -> dict[str, Any]:
        """All parameters and their values at one moment."""
    def describe(
        self, names: Sequence[str] | None = None, timeout: float | None = None
    ) -> list[Any]:
        """These parameters, or else all, as `roplat.msgs.Parameter` with their definitions."""
    def set(self, name: str, value: _Value, timeout: float | None = None) -> None:
        """Sets one parameter."""
    def set_all(self, values: Mapping[str, _Value], timeout: float | None = None) -> None:
        """Sets several parameters at one moment, or none if one of them cannot take its
        value."""

def init(robot_id: str, **options: Unpack[_Options]) -> Context:
    """Opens the global context, which stays open until `shutdown` or the end of the process.

    The options are `namespace`, `profile`, `listen`, `connect`, `retry_interval`,
    `exit_condition`, `tls` and `runtime_dir`."""

def context() -> Context:
    """The global context."""

def shutdown() -> None:
    """Closes the global context, if there is one. Any thread, callback or signal handler may
    call it."""

def built_in_descriptors() -> list[bytes]:
    """A `FileDescriptorSet` for each package of the built-in messages."""

def stop_callbacks() -> None:
    """Lets no further callback start, and waits a moment for those that run."""
