"""Weight norm, spectral norm and orthogonal matrices, as parametrizations."""

from ... import _norm, _solve
from ..._checks import require_option
from ..._creation import eye
from ..._padding import pad
from ..._random import randn, randn_like
from ..._tensor import Tensor
from .. import init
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


def _reflections(x: Tensor) -> Tensor:
    """The first columns of the product of a reflection for each column of the tall matrix `x`."""
    rows, columns = x.shape[-2:]
    result = eye(rows, columns, dtype=x.dtype).expand(x.shape)
    normals = x.tril(-1) + result
    for k in reversed(range(columns)):
        normal = normals.narrow(-1, k, 1)
        result = result - normal * (normal.mT @ result) * (2 / normal.square().sum(-2, True))
    return result * x.diagonal(0, -2, -1).int().unsqueeze(-2)


class _Orthogonal(Module):
    def __init__(self, weight: Tensor, orthogonal_map: str, use_trivialization: bool) -> None:
        super().__init__()
        self.orthogonal_map = orthogonal_map
        side = max(weight.shape[-2:])
        base = init.orthogonal_(weight.new_empty(*weight.shape[:-2], side, side))
        self.register_buffer("base", base if use_trivialization else None)

    def right_inverse(self, Q: Tensor) -> Tensor:
        """A placeholder, whose diagonal holds the signs of the reflections."""
        diagonal = eye(*Q.shape[-2:], dtype=bool)
        return (randn_like(Q) * Q.size(-1) ** -0.5).masked_fill(diagonal, -1)

    def forward(self, X: Tensor) -> Tensor:
        is_wide = X.size(-2) < X.size(-1)
        x = X.mT if is_wide else X
        rows, columns = x.shape[-2:]
        if self.orthogonal_map == "householder":
            q = _reflections(x)
        else:
            lower = pad(x.tril(), (0, rows - columns))
            skew, one = lower - lower.mT, eye(rows, dtype=x.dtype)
            is_cayley = self.orthogonal_map == "cayley"
            q = (_solve.solve(one - skew / 2, one + skew / 2) if is_cayley else skew.matrix_exp())[
                ..., :columns
            ]
        q = q if self.base is None else self.base @ q
        return q.mT if is_wide else q


def orthogonal(
    module: Module,
    name: str = "weight",
    orthogonal_map: str | None = None,
    *,
    use_trivialization: bool = True,
) -> Module:
    weight = getattr(module, name)
    if orthogonal_map is None:
        orthogonal_map = "matrix_exp" if weight.size(-2) == weight.size(-1) else "householder"
    require_option(
        "orthogonal", "orthogonal_map", orthogonal_map, "matrix_exp", "cayley", "householder"
    )
    return register_parametrization(
        module, name, _Orthogonal(weight, orthogonal_map, use_trivialization)
    )
