"""Student's t distribution."""

from typing import Any

from .._checks import Shape
from .._compare import INFINITY
from .._math import NAN, PI
from .._random import randn_like
from .._tensor import Tensor
from .distribution import Distribution
from .gamma import Gamma
from .utils import broadcast_all


class StudentT(Distribution):
    has_rsample = True

    def __init__(
        self, df: Any, loc: Any = 0.0, scale: Any = 1.0, validate_args: Any = None
    ) -> None:
        self.df, self.loc, self.scale = broadcast_all(df, loc, scale)
        super().__init__(self.df.shape)

    @property
    def mean(self) -> Tensor:
        return self.loc.where(self.df > 1, NAN)

    @property
    def mode(self) -> Tensor:
        return self.loc

    @property
    def variance(self) -> Tensor:
        return (
            (self.scale.square() * self.df / (self.df - 2))
            .where(self.df > 2, INFINITY)
            .where(self.df > 1, NAN)
        )

    def rsample(self, sample_shape: Shape = ()) -> Tensor:
        precision = Gamma(self.df / 2, self.df / 2).rsample(sample_shape)
        return self.loc + self.scale * randn_like(precision) * precision.rsqrt()

    def log_prob(self, value: Tensor) -> Tensor:
        half, z = self.df / 2, (value - self.loc) / self.scale
        peak = (half + 0.5).lgamma() - half.lgamma() - (self.scale * (PI * self.df).sqrt()).log()
        return peak - (half + 0.5) * (z * z / self.df).log1p()
