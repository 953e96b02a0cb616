"""The interfaces of containers, with the methods that follow from their abstract ones."""

from abc import ABCMeta
from builtins import dict_items, dict_keys, dict_values  # type: ignore[attr-defined]
from typing import Any

_ABSENT: Any = object()


class _Interface(metaclass=ABCMeta):  # noqa: B024
    def __class_getitem__(cls, parameters: object) -> type:
        return cls


class Callable(_Interface):
    _interface: tuple = ("__call__",)
    _registered: tuple = (type, type(len), type(lambda: None))


class Hashable(_Interface):
    _interface: tuple = ("__hash__",)


class Sized(_Interface):
    _interface: tuple = ("__len__",)


class Container(_Interface):
    _interface: tuple = ("__contains__",)


class Iterable(_Interface):
    _interface: tuple = ("__iter__",)
    _registered: tuple = (range, type(iter(())), type(x for x in ""))


class Iterator(Iterable):
    _interface: tuple = ("__next__",)
    _registered: tuple = (type(iter(())), type(x for x in ""))

    def __iter__(self) -> "Iterator":
        return self


class Generator(Iterator):
    _registered: tuple = (type(x for x in ""),)


class Reversible(Iterable):
    _interface: tuple = ("__reversed__",)


class Collection(Sized, Iterable, Container):
    _interface: tuple = ("__len__", "__iter__", "__contains__")


class Sequence(Reversible, Collection):
    _registered: tuple = (tuple, list, range, str, bytes)

    def __iter__(self: Any) -> Any:
        return (self[i] for i in range(len(self)))

    def __reversed__(self: Any) -> Any:
        return reversed(list(self))

    def __contains__(self: Any, value: object) -> bool:
        return value in list(self)

    def index(self: Any, value: object) -> int:
        return list(self).index(value)

    def count(self: Any, value: object) -> int:
        return list(self).count(value)


class MutableSequence(Sequence):
    _registered: tuple = (list,)

    def append(self: Any, value: object) -> None:
        self.insert(len(self), value)

    def extend(self, values: Any) -> None:
        for value in list(values):
            self.append(value)

    def pop(self: Any, index: int = -1) -> Any:
        value = self[index]
        del self[index]
        return value


class KeysView(Collection):
    _registered: tuple = (dict_keys,)


class ValuesView(Collection):
    _registered: tuple = (dict_values,)


class ItemsView(Collection):
    _registered: tuple = (dict_items,)


class Set(Collection):
    _registered: tuple = (set, frozenset)


class MutableSet(Set):
    _registered: tuple = (set,)


class Mapping(Collection):
    _registered: tuple = (dict,)

    def get(self: Any, key: object, default: Any = None) -> Any:
        try:
            return self[key]
        except KeyError:
            return default

    def __contains__(self, key: object) -> bool:
        return self.get(key, _ABSENT) is not _ABSENT

    def keys(self: Any) -> Any:
        return dict.fromkeys(self).keys()

    def values(self: Any) -> list:
        return [self[key] for key in self]

    def items(self: Any) -> list:
        return [(key, self[key]) for key in self]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mapping) and dict(self.items()) == dict(other.items())


class MutableMapping(Mapping):
    _registered: tuple = (dict,)

    def pop(self: Any, key: object, default: Any = _ABSENT) -> Any:
        if default is not _ABSENT and key not in self:
            return default
        value = self[key]
        del self[key]
        return value

    def setdefault(self: Any, key: object, default: Any = None) -> Any:
        if key not in self:
            self[key] = default
        return self[key]

    def update(self: Any, other: Any = (), /, **keywords: Any) -> None:
        for key, value in dict(other, **keywords).items():
            self[key] = value

    def clear(self: Any) -> None:
        for key in list(self):
            del self[key]
