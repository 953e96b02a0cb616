"""Iterators. The endless ones are classes, because `next` runs a generator to its end."""

import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any

_ENDLESS = 2**62


class _Endless:
    def __init__(self, item_at: Callable[[int], Any]) -> None:
        self._item_at = item_at
        self._position = -1

    def __iter__(self) -> Iterator:
        return self

    def __next__(self) -> Any:
        self._position += 1
        return self._item_at(self._position)


def count(start: Any = 0, step: Any = 1) -> Iterator:
    if isinstance(start, int) and isinstance(step, int) and step != 0:
        return iter(range(start, _ENDLESS if step > 0 else -_ENDLESS, step))
    return _Endless(lambda position: start + position * step)


def repeat(object: Any, times: int | None = None) -> Iterator:
    return _Endless(lambda position: object) if times is None else iter([object] * times)


def cycle(iterable: Iterable, /) -> Iterator:
    items = list(iterable)
    return _Endless(lambda position: items[position % len(items)]) if items else iter(())


class chain:
    def __new__(cls, *iterables: Iterable) -> Any:
        return cls.from_iterable(iterables)

    @staticmethod
    def from_iterable(iterables: Iterable[Iterable], /) -> Iterator:
        return (item for iterable in iterables for item in iterable)


def islice(iterable: Iterable, /, *bounds: int | None) -> Iterator:
    chosen = slice(*bounds)
    if chosen.stop is not None:
        iterable = [item for _, item in zip(range(chosen.stop), iterable)]
    return iter(list(iterable)[chosen])


def accumulate(
    iterable: Iterable, func: Callable | None = None, *, initial: Any = None
) -> Iterator:
    total = initial
    if total is not None:
        yield total
    for item in iterable:
        total = item if total is None else (func or operator.add)(total, item)
        yield total


def pairwise(iterable: Iterable, /) -> Iterator:
    items = list(iterable)
    return zip(items[:-1], items[1:])


def batched(iterable: Iterable, n: int) -> Iterator:
    items = tuple(iterable)
    return (items[start : start + n] for start in range(0, len(items), n))


def tee(iterable: Iterable, n: int = 2, /) -> tuple[Iterator, ...]:
    items = list(iterable)
    return tuple([iter(items) for _ in range(n)])


def zip_longest(*iterables: Iterable, fillvalue: Any = None) -> Iterator:
    columns = [list(iterable) for iterable in iterables]
    length = max([len(column) for column in columns], default=0)
    return zip(*[column + [fillvalue] * (length - len(column)) for column in columns])


def starmap(function: Callable, iterable: Iterable, /) -> Iterator:
    return (function(*items) for items in iterable)


def compress(data: Iterable, selectors: Iterable) -> Iterator:
    return (item for item, is_selected in zip(data, selectors) if is_selected)


def filterfalse(function: Callable | None, iterable: Iterable, /) -> Iterator:
    return (item for item in iterable if not (function or bool)(item))


def takewhile(predicate: Callable, iterable: Iterable, /) -> Iterator:
    for item in iterable:
        if not predicate(item):
            break
        yield item


def dropwhile(predicate: Callable, iterable: Iterable, /) -> Iterator:
    is_dropping = True
    for item in iterable:
        is_dropping = is_dropping and bool(predicate(item))
        if not is_dropping:
            yield item


def groupby(iterable: Iterable, key: Callable | None = None) -> Iterator:
    groups: list[tuple[Any, list]] = []
    for item in iterable:
        label = item if key is None else key(item)
        if not groups or groups[-1][0] != label:
            groups.append((label, []))
        groups[-1][1].append(item)
    return ((label, iter(items)) for label, items in groups)


def product(*iterables: Iterable, repeat: int = 1) -> Iterator:
    rows: list[tuple] = [()]
    for pool in [list(iterable) for iterable in iterables] * repeat:
        rows = [(*row, item) for row in rows for item in pool]
    return iter(rows)


def _choose(items: list, length: int, rest: Callable[[list, int], list]) -> Iterator:
    """Rows of `length` items, where picking `items[i]` leaves `rest(items, i)` to pick from."""
    if length == 0:
        return iter([()])
    return (
        (item, *row)
        for i, item in enumerate(items)
        for row in _choose(rest(items, i), length - 1, rest)
    )


def permutations(iterable: Iterable, r: int | None = None) -> Iterator:
    pool = list(iterable)
    return _choose(pool, len(pool) if r is None else r, lambda items, i: items[:i] + items[i + 1 :])


def combinations(iterable: Iterable, r: int) -> Iterator:
    return _choose(list(iterable), r, lambda items, i: items[i + 1 :])


def combinations_with_replacement(iterable: Iterable, r: int) -> Iterator:
    return _choose(list(iterable), r, lambda items, i: items[i:])
