import os
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Iterator, Sequence
from types import GenericAlias
from typing import Any, ClassVar, Generic, Literal, TypeAlias, TypeVar, final, overload

from typing_extensions import Buffer, Self, disjoint_base

__all__ = [
    "HAS_LINK",
    "KEPT_VIEWS",
    "VERSION",
    "Borrow",
    "Consumer",
    "End",
    "Frame",
    "Loan",
    "Nothing",
    "Observer",
    "Producer",
    "Publisher",
    "Reader",
    "Slice",
    "Status",
    "Subscriber",
    "View",
    "Writer",
    "create",
    "empty_batch",
    "from_dict",
    "open",
    "run_command",
    "schema_id",
    "start_logging",
    "stop_logging",
    "to_dict",
    "uri",
    "wait_any",
]

_T = TypeVar("_T")
_Header = TypeVar("_Header")
_End = TypeVar("_End", bound=End[Any])
_Async: TypeAlias = Coroutine[Any, Any, _T]
_Items: TypeAlias = Buffer | Sequence[Any]

HAS_LINK: bool
KEPT_VIEWS: int
VERSION: str

@final
class Status:
    """How an end stands with the other side."""

    CONNECTED: ClassVar[Status]
    NOT_READY: ClassVar[Status]
    PEER_GONE: ClassVar[Status]
    SCHEMA_MISMATCH: ClassVar[Status]
    REMOVED: ClassVar[Status]
    FORKED: ClassVar[Status]
    CLOSED: ClassVar[Status]

@disjoint_base
class View:
    """A message or an array of items. `numpy.asarray` and `memoryview` show it without a
    copy."""
    @classmethod
    def __class_getitem__(cls, key: Any) -> GenericAlias: ...
    @property
    def header(self) -> Any:
        """The header of a frame."""
    @property
    def data(self) -> memoryview:
        """The message or the elements, in place."""
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Any]: ...
    def __getitem__(self, index: int | slice, /) -> Any: ...
    def __setitem__(self, index: int | slice, value: Any, /) -> None: ...
    def __enter__(self) -> Self: ...
    def __exit__(self, _type: object, _value: object, _traceback: object, /) -> None: ...
    def __buffer__(self, flags: int, /) -> memoryview: ...
    def __release_buffer__(self, buffer: memoryview, /) -> None: ...

@final
class Slice(View, Generic[_T]):
    """An array that the caller owns. As a channel's type, `Slice[T]` is any number of `T`."""

@final
class Frame(View, Generic[_Header, _T]):
    """An array with a header, which the caller owns. `Frame[Header, T]` is a channel's type."""
    @property
    def header(self) -> _Header:
        """The header of a frame."""

@final
class Borrow(View, Generic[_T]):
    """A received payload where it lies. It is read-only and never changes."""
    @property
    def value(self) -> _T:
        """A copy of a fixed-size message."""
    def __bool__(self) -> Literal[True]: ...

@final
class Nothing:
    """What `borrow` gives when there is no message: it is false, and `with` makes it `None`."""
    def __bool__(self) -> Literal[False]: ...
    def __enter__(self) -> None: ...
    def __exit__(self, _type: object, _value: object, _traceback: object, /) -> None: ...

@final
class Loan(View, Generic[_T]):
    """The memory of a message that is about to be sent. Nothing is sent without `commit`."""

    value: _T
    header: Any
    def commit(self) -> None:
        """Sends the message: in place if no array or view of the loan is left, and else a copy.

        It never waits. If the ring has filled up or lost its consumer, it raises and the loan
        stays open."""
    def __bool__(self) -> Literal[True]: ...

@disjoint_base
class End(Generic[_T]):
    """Any end of any channel. One thread uses it at a time, and any thread may close it."""
    @classmethod
    def __class_getitem__(cls, key: Any) -> GenericAlias: ...
    @property
    def closed(self) -> bool:
        """Whether the end has been closed."""
    @property
    def message_type(self) -> type[_T] | None:
        """What the channel carries. `None` while an end that was opened with no type is
        alone."""
    def close(self) -> None:
        """Closes the end. A call that waits on it, in any thread or task, raises `Closed`."""
    def status(self) -> Status:
        """How this end stands with the other side."""
    def fileno(self) -> int:
        """A descriptor for your own event loop, readable when the end has a message, room, or
        news of its peer's departure.

        Do not read it. Call the end until it has nothing more (for a subscriber, once)."""
    def _arm(self) -> int | None: ...
    def _watch(self, waker: Callable[[], object] | None) -> None: ...
    def __enter__(self) -> Self: ...
    def __exit__(self, _type: object, _value: object, _traceback: object, /) -> None: ...

