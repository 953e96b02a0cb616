"""A mixture, whose components lie along the last batch axis of one distribution."""

from typing import Any

from .._checks import Shape
from .._tensor import Tensor
from .distribution import Distribution


def _over_events(mixture: Distribution, x: Tensor) -> Tensor:
    return x[(..., *[None] * len(mixture.event_shape))]


def _average(mixture: Any, x: Tensor) -> Tensor:
    shares = _over_events(mixture, mixture.mixture_distribution.probs)
    return (shares * x).sum(-1 - len(mixture.event_shape))


class MixtureSameFamily(Distribution):
    def __init__(
        self, mixture_distribution: Any, component_distribution: Any, validate_args: Any = None
    ) -> None:
        self.mixture_distribution = mixture_distribution
        self.component_distribution = component_distribution
        super().__init__(
            component_distribution.batch_shape[:-1], component_distribution.event_shape
        )

    @property
    def mean(self) -> Tensor:
        return _average(self, self.component_distribution.mean)

    @property
    def variance(self) -> Tensor:
        parts = self.component_distribution
        offsets = parts.mean - self.mean.unsqueeze(-1 - len(self.event_shape))
        return _average(self, parts.variance + offsets.square())

    def sample(self, sample_shape: Shape = ()) -> Tensor:
        chosen = _over_events(self, self.mixture_distribution.sample(sample_shape)[..., None])
        axis = -1 - len(self.event_shape)
        return (
            self.component_distribution.sample(sample_shape)
            .take_along_dim(chosen, axis)
            .squeeze(axis)
        )

    def log_prob(self, value: Tensor) -> Tensor:
        each = self.component_distribution.log_prob(value.unsqueeze(-1 - len(self.event_shape)))
        return (each + self.mixture_distribution.logits.log_softmax(-1)).logsumexp(-1)
