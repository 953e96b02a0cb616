"""Samplers that draw again until every element is accepted."""

from collections.abc import Callable
from typing import Any

import _prim

from ._checks import require
from ._compare import where
from ._random import rand_like, randn_like
from ._tensor import Tensor
from .autograd import Function

# From this rate on, the rejection method for Poisson's distribution holds.
_HIGH_RATE = 10


def _until_accepted(propose: Callable[[], tuple[Tensor, Tensor]]) -> Tensor:
    """`propose` gives candidates, and which of them to accept."""
    result, accepted = propose()
    while not accepted.all():
        candidates, good = propose()
        result, accepted = where(accepted, result, candidates), accepted | good
    return result


def _gamma(concentration: Tensor) -> Tensor:
    """Marsaglia and Tsang's method for the concentration plus 1, and then a step down."""
    alpha = concentration.double()
    is_valid = ((alpha > 0) & alpha.isfinite()).all().item()
    require(is_valid, "Gamma: the concentration must be positive and finite")
    d = alpha + 2 / 3

    def propose() -> tuple[Tensor, Tensor]:
        x = randn_like(alpha)
        v = (1 + x / (9 * d).sqrt()) ** 3
        return d * v, rand_like(alpha).log() < x * x / 2 + d * (1 - v + v.log())

    return (_until_accepted(propose) * (1 - rand_like(alpha)) ** (1 / alpha)).to(concentration)


class StandardGamma(Function):
    @staticmethod
    def forward(context: Any, concentration: Tensor) -> Tensor:
        return _gamma(concentration)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        return _prim.unsupported("the gradient of a sample for its concentration is not supported")


def _count_arrivals(rate: Tensor, generator: Any) -> Tensor:
    count, time = rate.new_full(rate.shape, -1), rate.new_zeros(rate.shape)
    while (time <= rate).any():
        count = count + (time <= rate)
        time = time - rand_like(rate, generator=generator).log()
    return count


def _transformed_rejection(rate: Tensor, generator: Any) -> Tensor:
    """Hörmann's method, whose cost does not grow with the rate."""
    b = 0.931 + 2.53 * rate.sqrt()
    a, scale = 0.02483 * b - 0.059, 1.1239 + 1.1328 / (b - 3.4)

    def propose() -> tuple[Tensor, Tensor]:
        u, v = rand_like(rate, generator=generator) - 0.5, rand_like(rate, generator=generator)
        margin = 0.5 - u.abs()
        k = ((2 * a / margin + b) * u + rate + 0.43).floor()
        height = (v * scale / (a / margin**2 + b)).log()
        return k, (k >= 0) & (height <= k * rate.log() - rate - (k + 1).lgamma())

    return _until_accepted(propose)


def poisson(input: Tensor, generator: Any = None) -> Tensor:
    rate = input.detach().double()
    is_valid = ((rate >= 0) & (rate < 2.0**40)).all().item()
    require(is_valid, "poisson: a rate is negative, too large or NaN")
    is_high = rate >= _HIGH_RATE
    high = _transformed_rejection(rate.clamp(min=_HIGH_RATE), generator)
    return where(is_high, high, _count_arrivals(where(is_high, 0, rate), generator)).to(input)