class Writer(End[_T]):
    """A producer or a publisher."""
    def loan(self, length: int | None = None) -> Loan[_T]:
        """Lends the memory of the next message, to fill in place. A variable-size payload needs
        its number of elements. It never waits: a ring raises `Full`, `NotReady` or `PeerGone`.

        The memory holds an earlier message or a blank one, so set all of it."""

@final
class Producer(Writer[_T]):
    """Writes a ring. Each message that it accepts is queued, in order, for a consumer."""
    @overload
    def try_push(self, message: _T) -> bool:
        """Queues a copy of `message`, and says whether it did. It never waits; `status` tells a
        full ring from a missing consumer."""
    @overload
    def try_push(self: Producer[bytes] | Producer[Slice[Any]], message: _Items) -> bool:
        """Queues a copy of `message`, and says whether it did. It never waits; `status` tells a
        full ring from a missing consumer."""
    @overload
    def try_push(self: Producer[Frame[_Header, Any]], message: tuple[_Header, _Items]) -> bool:
        """Queues a copy of `message`, and says whether it did. It never waits; `status` tells a
        full ring from a missing consumer."""
    @overload
    def push(self, message: _T, timeout: float | None = None) -> None:
        """Queues a copy of `message`, waiting for a first consumer and for room."""
    @overload
    def push(
        self: Producer[bytes] | Producer[Slice[Any]], message: _Items, timeout: float | None = None
    ) -> None:
        """Queues a copy of `message`, waiting for a first consumer and for room."""
    @overload
    def push(
        self: Producer[Frame[_Header, Any]],
        message: tuple[_Header, _Items],
        timeout: float | None = None,
    ) -> None:
        """Queues a copy of `message`, waiting for a first consumer and for room."""
    @overload
    def push_async(self, message: _T, timeout: float | None = None) -> _Async[None]:
        """`push` for asyncio. If it is cancelled, nothing was sent."""
    @overload
    def push_async(
        self: Producer[bytes] | Producer[Slice[Any]], message: _Items, timeout: float | None = None
    ) -> _Async[None]:
        """`push` for asyncio. If it is cancelled, nothing was sent."""
    @overload
    def push_async(
        self: Producer[Frame[_Header, Any]],
        message: tuple[_Header, _Items],
        timeout: float | None = None,
    ) -> _Async[None]:
        """`push` for asyncio. If it is cancelled, nothing was sent."""
    def try_push_batch(self, messages: Buffer | Sequence[_T]) -> int:
        """Queues fixed-size messages from the front of an array or a list until one is refused,
        and says how many it queued. It never waits."""
    def wait_ready(self, timeout: float | None = None) -> None:
        """Waits until there is a consumer and room. After `PeerGone`, this waits for the
        successor."""
    def wait_ready_async(self, timeout: float | None = None) -> _Async[None]:
        """`wait_ready` for asyncio."""
    def capacity(self) -> int:
        """How many messages the ring holds."""
    def unread(self) -> int:
        """How many of this producer's messages no consumer has taken yet."""
    def discard_unread(self) -> int:
        """Keeps what a departed consumer left unread from its successor, and says how many
        messages that was. It discards nothing while a consumer is there."""

@final
class Publisher(Writer[_T]):
    """Writes a latest-value channel. It never waits, and writes each value once for all
    subscribers."""
    @overload
    def publish(self, value: _T) -> None:
        """Makes a copy of `value` the latest."""
    @overload
    def publish(self: Publisher[bytes] | Publisher[Slice[Any]], value: _Items) -> None:
        """Makes a copy of `value` the latest."""
    @overload
    def publish(self: Publisher[Frame[_Header, Any]], value: tuple[_Header, _Items]) -> None:
        """Makes a copy of `value` the latest."""
    def subscribers(self) -> int:
        """How many subscribers are there."""

class Reader(End[_T]):
    """A consumer, a subscriber or an observer."""
    def borrow(self) -> Borrow[_T] | Nothing:
        """Takes the next message, or a subscriber's latest value, and shows it where it lies.
        It never waits: with nothing to show, the result is false and `with` makes it `None`."""
    def wait(self, timeout: float | None = None) -> None:
        """Waits for a message or a new value, but takes nothing: the step before `borrow` or a
        batch."""
    def wait_async(self, timeout: float | None = None) -> _Async[None]:
        """`wait` for asyncio."""
    def invalid(self) -> int:
        """How many messages were skipped because their bytes were no valid value."""

