"""A distribution seen through elementwise transforms."""

from typing import Any

from .._checks import Shape
from .._tensor import Tensor
from ..autograd import no_grad
from .distribution import Distribution
from .transforms import AffineTransform, Transform
from .utils import _sum_rightmost, broadcast_all


def _transformed(x: Tensor, transforms: list[Transform]) -> Tensor:
    for transform in transforms:
        x = transform(x)
    return x


class TransformedDistribution(Distribution):
    def __init__(self, base_distribution: Any, transforms: Any, validate_args: Any = None) -> None:
        self.base_dist, self.has_rsample = base_distribution, base_distribution.has_rsample
        self.transforms = [transforms] if isinstance(transforms, Transform) else list(transforms)
        shape = base_distribution._extended_shape()
        for transform in self.transforms:
            if transform.domain.event_dim or transform.codomain.event_dim:
                raise NotImplementedError("only elementwise transforms are supported")
            # Were they wider, PyTorch would draw more samples from the base than this does.
            if isinstance(transform, AffineTransform):
                broadcast_all(transform.loc, transform.scale)[0].expand(shape)
        super().__init__(base_distribution.batch_shape, base_distribution.event_shape)

    def sample(self, sample_shape: Shape = ()) -> Tensor:
        with no_grad():
            return _transformed(self.base_dist.sample(sample_shape), self.transforms)

    def rsample(self, sample_shape: Shape = ()) -> Tensor:
        return _transformed(self.base_dist.rsample(sample_shape), self.transforms)

    def log_prob(self, value: Tensor) -> Tensor:
        stretch = 0
        for transform in reversed(self.transforms):
            source = transform.inv(value)
            slopes = transform.log_abs_det_jacobian(source, value)
            stretch, value = stretch + _sum_rightmost(slopes, len(self.event_shape)), source
        return self.base_dist.log_prob(value) - stretch
