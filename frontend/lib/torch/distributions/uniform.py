"""The uniform distribution."""

from typing import Any

from .._checks import Shape
from .._compare import INFINITY
from .._random import rand
from .._tensor import Tensor
from .distribution import Distribution
from .utils import broadcast_all


class Uniform(Distribution):
    has_rsample = True

    def __init__(self, low: Any, high: Any, validate_args: Any = None) -> None:
        self.low, self.high = broadcast_all(low, high)
        super().__init__(self.low.shape)

    @property
    def mean(self) -> Tensor:
        return (self.low + self.high) / 2

    @property
    def variance(self) -> Tensor:
        return (self.high - self.low).square() / 12

    def rsample(self, sample_shape: Shape = ()) -> Tensor:
        return self.low + (self.high - self.low) * rand(
            self._extended_shape(sample_shape), dtype=self.low.dtype
        )

    def log_prob(self, value: Tensor) -> Tensor:
        return (-self.entropy()).where((self.low <= value) & (value < self.high), -INFINITY)

    def entropy(self) -> Tensor:
        return (self.high - self.low).log()
