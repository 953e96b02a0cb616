"""Invertible maps of random variables."""

import math
from typing import Any

from .._activation import logsigmoid, softplus
from .._dtype import finfo
from .._tensor import Tensor
from . import constraints
from .utils import broadcast_all


class Transform:
    """With `cache_size=1`, the inverse of the latest result is exact, also where it saturates."""

    domain = codomain = constraints.real
    _call: Any
    _inverse: Any
    log_abs_det_jacobian: Any

    def __init__(self, cache_size: int = 0) -> None:
        self._cache_size = cache_size
        self._cached_x_y: tuple[Any, Any] = None, None

    def __call__(self, x: Tensor) -> Tensor:
        y = self._call(x)
        if self._cache_size:
            self._cached_x_y = x, y
        return y

    def inv(self, y: Tensor) -> Tensor:
        x, latest = self._cached_x_y
        return x if y is latest else self._inverse(y)


class ExpTransform(Transform):
    def _call(self, x: Tensor) -> Tensor:
        return x.exp()

    def _inverse(self, y: Tensor) -> Tensor:
        return y.log()

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return x


class TanhTransform(Transform):
    def _call(self, x: Tensor) -> Tensor:
        return x.tanh()

    def _inverse(self, y: Tensor) -> Tensor:
        return y.atanh()

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return 2 * (math.log(2) - x - softplus(-2 * x))


class SigmoidTransform(Transform):
    def _call(self, x: Tensor) -> Tensor:
        return x.sigmoid().clamp(finfo(x.dtype).tiny, 1 - finfo(x.dtype).eps)

    def _inverse(self, y: Tensor) -> Tensor:
        return y.clamp(finfo(y.dtype).tiny, 1 - finfo(y.dtype).eps).logit()

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return logsigmoid(x) + logsigmoid(-x)


class AffineTransform(Transform):
    def __init__(self, loc: Any, scale: Any, event_dim: int = 0, cache_size: int = 0) -> None:
        if event_dim:
            raise NotImplementedError("AffineTransform: event_dim is not supported")
        super().__init__(cache_size)
        self.loc, self.scale = loc, scale

    def _call(self, x: Tensor) -> Tensor:
        return self.loc + self.scale * x

    def _inverse(self, y: Tensor) -> Tensor:
        return (y - self.loc) / self.scale

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return broadcast_all(self.scale, x)[0].abs().log()
