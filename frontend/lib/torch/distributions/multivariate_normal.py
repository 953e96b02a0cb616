"""The normal distribution of vectors."""

from typing import Any

from .._checks import Shape
from .._math import PI
from .._random import randn
from .._solve import solve_triangular
from .._tensor import Tensor
from .._views import broadcast_shapes
from .distribution import Distribution


class MultivariateNormal(Distribution):
    has_rsample = True

    def __init__(
        self,
        loc: Tensor,
        covariance_matrix: Any = None,
        precision_matrix: Any = None,
        scale_tril: Any = None,
        validate_args: Any = None,
    ) -> None:
        if sum([x is not None for x in (covariance_matrix, precision_matrix, scale_tril)]) != 1:
            raise ValueError("MultivariateNormal: needs one of its three kinds of matrix")
        if precision_matrix is not None:
            covariance_matrix = precision_matrix.inverse()
        factor = covariance_matrix.cholesky() if scale_tril is None else scale_tril
        batch = broadcast_shapes(loc.shape[:-1], factor.shape[:-2])
        self.loc, self.scale_tril = loc.expand(*batch, -1), factor.expand(*batch, -1, -1)
        super().__init__(batch, loc.shape[-1:])

    @property
    def mean(self) -> Tensor:
        return self.loc

    @property
    def mode(self) -> Tensor:
        return self.loc

    @property
    def variance(self) -> Tensor:
        return self.scale_tril.square().sum(-1)

    @property
    def covariance_matrix(self) -> Tensor:
        return self.scale_tril @ self.scale_tril.mT

    def rsample(self, sample_shape: Shape = ()) -> Tensor:
        noise = randn(self._extended_shape(sample_shape), dtype=self.loc.dtype)
        return self.loc + (self.scale_tril @ noise[..., None])[..., 0]

    def log_prob(self, value: Tensor) -> Tensor:
        whitened = solve_triangular(self.scale_tril, (value - self.loc)[..., None], upper=False)
        return (
            self.loc.size(-1) - whitened.square().sum((-2, -1))
        ) / 2 - MultivariateNormal.entropy(self)

    def entropy(self) -> Tensor:
        return (0.5 + (self.scale_tril.diagonal(0, -2, -1) * (2 * PI) ** 0.5).log()).sum(-1)
