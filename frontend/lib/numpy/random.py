"""Random initialisers, which stand for weights as torch's do. They are not NumPy's numbers."""

from typing import Any

import torch

from ._array import wrap


def seed(seed: Any = None) -> None:
    """Seeds nothing: `--random-weights` gives the seed."""


def rand(*shape: int) -> Any:
    return wrap(torch.rand(shape, dtype=torch.float64))


def randn(*shape: int) -> Any:
    return wrap(torch.randn(shape, dtype=torch.float64))


def _shape(size: Any) -> tuple[int, ...]:
    return (size,) if isinstance(size, int) else tuple(size or ())


def uniform(low: float = 0.0, high: float = 1.0, size: Any = None) -> Any:
    return low + (high - low) * rand(*_shape(size))


def normal(loc: float = 0.0, scale: float = 1.0, size: Any = None) -> Any:
    return loc + scale * randn(*_shape(size))
