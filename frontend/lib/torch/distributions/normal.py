"""The normal distribution."""

from typing import Any

from .._checks import Shape
from .._math import PI
from .._random import randn
from .._tensor import Tensor
from .distribution import Distribution
from .utils import broadcast_all


class Normal(Distribution):
    has_rsample = True

    def __init__(self, loc: Any, scale: Any, validate_args: Any = None) -> None:
        self.loc, self.scale = broadcast_all(loc, scale)
        super().__init__(self.loc.shape)

    @property
    def mean(self) -> Tensor:
        return self.loc

    @property
    def mode(self) -> Tensor:
        return self.loc

    @property
    def stddev(self) -> Tensor:
        return self.scale

    @property
    def variance(self) -> Tensor:
        return self.scale.square()

    def sample(self, sample_shape: Shape = ()) -> Tensor:
        return Normal.rsample(self, sample_shape).detach()

    def rsample(self, sample_shape: Shape = ()) -> Tensor:
        return self.loc + self.scale * randn(
            self._extended_shape(sample_shape), dtype=self.loc.dtype
        )

    def log_prob(self, value: Tensor) -> Tensor:
        return (
            -((value - self.loc) / self.scale).square() / 2 - (self.scale * (2 * PI) ** 0.5).log()
        )

    def cdf(self, value: Tensor) -> Tensor:
        return 0.5 * ((self.loc - value) / (self.scale * 2**0.5)).erfc()

    def icdf(self, value: Tensor) -> Tensor:
        return self.loc + self.scale * 2**0.5 * (2 * value - 1).erfinv()

    def entropy(self) -> Tensor:
        return 0.5 + (self.scale * (2 * PI) ** 0.5).log()
