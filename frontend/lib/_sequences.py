"""Lists, tuples and dicts whose length, order or keys the run time decides."""

from collections.abc import Iterator, Sequence
from typing import Any

import _prim


def index(items: Sequence[Any], wanted: Any, start: int = 0, stop: int | None = None) -> int:
    found = -1
    for position in range(len(items))[start:stop]:
        if items[position] is wanted or items[position] == wanted:
            found = position
            break
    if found < 0:
        raise ValueError(f"the item is not in the {type(items).__name__}")
    return found


def count(items: Sequence[Any], wanted: Any) -> int:
    total = 0
    for item in items:
        total += item is wanted or bool(item == wanted)
    return total


def remove(items: list[Any], wanted: Any) -> None:
    del items[index(items, wanted)]


def first_difference(a: Sequence[Any], b: Sequence[Any]) -> int:
    """The length of the shorter one, if that is the start of the other."""
    found = min(len(a), len(b))
    for position in range(found):
        if not (a[position] is b[position] or a[position] == b[position]):
            found = position
            break
    return found


def deciding_pair(a: Sequence[Any], b: Sequence[Any]) -> tuple[Any, Any]:
    """Two values that compare as the sequences do."""
    position = first_difference(a, b)
    if position == min(len(a), len(b)):
        return len(a), len(b)
    return a[position], b[position]


def _order_of_numbers(keys: list[Any], reverse: bool) -> Any:
    """None unless each key is one number."""
    import torch

    kinds = _prim.samples(keys)
    if all([isinstance(key, int) for key in kinds]):
        column = torch.tensor(keys, dtype=torch.int64)
    elif all([isinstance(key, (int, float)) for key in kinds]):
        column = torch.tensor(keys, dtype=torch.float64)
    elif all([_prim.is_tensor(key) for key in kinds]):
        column = torch.stack(keys).reshape(len(keys))
    else:
        return None
    return column.argsort(descending=reverse, stable=True)


def _order_by_insertion(keys: list[Any], reverse: bool) -> Any:
    import torch

    order = torch.arange(len(keys))
    for last in range(1, len(keys)):
        moved, place = int(order[last]), last
        while place > 0:
            pair = keys[moved], keys[int(order[place - 1])]
            if not (pair[1] < pair[0] if reverse else pair[0] < pair[1]):
                break
            order[place] = order[place - 1]
            place -= 1
        order[place] = moved
    return order


def sort(items: list[Any], keys: list[Any], reverse: bool) -> None:
    if len(items) == 0:
        return
    order = _order_of_numbers(keys, reverse)
    if order is None:
        order = _order_by_insertion(keys, reverse)
    items[:] = [items[_prim.item(position, 0, len(items) - 1)] for position in order]


def keys_of(items: list[Any], key: Any) -> list[Any]:
    return [key(item) for item in list(items)]


class Numbered(dict[int, Any]):
    """A dict whose keys are consecutive ints, which need not be known. They rise or fall."""

    def __init__(self, known: dict[int, Any]) -> None:
        self._first: Any = None
        self._step: Any = None
        self._values: list[Any] = []
        for key, value in known.items():
            self[key] = value

    def _position(self, key: int) -> int:
        if not isinstance(key, int):
            _prim.unsupported("a dict with a key that only the run time knows must have int keys")
        return -1 if self._first is None else (key - self._first) * (self._step or 1)

    def __contains__(self, key: Any) -> bool:
        position = self._position(key)
        return (position >= 0) & (position < len(self._values))

    def __getitem__(self, key: int) -> Any:
        if key not in self:
            raise KeyError(key)
        return self._values[self._position(key)]

    def __setitem__(self, key: int, value: Any) -> None:
        if key in self:
            self._values[self._position(key)] = value
            return
        if self._first is None:
            self._first = key
        elif self._step is None:
            self._step = 1 if key > self._first else -1
        message = "the keys of this dict must be consecutive, but {} is not the next"
        _prim.check(self._position(key) == len(self._values), message, key)
        self._values.append(value)

    def __len__(self) -> int:
        return len(self._values)

    def __iter__(self) -> Iterator[int]:
        return iter(self.keys())

    def get(self, key: int, default: Any = None) -> Any:  # type: ignore[override]
        return self[key] if key in self else default

    def keys(self) -> Any:
        first, step = 0 if self._first is None else self._first, self._step or 1
        return range(first, first + step * len(self), step)

    def values(self) -> Any:
        return self._values

    def items(self) -> Any:
        return list(zip(self.keys(), self._values, strict=True))
