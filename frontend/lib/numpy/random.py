"""Random numbers. Floats are initialisers, which stand for weights as torch's do. A seeded
generator's integers and choices are NumPy's own, because models wire themselves up with them."""

from typing import Any

import _prim
import torch

from ._array import array, wrap
from ._bits import PCG64, WORD, MersenneTwister


def _shape(size: Any) -> tuple[int, ...]:
    return (size,) if isinstance(size, int) else tuple(size or ())


class _Source:
    """What both kinds of generator share. Each has its own `_below` and `_sample`."""

    _bits: Any
    _below: Any
    _sample: Any

    def _word(self) -> int:
        if self._bits is None:
            _prim.unsupported("random integers need a seeded generator that has drawn no floats")
        return self._bits.word()

    def _masked_below(self, count: int) -> int:
        mask = (1 << (count - 1).bit_length()) - 1
        drawn = self._word() & mask if count > 1 else 0
        return drawn if drawn < count else self._masked_below(count)

    def _integers(self, low: int, high: int | None = None, size: Any = None) -> Any:
        low, high = (0, low) if high is None else (low, high)
        if high <= low:
            raise ValueError("low >= high")
        if high - low > WORD:
            _prim.unsupported("random integers from a range wider than 32 bits are not supported")
        if size is None:
            return low + self._below(high - low)
        slots = [None] * torch.Size(_shape(size)).numel()
        return array([low + self._below(high - low) for _ in slots], int).reshape(_shape(size))

    def random(self, size: Any = None) -> Any:
        self._bits = None
        return wrap(torch.rand(_shape(size), dtype=torch.float64))

    def uniform(self, low: float = 0.0, high: float = 1.0, size: Any = None) -> Any:
        return low + (high - low) * self.random(size)

    def normal(self, loc: float = 0.0, scale: float = 1.0, size: Any = None) -> Any:
        self._bits = None
        return loc + scale * wrap(torch.randn(_shape(size), dtype=torch.float64))

    def standard_normal(self, size: Any = None) -> Any:
        return self.normal(size=size)

    def shuffle(self, x: Any) -> None:
        if not isinstance(x, list):
            x[...] = self.permutation(x)
            return
        _shuffle(x, self._masked_below)

    def permutation(self, x: Any) -> Any:
        items = _population(x)
        self.shuffle(items)
        return array(items)

    def choice(self, a: Any, size: int | None = None, replace: bool = True) -> Any:
        items, count = _population(a), 1 if size is None else size
        if count > len(items) and not (replace and items):
            raise ValueError("cannot take a sample larger than the population")
        if replace:
            chosen = [items[self._below(len(items))] for _ in [None] * count]
        else:
            chosen = [items[i] for i in self._sample(len(items), count)]
        return chosen[0] if size is None else array(chosen)


def _population(source: Any) -> list:
    return list(range(source) if isinstance(source, int) else source)


def _shuffle(items: list, below: Any) -> None:
    for i in list(range(len(items) - 1, 0, -1)):
        j = below(i + 1)
        items[i], items[j] = items[j], items[i]


class RandomState(_Source):
    def __init__(self, seed: int | None = None) -> None:
        self.seed(seed)

    def seed(self, seed: int | None = None) -> None:
        self._bits = None if seed is None else MersenneTwister(seed)

    def _sample(self, population: int, count: int) -> list[int]:
        order = list(range(population))
        self.shuffle(order)
        return order[:count]

    def rand(self, *shape: int) -> Any:
        return self.random(shape)

    def randn(self, *shape: int) -> Any:
        return self.normal(size=shape)

    _below = _Source._masked_below
    randint = _Source._integers


class Generator(_Source):
    def __init__(self, seed: int | None = None) -> None:
        self._bits = None if seed is None else PCG64(seed)

    def _below(self, count: int) -> int:
        """Lemire's method."""
        product = self._word() * count if count > 1 else 0
        return product >> 32 if product & WORD >= (WORD + 1) % count else self._below(count)

    def _sample(self, population: int, count: int) -> list[int]:
        """Floyd's method, which NumPy leaves for another where the sample is a large one."""
        if population > 10000 and count > population // 50:
            _prim.unsupported("so large a sample without replacement is not supported")
        chosen: dict[int, None] = {}
        for last in list(range(population - count, population)):
            drawn = self._below(last + 1)
            chosen[last if drawn in chosen else drawn] = None
        order = list(chosen)
        _shuffle(order, self._below)
        return order

    integers = _Source._integers


default_rng = Generator
_shared = RandomState()


def __getattr__(name: str) -> Any:
    return getattr(_shared, name)
