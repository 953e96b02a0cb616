"""Weight norm and spectral norm, as parametrizations."""

from ... import _norm
from ..._random import randn
from ..._tensor import Tensor
from ..modules.module import Module
from .parametrize import register_parametrization


class _WeightNorm(Module):
    def __init__(self, dim: int | None) -> None:
        super().__init__()
        self.dim = -1 if dim is None else dim

    def forward(self, weight_g: Tensor, weight_v: Tensor) -> Tensor:
        return _norm.weight_norm(weight_v, weight_g, self.dim)

    def right_inverse(self, weight: Tensor) -> tuple[Tensor, Tensor]:
        return _norm.norm_except_dim(weight, 2, self.dim), weight


def weight_norm(module: Module, name: str = "weight", dim: int | None = 0) -> Module:
    return register_parametrization(module, name, _WeightNorm(dim))


class _SpectralNorm(Module):
    """Divides by the largest singular value, as the saved singular vectors estimate it."""

    def __init__(self, weight: Tensor, dim: int, iterations: int, eps: float) -> None:
        super().__init__()
        self.dim, self.n_power_iterations, self.eps = dim, iterations, eps
        if weight.dim() > 1:
            rows, columns = weight.movedim(dim, 0).flatten(1).shape
            for name, size in (("_u", rows), ("_v", columns)):
                self.register_buffer(
                    name, _norm.normalize(randn(size, dtype=weight.dtype), 2, 0, eps)
                )

    def divide(self, weight: Tensor, u: Tensor, v: Tensor, training: bool) -> Tensor:
        matrix = weight.movedim(self.dim, 0).flatten(1)
        for _ in range(self.n_power_iterations if training else 0):
            self.iterate(matrix.detach(), u, v)
        return weight / (u @ (matrix @ v))

    def iterate(self, matrix: Tensor, u: Tensor, v: Tensor) -> None:
        u.copy_(_norm.normalize(matrix @ v, 2, 0, self.eps))
        v.copy_(_norm.normalize(u @ matrix, 2, 0, self.eps))

    def forward(self, weight: Tensor) -> Tensor:
        if weight.dim() == 1:
            return _norm.normalize(weight, 2, 0, self.eps)
        return self.divide(weight, self._u, self._v, self.training)


def _output_axis(module: Module, dim: int | None) -> int:
    if dim is not None:
        return dim
    return 1 if getattr(module, "transposed", False) else 0


def spectral_norm(
    module: Module,
    name: str = "weight",
    n_power_iterations: int = 1,
    eps: float = 1e-12,
    dim: int | None = None,
) -> Module:
    norm = _SpectralNorm(getattr(module, name), _output_axis(module, dim), n_power_iterations, eps)
    return register_parametrization(module, name, norm)
