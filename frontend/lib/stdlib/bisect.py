"""Searching sorted lists."""

from collections.abc import Callable
from typing import Any


def _searcher(lies_before: Callable[[Any, Any], Any]) -> Callable[..., int]:
    def search(a: Any, x: Any, lo: int = 0, hi: int | None = None, *, key: Any = None) -> int:
        hi = len(a) if hi is None else hi
        while lo < hi:
            middle = (lo + hi) // 2
            if lies_before(a[middle] if key is None else key(a[middle]), x):
                lo = middle + 1
            else:
                hi = middle
        return lo

    return search


bisect_left = _searcher(lambda item, x: item < x)
bisect = bisect_right = _searcher(lambda item, x: not x < item)


def insort(a: list, x: Any, lo: int = 0, hi: int | None = None, *, key: Any = None) -> None:
    a.insert(bisect(a, x if key is None else key(x), lo, hi, key=key), x)
