"""The methods of lists and tuples as loops, for a length or an order that the run time decides."""

from collections.abc import Sequence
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
