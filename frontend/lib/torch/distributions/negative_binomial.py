"""The negative binomial distribution."""

from typing import Any

from .._activation import logsigmoid
from .._checks import Shape
from .._sampling import poisson
from .._tensor import Tensor
from .distribution import Distribution
from .gamma import Gamma
from .utils import _binary_forms, broadcast_all


class NegativeBinomial(Distribution):
    def __init__(
        self, total_count: Any, probs: Any = None, logits: Any = None, validate_args: Any = None
    ) -> None:
        forms = _binary_forms("NegativeBinomial", probs, logits)
        count, self.probs, self.logits = broadcast_all(total_count, *forms)
        self.total_count = count.to(self.probs)
        super().__init__(count.shape)

    @property
    def mean(self) -> Tensor:
        return self.total_count * self.logits.exp()

    @property
    def variance(self) -> Tensor:
        return self.mean / (-self.logits).sigmoid()

    def sample(self, sample_shape: Shape = ()) -> Tensor:
        return poisson(Gamma(self.total_count, (-self.logits).exp()).sample(sample_shape))

    def log_prob(self, value: Tensor) -> Tensor:
        n = self.total_count
        ways = ((n + value).lgamma() - (1 + value).lgamma() - n.lgamma()).where(n + value != 0, 0)
        return ways + n * logsigmoid(-self.logits) + value * logsigmoid(self.logits)
