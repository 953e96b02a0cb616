"""Bernoulli's distribution."""

from typing import Any

from .._activation import logsigmoid
from .._checks import Shape
from .._math import NAN
from .._tensor import Tensor
from .distribution import Distribution
from .utils import _binary_forms


class Bernoulli(Distribution):
    def __init__(self, probs: Any = None, logits: Any = None, validate_args: Any = None) -> None:
        self.probs, self.logits = _binary_forms("Bernoulli", probs, logits)
        super().__init__(self.probs.shape)

    @property
    def mean(self) -> Tensor:
        return self.probs

    @property
    def mode(self) -> Tensor:
        return (self.probs > 0.5).to(self.probs).where(self.probs != 0.5, NAN)

    @property
    def variance(self) -> Tensor:
        return self.probs * (1 - self.probs)

    def sample(self, sample_shape: Shape = ()) -> Tensor:
        return self.probs.expand(self._extended_shape(sample_shape)).bernoulli()

    def log_prob(self, value: Tensor) -> Tensor:
        return value * logsigmoid(self.logits) + (1 - value) * logsigmoid(-self.logits)

    def entropy(self) -> Tensor:
        return -Bernoulli.log_prob(self, self.probs)
