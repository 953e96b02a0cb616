"""The older weight norm and spectral norm, which keep their tensors beside the weight."""

from ..._tensor import Tensor
from ..modules.module import Module
from ..parameter import Parameter
from .parametrizations import _output_axis, _SpectralNorm, _WeightNorm
from .parametrize import derive, settle


def weight_norm(module: Module, name: str = "weight", dim: int | None = 0) -> Module:
    norm = _WeightNorm(dim)
    size, direction = norm.right_inverse(getattr(module, name).data)
    setattr(module, name + "_g", Parameter(size))
    setattr(module, name + "_v", Parameter(direction))
    derive(
        module, name, lambda owner: norm(getattr(owner, name + "_g"), getattr(owner, name + "_v"))
    )
    return module


def remove_weight_norm(module: Module, name: str = "weight") -> Module:
    return settle(module, name, getattr(module, name), "_g", "_v")


class _OlderSpectralNorm(_SpectralNorm):
    def iterate(self, matrix: Tensor, u: Tensor, v: Tensor) -> None:
        super().iterate(matrix.t(), v, u)


def spectral_norm(
    module: Module,
    name: str = "weight",
    n_power_iterations: int = 1,
    eps: float = 1e-12,
    dim: int | None = None,
) -> Module:
    weight = getattr(module, name)
    norm = _OlderSpectralNorm(weight, _output_axis(module, dim), n_power_iterations, eps)
    setattr(module, name + "_orig", weight)
    module.register_buffer(name + "_u", norm._u)
    module.register_buffer(name + "_v", norm._v)

    def compute(owner: Module) -> Tensor:
        original, u, v = [getattr(owner, name + suffix) for suffix in ("_orig", "_u", "_v")]
        return norm.divide(original, u, v, owner.training)

    derive(module, name, compute)
    return module


def remove_spectral_norm(module: Module, name: str = "weight") -> Module:
    return settle(module, name, getattr(module, name), "_orig", "_u", "_v")
