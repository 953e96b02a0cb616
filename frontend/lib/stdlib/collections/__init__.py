"""Containers."""

from collections import abc
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping, Sequence
from typing import Any


class _KeepsClass(dict):
    def copy(self) -> Any:
        return type(self)(self)

    def __or__(self, other: Any) -> Any:
        if not isinstance(other, dict):
            return NotImplemented
        merged = self.copy()
        merged.update(other)
        return merged


class OrderedDict(_KeepsClass):
    """Unlike a dict's, its methods go through a subclass's `__setitem__`."""

    def update(self, other: Any = (), /, **items: Any) -> None:
        for key, value in dict(other, **items).items():
            self[key] = value

    __init__ = update

    def move_to_end(self, key: object, last: bool = True) -> None:
        moved = {key: self.pop(key)}
        order = {**self, **moved} if last else {**moved, **self}
        self.clear()
        dict.update(self, order)

    def popitem(self, last: bool = True) -> tuple:
        if last or not self:
            return super().popitem()
        key = list(self)[0]
        return key, self.pop(key)

    def __eq__(self, other: object) -> bool:
        is_same = dict.__eq__(self, other)
        return is_same and list(self) == list(other) if isinstance(other, OrderedDict) else is_same

    def __repr__(self) -> str:
        return f"{type(self).__name__}({dict(self) or ''})"


class defaultdict(_KeepsClass):
    def __init__(
        self, default_factory: Callable | None = None, /, *args: Any, **items: Any
    ) -> None:
        super().__init__(*args, **items)
        self.default_factory = default_factory

    def __missing__(self, key: object) -> Any:
        if self.default_factory is None:
            raise KeyError(key)
        return self.setdefault(key, self.default_factory())

    def copy(self) -> "defaultdict":
        return type(self)(self.default_factory, self)


class Counter(_KeepsClass):
    def __init__(self, source: Any = (), /, **counts: int) -> None:
        self.update(source, **counts)

    def __missing__(self, key: object) -> int:
        return 0

    def __delitem__(self, key: object) -> None:
        self.pop(key, None)

    def update(self, source: Any = (), /, **counts: int) -> None:
        pairs = source.items() if isinstance(source, Mapping) else [(key, 1) for key in source]
        for key, count in [*pairs, *counts.items()]:
            self[key] += count

    def most_common(self, n: int | None = None) -> list:
        return sorted(self.items(), key=lambda pair: pair[1], reverse=True)[:n]

    def elements(self) -> Iterator:
        return iter([key for key, count in self.items() for _ in range(count)])

    def _combine(self, other: "Counter", combine: Callable) -> "Counter":
        counts = {key: combine(self[key], other[key]) for key in [*self, *other]}
        return Counter({key: count for key, count in counts.items() if count > 0})

    def __add__(self, other: "Counter") -> "Counter":
        return self._combine(other, lambda a, b: a + b)

    def __sub__(self, other: "Counter") -> "Counter":
        return self._combine(other, lambda a, b: a - b)

    def __and__(self, other: "Counter") -> "Counter":
        return self._combine(other, min)

    def __or__(self, other: Any) -> Any:
        return self._combine(other, max)

    __ior__ = __or__

    def total(self) -> int:
        return sum(self.values())


class UserDict(MutableMapping):
    def __init__(self, source: Any = None, /, **items: Any) -> None:
        self.data: dict = {}
        self.update(() if source is None else source, **items)

    def __len__(self) -> int:
        return len(self.data)

    def __iter__(self) -> Iterator:
        return iter(self.data)

    def __getitem__(self, key: object) -> Any:
        return self.data[key]

    def __setitem__(self, key: object, value: object) -> None:
        self.data[key] = value

    def __delitem__(self, key: object) -> None:
        del self.data[key]


class deque(list):
    """A list with a cap, so that a window of recent steps is carried through a loop as one."""

    def __init__(self, iterable: Iterable = (), maxlen: int | None = None) -> None:
        self.maxlen = maxlen
        self.extend(iterable)

    def _is_overfull(self) -> bool:
        return self.maxlen is not None and len(self) > self.maxlen

    def append(self, item: object) -> None:
        super().append(item)
        if self._is_overfull():
            self.popleft()

    def appendleft(self, item: object) -> None:
        self.insert(0, item)
        if self._is_overfull():
            self.pop()

    def extend(self, items: Iterable) -> None:
        for item in list(items):
            self.append(item)

    def extendleft(self, items: Iterable) -> None:
        for item in list(items):
            self.appendleft(item)

    def __iadd__(self, items: Iterable) -> "deque":  # type: ignore[misc]
        self.extend(items)
        return self

    def popleft(self) -> Any:
        return self.pop(0)

    def rotate(self, n: int = 1) -> None:
        split = -n % max(len(self), 1)
        self[:] = self[split:] + self[:split]

    def copy(self) -> "deque":
        return type(self)(self, self.maxlen)


class _NamedTuple(tuple):
    _fields: tuple[str, ...]
    _field_defaults: dict[str, Any]

    def __new__(cls, /, *values: Any, **named: Any) -> Any:
        if len(values) > len(cls._fields):
            raise TypeError(f"{cls.__name__} takes {len(cls._fields)} values, not {len(values)}")
        for name in cls._fields[len(values) :]:
            if name not in named and name not in cls._field_defaults:
                raise TypeError(f"{cls.__name__} is missing the argument '{name}'")
            values += (named.pop(name, cls._field_defaults.get(name)),)
        if named:
            raise TypeError(f"{cls.__name__} got an unexpected argument '{list(named)[0]}'")
        return tuple.__new__(cls, values)

    @classmethod
    def _make(cls, values: Iterable) -> Any:
        return _NamedTuple.__new__(cls, *values)

    @classmethod
    def __parameter_rows__(cls) -> list[tuple]:
        """For inspect.signature."""
        defaults = cls._field_defaults
        return [
            (name, 1, defaults[name]) if name in defaults else (name, 1) for name in cls._fields
        ]

    def _asdict(self) -> dict[str, Any]:
        return dict(zip(self._fields, self))

    def _replace(self, /, **changes: Any) -> Any:
        return _NamedTuple.__new__(type(self), **{**self._asdict(), **changes})

    def __repr__(self) -> str:
        fields = [f"{name}={value!r}" for name, value in zip(self._fields, self)]
        return f"{type(self).__name__}({', '.join(fields)})"


def _field(position: int) -> property:
    return property(lambda self: self[position])


def namedtuple(
    typename: str,
    field_names: str | Iterable[str],
    *,
    rename: bool = False,
    defaults: Iterable | None = None,
    module: str | None = None,
) -> type:
    if isinstance(field_names, str):
        field_names = field_names.replace(",", " ").split()
    fields: tuple[str, ...] = ()
    for name in field_names:
        is_unfit = name in fields or not name.isidentifier() or name.startswith("_")
        fields += (f"_{len(fields)}" if rename and is_unfit else name,)
    values = () if defaults is None else tuple(defaults)
    namespace: dict[str, Any] = {name: _field(position) for position, name in enumerate(fields)}
    namespace["_fields"] = namespace["__match_args__"] = fields
    namespace["_field_defaults"] = dict(zip(fields[len(fields) - len(values) :], values))
    return type(typename, (_NamedTuple,), namespace)
