"""Statistics, and normalising by them."""

from typing import Any

import _prim
import torch
from torch import Tensor, _checks, _norm, as_tensor
from torch._promotion import floating_type, operands, widen


def moments(
    x: Any, axes: Any, keepdims: bool = False, synchronized: bool = False
) -> tuple[Tensor, Tensor]:
    if synchronized:
        _prim.unsupported("moments: synchronized=True is not supported")
    x = as_tensor(x)
    kind, reduced = floating_type(x), _checks.axes("moments", axes, x.dim())
    _, mean, variance = _norm.moments(x, reduced)
    if kind is torch.float16:
        variance = variance.clamp(max=torch.finfo(kind).max)
    if not keepdims:
        mean, variance = mean.squeeze(reduced), variance.squeeze(reduced)
    return mean.to(kind), variance.to(kind)


def batch_normalization(
    x: Any,
    mean: Any,
    variance: Any,
    axis: int,
    offset: Any = None,
    scale: Any = None,
    epsilon: float = 1e-3,
) -> Tensor:
    op = "batch_normalization"
    x = as_tensor(x)
    kind, wide, k = floating_type(x), widen(x), _checks.axis(op, axis, x.dim())

    def along(name: str, values: Any) -> Tensor:
        values = _checks.conform(op, name, as_tensor(values), [x.size(k)])
        return values.to(wide.dtype).view(x.size(k), *[1] * (x.dim() - 1 - k))

    factor = (along("the variance", variance) + epsilon).rsqrt()
    if scale is not None:
        factor = factor * along("the scale", scale)
    y = (wide - along("the mean", mean)) * factor
    return (y if offset is None else y + along("the offset", offset)).to(kind)


def psnr(x1: Any, x2: Any, max_val: Any) -> Tensor:
    kind, x1, x2 = operands("psnr", as_tensor(x1), as_tensor(x2), floating=True)
    error = (x1 - _checks.conform("psnr", "x2", x2, x1.shape)).square().mean()
    return (20 * as_tensor(max_val, dtype=x1.dtype).log10() - 10 * error.log10()).to(kind)
