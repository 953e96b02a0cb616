"""Random numbers, from the same stream as torch's."""

from collections.abc import Sequence
from typing import Any

import torch


def seed(a: int = 0) -> None:
    torch.manual_seed(a)


def random() -> float:
    return torch.rand((), dtype=torch.float64).item()


def uniform(a: float, b: float) -> float:
    return a + (b - a) * random()


def gauss(mu: float = 0.0, sigma: float = 1.0) -> float:
    return mu + sigma * torch.randn((), dtype=torch.float64).item()


def randrange(start: int, stop: int | None = None, step: int = 1) -> int:
    return choice(range(start) if stop is None else range(start, stop, step))


def randint(a: int, b: int) -> int:
    return torch.randint(a, b + 1, ()).item()


def choice(seq: Sequence[Any]) -> Any:
    return seq[randint(0, len(seq) - 1)]
