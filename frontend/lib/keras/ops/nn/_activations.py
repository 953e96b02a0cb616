"""Activations. Like every op here, they take numbers and lists as well as tensors."""

from collections.abc import Callable
from typing import Any

import _prim
import torch
import torch.nn.functional as F
from torch import Tensor, as_tensor
from torch._checks import axes
from torch._promotion import floating_type, widen


def _unary(function: Callable[[Tensor], Tensor]) -> Callable[[Any], Tensor]:
    return lambda x: function(as_tensor(x))


def _in_float(function: Callable[[Tensor], Tensor], x: Any) -> Tensor:
    """Computes in float32 or float64, and rounds once."""
    x = as_tensor(x)
    return function(widen(x)).to(floating_type(x))


relu = _unary(F.relu)
relu6 = _unary(F.relu6)
sigmoid = _unary(torch.sigmoid)
tanh = _unary(torch.tanh)
tanh_shrink = _unary(F.tanhshrink)
softplus = _unary(F.softplus)
softsign = _unary(F.softsign)
log_sigmoid = _unary(F.logsigmoid)
hard_tanh = _unary(F.hardtanh)


def silu(x: Any) -> Tensor:
    return _in_float(F.silu, x)


def hard_sigmoid(x: Any) -> Tensor:
    return _in_float(F.hardsigmoid, x)


def hard_silu(x: Any) -> Tensor:
    return _in_float(F.hardswish, x)


swish = silu
hard_swish = hard_silu


def selu(x: Any) -> Tensor:
    return _in_float(F.selu, x)


def elu(x: Any, alpha: float = 1.0) -> Tensor:
    return _in_float(lambda x: F.elu(x, alpha), x)


def celu(x: Any, alpha: float = 1.0) -> Tensor:
    return _in_float(lambda x: F.celu(x, alpha), x)


def leaky_relu(x: Any, negative_slope: float = 0.2) -> Tensor:
    return _in_float(lambda x: F.leaky_relu(x, negative_slope), x)


def gelu(x: Any, approximate: bool = True) -> Tensor:
    return F.gelu(as_tensor(x), approximate="tanh" if approximate else "none")


def soft_shrink(x: Any, threshold: float = 0.5) -> Tensor:
    return F.softshrink(as_tensor(x), threshold)


def hard_shrink(x: Any, threshold: float = 0.5) -> Tensor:
    return F.hardshrink(as_tensor(x), threshold)


def threshold(x: Any, threshold: float, default_value: float) -> Tensor:
    return F.threshold(as_tensor(x), threshold, default_value)


def sparse_sigmoid(x: Any) -> Tensor:
    return _in_float(lambda x: (F.hardtanh(x) + 1) * 0.5, x)


def sparse_plus(x: Any) -> Tensor:
    return _in_float(lambda x: torch.where(x < 1, (F.hardtanh(x) + 1).square() * 0.25, x), x)


def squareplus(x: Any, b: float = 4) -> Tensor:
    return _in_float(lambda x: (x + (x * x + b).sqrt()) * 0.5, x)


def glu(x: Any, axis: int = -1) -> Tensor:
    return F.glu(as_tensor(x), axis)


def _over_axes(op: str, function: Callable[[Tensor, int], Tensor], x: Tensor, axis: Any) -> Tensor:
    """Applies a function of one axis to several at once. None means all."""
    chosen = axes(op, axis, x.dim())
    if len(chosen) <= 1:
        return function(x, chosen[0] if chosen else 0)
    last = list(range(-len(chosen), 0))
    x = x.movedim(chosen, last)
    return function(x.flatten(last[0]), -1).view(x.shape).movedim(last, chosen)


def softmax(x: Any, axis: Any = -1) -> Tensor:
    return _in_float(lambda x: _over_axes("softmax", torch.softmax, x, axis), x)


def log_softmax(x: Any, axis: Any = -1) -> Tensor:
    return _in_float(lambda x: _over_axes("log_softmax", torch.log_softmax, x, axis), x)


def _project_onto_simplex(x: Tensor, k: int) -> Tensor:
    """max(x - level, 0), for the level at which that sums to 1.

    Newton's method finds it without sorting. The sum is convex and piecewise linear in the level,
    so each step from below stays below, and the exact answer comes after a few.
    """

    def step(x: Tensor, level: Tensor) -> Tensor:
        above = x > level
        return (torch.where(above, x, 0).sum(k, True) - 1) / above.to(x.dtype).sum(k, True)

    peak = _prim.reduce("max", x.detach(), [k % x.dim()])
    x = x - peak
    level, rising = torch.full_like(peak, -1), True
    while rising:
        better = step(x.detach(), level)
        rising = (better > level).any().item()
        level = torch.maximum(level, better)
    # One more step changes nothing, but carries the gradient.
    return F.relu(x - step(x, level))


def sparsemax(x: Any, axis: int = -1) -> Tensor:
    return _in_float(lambda x: _over_axes("sparsemax", _project_onto_simplex, x, axis), x)
