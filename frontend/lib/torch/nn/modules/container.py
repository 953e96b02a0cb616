"""Modules that hold other modules or parameters, as attributes named by position or key."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, Self

from ..._tensor import Tensor
from ..parameter import Parameter
from .module import Module


class _Container(Module):
    """Keeps its items as attributes, so that the state_dict names them."""

    _kind: type = Module

    @property
    def _keys(self) -> list[str]:
        return [
            name
            for name, value in vars(self).items()
            if isinstance(value, self._kind) or name in self._vacant
        ]

    def _store(self, key: str, item: Any) -> None:
        self.add_module(key, item)

    def _items(self) -> list[Any]:
        return [getattr(self, key) for key in self._keys]

    def __len__(self) -> int:
        return len(self._keys)


class _List(_Container):
    def _replace(self, items: list[Any]) -> None:
        for key in self._keys:
            delattr(self, key)
        self.extend(items)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._items())

    def __reversed__(self) -> Iterator[Any]:
        return reversed(self._items())

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return self._slice(index)
        return self._items()[index]

    def _slice(self, part: slice) -> Any:
        raise NotImplementedError

    def __setitem__(self, index: int, item: Any) -> None:
        self._store(self._keys[index], item)

    def __delitem__(self, index: int | slice) -> None:
        items = self._items()
        del items[index]
        self._replace(items)

    def __iadd__(self, items: Iterable[Any]) -> Self:
        return self.extend(items)

    def append(self, item: Any) -> Self:
        self._store(str(len(self)), item)
        return self

    def extend(self, items: Iterable[Any]) -> Self:
        for item in list(items):
            self.append(item)
        return self

    def insert(self, index: int, item: Any) -> None:
        items = self._items()
        items.insert(index, item)
        self._replace(items)

    def pop(self, index: int) -> Any:
        item = self[index]
        del self[index]
        return item


class _Dict(_Container):
    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __contains__(self, key: str) -> bool:
        return key in self._keys

    def __getitem__(self, key: str) -> Any:
        if key not in self._keys:
            raise KeyError(f"{type(self).__name__} has the keys {self._keys}, but not {key!r}")
        return getattr(self, key)

    def __setitem__(self, key: str, item: Any) -> None:
        self._store(key, item)

    def __delitem__(self, key: str) -> None:
        delattr(self, key)

    def keys(self) -> list[str]:
        return self._keys

    def values(self) -> list[Any]:
        return self._items()

    def items(self) -> list[tuple[str, Any]]:
        return [(key, getattr(self, key)) for key in self._keys]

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
    _kind = Parameter

    def _store(self, key: str, item: Any) -> None:
        plain = isinstance(item, Tensor) and not isinstance(item, Parameter)
        self.register_parameter(key, Parameter(item) if plain else item)


class Sequential(_List):
    def __init__(self, *args: Any) -> None:
        super().__init__()
        if len(args) == 1 and isinstance(args[0], dict):
            for name, module in args[0].items():
                self.add_module(name, module)
        else:
            for index, module in enumerate(args):
                self.add_module(str(index), module)

    def _slice(self, part: slice) -> Sequential:
        return Sequential({key: getattr(self, key) for key in self._keys[part]})

    def __add__(self, other: Sequential) -> Sequential:
        return Sequential(*self, *other)

    def __mul__(self, count: int) -> Sequential:
        return Sequential(*self._items() * count)

    def forward(self, input: Any) -> Any:
        for module in self._items():
            input = module(input)
        return input


class ModuleList(_List):
    def __init__(self, modules: Iterable[Module] | None = None) -> None:
        super().__init__()
        if modules is not None:
            self.extend(modules)

    def _slice(self, part: slice) -> ModuleList:
        return ModuleList(self._items()[part])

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

    def _slice(self, part: slice) -> ParameterList:
        return ParameterList(self._items()[part])


class ParameterDict(_OfParameters, _Dict):
    def __init__(self, parameters: Any = None) -> None:
        super().__init__()
        # PyTorch sorts a plain dict, which changes the order of parameters but not their names.
        if type(parameters) is dict:
            self.update([(key, parameters[key]) for key in sorted(parameters)])
        elif parameters is not None:
            self.update(parameters)

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self._keys else default
