"""Random numbers. In setup, those from a seed are Python's; all others come from torch's stream."""

from collections.abc import Iterable, MutableSequence, Sequence
from typing import Any

import _inspect
import _prim
import torch
from numpy._bits import WORD, MersenneTwister, _times


def _twister(seed: int) -> MersenneTwister:
    """Python seeds it from an array of words."""
    key = [seed & WORD, seed >> 32] if seed > WORD else [seed]
    twister = MersenneTwister(19650218)
    words = twister._words
    for step in list(range(624 + 623)):
        i = step % 623 + 1
        factor, term = (
            (1664525, key[step % len(key)] + step % len(key)) if step < 624 else (1566083941, -i)
        )
        words[i] = (words[i] ^ _times(words[i - 1] ^ words[i - 1] >> 30, factor)) + term & WORD
        words[0] = words[623] if i == 623 else words[0]
    words[0] = 0x80000000
    return twister


class Random:
    def __init__(self, x: int | None = None) -> None:
        self._seed = x
        self._twister: MersenneTwister | None = None
        self._draws = 0  # so that a statement that is skipped leaves its doubt here

    def seed(self, a: int | None = None) -> None:
        if _prim.in_setup():
            self._seed, self._twister, self._draws = a, None, 0
        elif a is not None:
            torch.manual_seed(a)

    def _is_seeded(self) -> bool:
        return _prim.in_setup() and not _inspect.is_in_doubt(self) and self._seed is not None

    def _bits(self, count: int) -> int:
        self._twister = self._twister or _twister(abs(self._seed or 0))
        self._draws += 1
        if count > 32:
            return self._twister.word() | self._bits(count - 32) << 32
        return self._twister.word() >> 32 - count

    def _below(self, n: int) -> int:
        if n <= 0:
            raise ValueError("the range is empty")
        if not self._is_seeded():
            return torch.randint(0, n, ()).item()
        while (drawn := self._bits(n.bit_length())) >= n:
            pass
        return drawn

    def random(self) -> float:
        if self._is_seeded():
            return (self._bits(27) * 2**26 + self._bits(26)) / 2**53
        return torch.rand((), dtype=torch.float64).item()

    def uniform(self, a: float, b: float) -> float:
        return a + (b - a) * self.random()

    def gauss(self, mu: float = 0.0, sigma: float = 1.0) -> float:
        return mu + sigma * torch.randn((), dtype=torch.float64).item()

    def randrange(self, start: int, stop: int | None = None, step: int = 1) -> int:
        return self.choice(range(start) if stop is None else range(start, stop, step))

    def randint(self, a: int, b: int) -> int:
        return a + self._below(b - a + 1)

    def choice(self, seq: Sequence[Any]) -> Any:
        return seq[self._below(len(seq))]

    def shuffle(self, x: MutableSequence[Any]) -> None:
        for i in list(range(len(x) - 1, 0, -1)):
            j = self._below(i + 1)
            x[i], x[j] = x[j], x[i]

    def sample(self, population: Iterable[Any], k: int) -> list[Any]:
        """Python draws from a pool if that is smaller than a set of the picks would be."""
        pool, picks = list(population), []
        size_of_set = 21 + (4 ** (((3 * k - 1).bit_length() + 1) // 2) if k > 5 else 0)
        if len(pool) > size_of_set:
            places: dict[int, None] = {}
            while len(places) < k:
                places[self._below(len(pool))] = None
            return [pool[place] for place in places]
        for _ in list(range(k)):
            place = self._below(len(pool))
            pool[place], pool[-1] = pool[-1], pool[place]
            picks.append(pool.pop())
        return picks


_shared = Random()
choice, gauss, randint = _shared.choice, _shared.gauss, _shared.randint
random, randrange, sample = _shared.random, _shared.randrange, _shared.sample
seed, shuffle, uniform = _shared.seed, _shared.shuffle, _shared.uniform
