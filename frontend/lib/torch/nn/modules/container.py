"""Modules that hold other modules or parameters, as attributes named by position or key."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, Self

from ..._tensor import Tensor
from ..parameter import Parameter
from .module import Module

# The helpers are functions, since a subclass may use any name that PyTorch leaves free.


def _keys(container: _Container) -> list[str]:
    kind = Parameter if isinstance(container, _OfParameters) else Module
    return [
        name
        for name, value in vars(container).items()
        if isinstance(value, kind) or container._rnnc_vacant.get(name) is kind
    ]


def _items(container: _Container) -> list[Any]:
    return [getattr(container, key) for key in _keys(container)]


def _store(container: _Container, key: str, item: Any) -> None:
    if isinstance(container, _OfParameters):
        plain = isinstance(item, Tensor) and not isinstance(item, Parameter)
        container.register_parameter(key, Parameter(item) if plain else item)
    else:
        container.add_module(key, item)


def _replace(container: _List, items: list[Any]) -> None:
    for key in _keys(container):
        delattr(container, key)
    for index, item in enumerate(items):
        _store(container, str(index), item)


def _slice(container: Any, part: slice) -> Any:
    if isinstance(container, Sequential):
        return type(container)({key: getattr(container, key) for key in _keys(container)[part]})
    return type(container)(_items(container)[part])


class _Container(Module):
    """Keeps its items as attributes, so that the state_dict names them."""

    def __len__(self) -> int:
        return len(_keys(self))


class _List(_Container):
    def __iter__(self) -> Iterator[Any]:
        return iter(_items(self))

    def __reversed__(self) -> Iterator[Any]:
        return reversed(_items(self))

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return _slice(self, index)
        return _items(self)[index]

    def __setitem__(self, index: int, item: Any) -> None:
        _store(self, _keys(self)[index], item)

    def __delitem__(self, index: int | slice) -> None:
        items = _items(self)
        del items[index]
        _replace(self, items)

    def __iadd__(self, items: Iterable[Any]) -> Self:
        return self.extend(items)

    def append(self, item: Any) -> Self:
        _store(self, str(len(self)), item)
        return self

    def extend(self, items: Iterable[Any]) -> Self:
        for item in list(items):
            self.append(item)
        return self

    def insert(self, index: int, item: Any) -> None:
        items = _items(self)
        items.insert(index, item)
        _replace(self, items)

    def pop(self, index: int) -> Any:
        item = self[index]
        del self[index]
        return item


class _Dict(_Container):
    def __iter__(self) -> Iterator[str]:
        return iter(_keys(self))

    def __contains__(self, key: str) -> bool:
        return key in _keys(self)

    def __getitem__(self, key: str) -> Any:
        if key not in _keys(self):
            raise KeyError(f"{type(self).__name__} has the keys {_keys(self)}, but not {key!r}")
        return getattr(self, key)

    def __setitem__(self, key: str, item: Any) -> None:
        _store(self, key, item)

    def __delitem__(self, key: str) -> None:
        delattr(self, key)

    def keys(self) -> list[str]:
        return _keys(self)

    def values(self) -> list[Any]:
        return _items(self)

    def items(self) -> list[tuple[str, Any]]:
        return [(key, getattr(self, key)) for key in _keys(self)]

    def pop(self, key: str) -> Any:
        item = self[key]
        del self[key]
        return item

    def clear(self) -> None:
        for key in self.keys():
            del self[key]

    def update(self, items: Any) -> None:
        for key, item in items.items() if hasattr(items, "items") else items:
            self[key] = item


class _OfParameters(_Container):
    """Holds parameters where the others hold modules."""


class Sequential(_List):
    def __init__(self, *args: Any) -> None:
        super().__init__()
        if len(args) == 1 and isinstance(args[0], dict):
            for name, module in args[0].items():
                self.add_module(name, module)
        else:
            for index, module in enumerate(args):
                self.add_module(str(index), module)

    def __add__(self, other: Sequential) -> Sequential:
        return Sequential(*self, *other)

    def __mul__(self, count: int) -> Sequential:
        return Sequential(*_items(self) * count)

    def forward(self, input: Any) -> Any:
        for module in self:
            input = module(input)
        return input


class ModuleList(_List):
    def __init__(self, modules: Iterable[Module] | None = None) -> None:
        super().__init__()
        if modules is not None:
            self.extend(modules)

    def __add__(self, other: Iterable[Module]) -> ModuleList:
        return ModuleList([*self, *other])


class ModuleDict(_Dict):
    def __init__(self, modules: Any = None) -> None:
        super().__init__()
        if modules is not None:
            self.update(modules)


class ParameterList(_OfParameters, _List):
    def __init__(self, values: Iterable[Any] | None = None) -> None:
        super().__init__()
        if values is not None:
            self.extend(values)


class ParameterDict(_OfParameters, _Dict):
    def __init__(self, parameters: Any = None) -> None:
        super().__init__()
        # PyTorch sorts a plain dict, which changes the order of parameters but not their names.
        if type(parameters) is dict:
            self.update([(key, parameters[key]) for key in sorted(parameters)])
        elif parameters is not None:
            self.update(parameters)

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in _keys(self) else default
