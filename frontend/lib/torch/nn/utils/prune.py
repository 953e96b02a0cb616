"""Pruning: a weight becomes the product of `NAME_orig` and the buffer `NAME_mask`."""

from ..._creation import ones_like
from ..._norm import norm_except_dim
from ..._random import rand_like
from ..._tensor import Tensor
from ..modules.module import Module
from .parametrize import derive, settle


def _mask_of(module: Module, name: str) -> Tensor:
    """The first pruning of a weight starts from a mask of ones."""
    if name + "_mask" not in module._buffers:
        weight = getattr(module, name)
        setattr(module, name + "_orig", weight)
        module.register_buffer(name + "_mask", ones_like(weight))
        derive(
            module,
            name,
            lambda owner: getattr(owner, name + "_orig") * getattr(owner, name + "_mask"),
        )
    return getattr(module, name + "_mask")


def _survivors(scores: Tensor, alive: Tensor, amount: float) -> Tensor:
    """Drops the lowest scores among the living: a number of them, or as a float, a share."""
    count = (alive.sum().double() * amount).round() if isinstance(amount, float) else amount
    ranks = scores.masked_fill(~alive, float("inf")).flatten().argsort().argsort()
    return ranks.view(scores.shape) >= count


def custom_from_mask(module: Module, name: str, mask: Tensor) -> Module:
    _mask_of(module, name).mul_(mask)
    return module


def identity(module: Module, name: str) -> Module:
    _mask_of(module, name)
    return module


def l1_unstructured(
    module: Module, name: str, amount: float, importance_scores: Tensor | None = None
) -> Module:
    scores = getattr(module, name) if importance_scores is None else importance_scores
    kept = _survivors(scores.abs(), _mask_of(module, name) != 0, amount)
    return custom_from_mask(module, name, kept)


def random_unstructured(module: Module, name: str, amount: float) -> Module:
    return l1_unstructured(module, name, amount, rand_like(getattr(module, name)))


def ln_structured(
    module: Module,
    name: str,
    amount: float,
    n: float,
    dim: int,
    importance_scores: Tensor | None = None,
) -> Module:
    scores = getattr(module, name) if importance_scores is None else importance_scores
    dim %= scores.dim()
    alive = norm_except_dim(_mask_of(module, name), 1, dim) != 0
    return custom_from_mask(
        module, name, _survivors(norm_except_dim(scores, n, dim), alive, amount)
    )


def random_structured(module: Module, name: str, amount: float, dim: int) -> Module:
    return ln_structured(module, name, amount, 1, dim, rand_like(getattr(module, name)))


def remove(module: Module, name: str) -> Module:
    return settle(module, name, getattr(module, name), "_orig", "_mask")
