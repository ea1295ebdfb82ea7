from __future__ import annotations

import ctypes
import typing as _typing


def _plain(value: _typing.Any) -> _typing.Any:
    return [_plain(item) for item in value] if isinstance(value, ctypes.Array) else value


class _Message(ctypes.Structure):
    """Has no `__dict__`, so that a misspelt field is an error and not a silent zero."""

    __slots__ = ("__weakref__",)
    _roplat_layout_: _typing.ClassVar[str]
    __match_args__: _typing.ClassVar[tuple[str, ...]] = ()

    def _values_(self) -> _typing.Any:
        return [_plain(getattr(self, name)) for name in self.__match_args__]

    def _arguments_(self) -> str:
        pairs = zip(self.__match_args__, self._values_(), strict=True)
        return ", ".join(f"{name}={value!r}" for name, value in pairs)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._arguments_()})"

    def __eq__(self, other: object) -> bool:
        if getattr(type(other), "_roplat_layout_", None) != self._roplat_layout_:
            return NotImplemented
        return bool(self._values_() == _typing.cast(_Message, other)._values_())

    def __reduce__(self) -> tuple[_typing.Any, ...]:
        return type(self).from_buffer_copy, (bytes(self),)


# Arrays, bounded types and enums.

_T = _typing.TypeVar("_T")
_Item = _typing.TypeVar("_Item")
_E = _typing.TypeVar("_E", bound="_Enum")


def _convert(kind: _typing.Any, value: _typing.Any) -> _typing.Any:
    """Makes a bounded type or an array of a `str` or a sequence."""
    if isinstance(value, kind):
        return value
    if issubclass(kind, (_Str, _Vec)):
        return kind(value)
    if issubclass(kind, ctypes.Array):
        return kind(*(_convert(kind._type_, item) for item in value))
    return value


def _blank(value: _typing.Any) -> None:
    """Gives each enum within zeroed memory its first variant."""
    if isinstance(value, _Enum):
        value.tag = next(iter(value._variants_))
        _blank(value.fields)
    elif isinstance(value, _Message):
        for name in value.__match_args__:
            _blank(getattr(value, name))
    elif isinstance(value, ctypes.Array) and issubclass(value._type_, (_Message, ctypes.Array)):
        for item in value:
            _blank(item)


class _Initialized(_Message):
    """A message with padding among its `_fields_`, or for which zeros are not the blank value."""

    __slots__ = ()

    def __init__(self, /, *values: _typing.Any, **named: _typing.Any) -> None:
        if len(values) > len(self.__match_args__):
            raise TypeError("too many initializers")
        _blank(self)
        super().__init__(**dict(zip(self.__match_args__, values, strict=False)), **named)


class _Converting(property, _typing.Generic[_T, _Item]):
    """A field that reads as a `_T`, and also takes an `_Item`. Reading runs no Python code."""

    def __init__(self, owner: _typing.Any, name: str) -> None:
        field, kind = getattr(owner, name), dict(owner._fields_)[name]
        super().__init__(field.__get__, lambda to, value: field.__set__(to, _convert(kind, value)))
        self.offset, self.size = field.offset, field.size
        setattr(owner, name, self)

    if _typing.TYPE_CHECKING:

        def __get__(self, instance: object, owner: object = None) -> _T: ...  # type: ignore[override]
        def __set__(self, instance: object, value: _T | _Item) -> None: ...


class _Bounded(_Message):
    __slots__ = ()
    len: int
    data: _typing.Any

    def _fit_(self, length: int) -> int:
        if length > len(self.data):
            raise ValueError(f"a length of {length} is past the capacity of {len(self.data)}")
        return length


class _Str(_Bounded):
    """UTF-8 text of bounded length."""

    __slots__ = ()

    def __init__(self, text: str = "") -> None:
        self.value = text

    @property
    def value(self) -> str:
        return bytes(memoryview(self.data)[: self.len]).decode()

    @value.setter
    def value(self, text: str | _Str) -> None:
        encoded = str.encode(text.value if isinstance(text, _Str) else text)
        self.len = self._fit_(len(encoded))
        ctypes.memmove(self.data, encoded, len(encoded))

    def __str__(self) -> str:
        return self.value

    def __repr__(self) -> str:
        return repr(self.value)

    def __len__(self) -> int:
        return len(self.value)

    def __eq__(self, other: object) -> bool:
        return self.value == other


class _Vec(_Bounded, _typing.Generic[_T, _Item]):
    """A list of bounded length. It gives `_T`s, and also takes `_Item`s."""

    __slots__ = ()

    def __init__(self, items: _typing.Iterable[_T | _Item] = ()) -> None:
        self.extend(items)

    def extend(self, items: _typing.Iterable[_T | _Item]) -> None:
        added = [_convert(self.data._type_, item) for item in items]
        length = self._fit_(self.len + len(added))
        self.data[self.len : length] = added
        self.len = length

    def append(self, item: _T | _Item) -> None:
        self.extend([item])

    def clear(self) -> None:
        self.len = 0

    def __len__(self) -> int:
        return self.len

    def __iter__(self) -> _typing.Iterator[_T]:
        return (self[index] for index in range(self.len))

    @_typing.overload
    def __getitem__(self, index: int) -> _T: ...
    @_typing.overload
    def __getitem__(self, index: slice) -> list[_T]: ...
    def __getitem__(self, index: int | slice) -> _typing.Any:
        if isinstance(index, slice):
            return list(self)[index]
        return self.data[range(self.len)[index]]

    def __setitem__(self, index: int, item: _T | _Item) -> None:
        self.data[range(self.len)[index]] = _convert(self.data._type_, item)

    def _values_(self) -> _typing.Any:
        return [_plain(item) for item in self]

    def __repr__(self) -> str:
        return repr(self._values_())

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, (_Vec, list, tuple)):
            return super().__eq__(other)
        return bool(self._values_() == [_plain(item) for item in other])


class _Enum(_Message):
    """A tag, then the fields of the variant that it names."""

    __slots__ = ()
    #: For each tag, the variant's name and a class that lays its fields over the whole enum.
    _variants_: _typing.ClassVar[dict[int, tuple[str, type[_Message] | None]]]
    tag: int

    def __init__(self) -> None:
        _blank(self)

    def _variant_(self) -> tuple[str, type[_Message] | None]:
        return self._variants_.get(self.tag, (f"<invalid tag {self.tag}>", None))

    @property
    def variant(self) -> str:
        """The name of the variant."""
        return self._variant_()[0]

    @property
    def fields(self) -> _typing.Any:
        """The fields of the variant, in place, or `None` if it has none."""
        view = self._variant_()[1]
        return None if view is None else view.from_buffer(self)

    def _values_(self) -> _typing.Any:
        return self.tag, self.fields

    def __repr__(self) -> str:
        arguments = "" if self.fields is None else f"({self.fields._arguments_()})"
        return f"{type(self).__name__}.{self.variant}{arguments}"


def _make_(kind: type[_E], tag: int, *values: _typing.Any) -> _E:
    made = kind.__new__(kind)
    made.tag = tag
    if (fields := made.fields) is not None:
        for name, value in zip(fields.__match_args__, values, strict=True):
            setattr(fields, name, value)
    return made


class _Unit:
    """A variant without fields. Each use gives a new value, since ctypes values are mutable."""

    def __init__(self, tag: int) -> None:
        self.tag = tag

    def __get__(self, instance: object, owner: type[_E]) -> _E:
        return _make_(owner, self.tag)
