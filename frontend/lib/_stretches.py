"""The order of steps for a loop that takes a gradient in every k-th: see flow/period.c.

A gradient cannot go back into the earlier steps of the loop that it is taken in. So the loop
becomes one over stretches of k steps, in which a test such as `t % k == 0` is known at compile
time. The checks always pass: they settle the model's own test for its very last step.
"""

from collections.abc import Iterator

import _prim


def _all_but_last(start: int, length: int, count: int) -> Iterator[int]:
    """The first step of a stretch is apart too, as it may be the one that detaches the state."""
    if length > 1:
        for part in ([start], range(start + 1, start + length - 1)):
            for position in part:
                _prim.check(position < count - 1, "a step is out of range")
                yield position


def _whole(start: int, length: int, count: int) -> Iterator[int]:
    yield from _all_but_last(start, length, count)
    yield start + length - 1


def _rest(start: int, longest: int, count: int) -> Iterator[int]:
    length = min(count - start, longest)
    if length > 0:
        yield from _all_but_last(start, length, count)
        _prim.check(start + length == count, "a step is out of range")
        yield start + length - 1


def positions(count: int, first: int, later: int) -> Iterator[int]:
    """As `range(count)`."""
    if count < first:
        yield from _rest(0, first - 1, count)
        return
    yield from _whole(0, first, count)
    stretches = (count - first) // later
    for k in range(stretches):
        yield from _whole(first + k * later, later, count)
    yield from _rest(first + stretches * later, later - 1, count)
