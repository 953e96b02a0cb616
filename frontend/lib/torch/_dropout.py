"""Dropout. Outside training each form returns its input."""

from collections.abc import Callable

import _prim

from ._activation import SELU_ALPHA, SELU_SCALE
from ._checks import require
from ._random import rand
from ._tensor import Tensor


def _is_active(name: str, p: float, training: bool) -> bool:
    require((p >= 0) & (p <= 1), name + ": p is {}, but must be between 0 and 1", p)
    return training and not _prim.proves(p == 0)


def _kept(x: Tensor, p: float, whole_axes: int) -> Tensor:
    """A mask that keeps or drops each block of the last axes as one."""
    lead = x.dim() - whole_axes
    return rand([*x.shape[:lead], *[1] * whole_axes]) >= p


def _dropout(name: str, whole_axes: Callable[[int], int]) -> Callable[..., Tensor]:
    def drop(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
        if not _is_active(name, p, training):
            return input
        scale = 1 / (1 - p) if p < 1 else 0.0
        result = input * _kept(input, p, whole_axes(input.dim())) * scale
        return input.copy_(result) if inplace else result

    return drop


dropout = _dropout("dropout", lambda rank: 0)
dropout1d = _dropout("dropout1d", lambda rank: 1)
dropout2d = _dropout("dropout2d", lambda rank: max(rank - 2, 0))
dropout3d = _dropout("dropout3d", lambda rank: 3)


def _alpha_dropout(name: str, whole_axes: Callable[[int], int]) -> Callable[..., Tensor]:
    def drop(
        input: Tensor, p: float = 0.5, training: bool = False, inplace: bool = False
    ) -> Tensor:
        if not _is_active(name, p, training):
            return input
        floor = -SELU_SCALE * SELU_ALPHA
        scale = ((1 - p) * (1 + p * floor**2)) ** -0.5 if p < 1 else 0.0
        result = (input.where(_kept(input, p, whole_axes(input.dim())), floor) - floor * p) * scale
        return input.copy_(result) if inplace else result

    return drop


alpha_dropout = _alpha_dropout("alpha_dropout", lambda rank: 0)
feature_alpha_dropout = _alpha_dropout("feature_alpha_dropout", lambda rank: max(rank - 2, 0))