class Consumer(Reader[_T]):
    """Reads a ring: every message, once, in order."""
    def try_pop(self) -> _T | None:
        """Takes the oldest message, or gives `None`. It never waits."""
    def pop(self, timeout: float | None = None) -> _T:
        """Takes the oldest message, waiting for one.

        When a producer has gone and its messages are drained, one call raises `PeerGone`. The
        next waits for a new producer."""
    def pop_async(self, timeout: float | None = None) -> _Async[_T]:
        """`pop` for asyncio. Cancelling it loses no message."""
    def try_pop_batch(self, most: int | None = None) -> Slice[_T]:
        """Takes the queued fixed-size messages, up to `most` and 256 MiB, as one array. It
        never waits."""
    def unread(self) -> int:
        """How many messages are queued."""
    def __iter__(self) -> Iterator[_T]: ...
    def __aiter__(self) -> AsyncIterator[_T]: ...

@final
class Observer(Consumer[_T]):
    """Watches a channel of either kind. It reads like a consumer, but gets copies, takes
    nothing away and never holds the writer back."""
    def missed(self) -> int:
        """How many messages were overwritten before this observer came to them."""

@final
class Subscriber(Reader[_T]):
    """Reads the latest value of a channel. It never holds the publisher back."""
    def get_latest(self) -> _T | None:
        """A copy of the latest value, or `None` before the first. It never goes backwards or
        waits."""
    def get_fresh(self, max_age: float) -> _T | None:
        """The latest value, if it was published at most `max_age` seconds ago."""
    def wait_new(self, timeout: float | None = None) -> _T:
        """Waits for a value that this subscriber has not had.

        When a publisher has gone, one call raises `PeerGone`. The next waits for a new
        publisher."""
    def wait_new_async(self, timeout: float | None = None) -> _Async[_T]:
        """`wait_new` for asyncio. Cancelling it takes no value."""
    def has_new(self) -> bool:
        """Whether a value has been published that this subscriber has not had."""
    def is_new(self) -> bool:
        """Whether the last read gave a value that this subscriber had not had before."""
    def skipped(self) -> int:
        """How many values were published between the last one read and the one before it."""
    def age(self) -> float | None:
        """How many seconds ago the last value read was published, or `None` before the
        first."""
    def publisher_alive(self) -> bool:
        """Whether a publisher has the channel open."""
    def __iter__(self) -> Iterator[_T]: ...
    def __aiter__(self) -> AsyncIterator[_T]: ...

def open(
    end_class: type[_End],
    name: str,
    message_type: object,
    directory: str | os.PathLike[str] | None,
    group: int | None,
    kept_views: int,
    *,
    capacity: int | None = None,
    payload_bytes: int = 0,
    history: int | None = None,
) -> _End:
    """Opens an end of a channel between processes."""

def create(
    message_type: object, capacity: int | None, readers: int, payload_bytes: int, kept_views: int
) -> tuple[Any, list[Any]]:
    """Makes a channel within this process: a ring if it has a capacity. Gives its writer and
    readers."""

def wait_any(ends: Iterable[_End], timeout: float | None = None) -> _End:
    """Waits until one of `ends` has a message, a new value or room, or its peer has gone, and
    gives the first such end. A departure is reported once; the end's `status` tells it from the
    rest."""

def schema_id(message_type: type) -> int:
    """The schema id of a message type: that of the Rust type with the same name and fields."""

def uri(name: str, message_type: type) -> str:
    """The URI of the channel `name` that carries `message_type`. It may stand wherever a name
    does."""

def to_dict(message: object) -> Any:
    """A message as dicts, lists, numbers and strings, with the field names of the Rust type.

    An enum is the name of its variant, or `{name: fields}` if that has fields."""

def from_dict(message_type: type[_T], value: object) -> _T:
    """The message for what `to_dict` gives. Fields that are left out are blank.

    An unknown field, a number out of range or a wrong length raises, and names the field."""

def empty_batch(item_type: type[_T]) -> Slice[_T]:
    """An array of no items of a type, from which numpy takes the dtype."""

def run_command(arguments: Sequence[str]) -> int:
    """Runs the `roplat` command, and gives its exit status."""

def start_logging() -> None:
    """Sends the kernel's log to `logging`, unless it is the kernel of a Rust host, who
    decides."""

def stop_logging() -> None:
    """Delivers what is left of the log, before the interpreter goes."""
