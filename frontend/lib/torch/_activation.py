"""Activations. Each takes at its kinks the gradient that PyTorch takes."""

from typing import Any

import _prim

from ._checks import axis, require, require_option
from ._compare import where
from ._math import erf, exp, expm1, log1p, sigmoid, tanh
from ._op import op, real_op
from ._promotion import as_tensor_of, widen
from ._random import rand_like
from ._tensor import Tensor


def _result(input: Tensor, value: Tensor, inplace: bool) -> Tensor:
    return input.copy_(value) if inplace else as_tensor_of(value, input.dtype)


@op
def threshold(input: Tensor, threshold: float, value: float, inplace: bool = False) -> Tensor:
    return _result(input, where(input <= threshold, value, input), inplace)


@op
def relu(input: Tensor, inplace: bool = False) -> Tensor:
    return threshold(input, 0, 0, inplace)


def hardtanh(
    input: Tensor, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False
) -> Tensor:
    require(min_val <= max_val, "hardtanh: min_val {} is above max_val {}", min_val, max_val)
    return _result(
        input, where(input <= min_val, min_val, where(input >= max_val, max_val, input)), inplace
    )


def relu6(input: Tensor, inplace: bool = False) -> Tensor:
    return hardtanh(input, 0, 6, inplace)


def leaky_relu(input: Tensor, negative_slope: float = 0.01, inplace: bool = False) -> Tensor:
    return _result(input, where(input > 0, input, input * negative_slope), inplace)


@op
def prelu(input: Tensor, weight: Tensor) -> Tensor:
    slope = weight.view(-1, *[1] * (input.dim() - 2)) if input.dim() > 1 else weight.view(())
    return where(input > 0, input, input * slope)


def rrelu(
    input: Tensor,
    lower: float = 1 / 8,
    upper: float = 1 / 3,
    training: bool = False,
    inplace: bool = False,
) -> Tensor:
    share = rand_like(input) if training else 0.5
    return leaky_relu(input, lower + (upper - lower) * share, inplace)


def _exponential(input: Tensor, scale: float, alpha: float, rate: float, inplace: bool) -> Tensor:
    x = widen(input)
    # The side that is not chosen must stay finite, or its gradient of 0 would become NaN.
    negative = expm1(where(x > 0, 0, x) * rate) * (alpha * scale)
    return _result(input, where(x > 0, x * scale, negative), inplace)


def elu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    return _exponential(input, 1.0, alpha, 1.0, inplace)


def celu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    require(alpha != 0, "celu: alpha must not be 0")
    return _exponential(input, 1.0, alpha, 1 / alpha, inplace)


SELU_SCALE, SELU_ALPHA = 1.0507009873554805, 1.6732632423543772


def selu(input: Tensor, inplace: bool = False) -> Tensor:
    return _exponential(input, SELU_SCALE, SELU_ALPHA, 1.0, inplace)


@real_op
def gelu(input: Tensor, approximate: str = "none") -> Tensor:
    require_option("gelu", "approximate", approximate, "none", "tanh")
    if approximate == "none":
        return 0.5 * input * (1 + erf(input * 0.7071067811865476))
    # (1 + tanh(z)) / 2 is sigmoid(2z), which does not cancel for negative z.
    return input * sigmoid(input * (1.5957691216057308 + 0.07135481627260025 * input * input))


def silu(input: Tensor, inplace: bool = False) -> Tensor:
    x = widen(input)
    return _result(input, x * sigmoid(x), inplace)


def mish(input: Tensor, inplace: bool = False) -> Tensor:
    x = widen(input)
    return _result(input, x * tanh(softplus(x)), inplace)


def hardsigmoid(input: Tensor, inplace: bool = False) -> Tensor:
    return _result(input, relu6(widen(input) + 3) / 6, inplace)


def hardswish(input: Tensor, inplace: bool = False) -> Tensor:
    x = widen(input)
    return _result(input, x * hardsigmoid(x), inplace)


@real_op
def softplus(input: Tensor, beta: float = 1.0, threshold: float = 20.0) -> Tensor:
    scaled = input * beta
    linear = scaled > threshold
    return where(linear, input, log1p(exp(where(linear, 0, scaled))) / beta)


@real_op
def logsigmoid(input: Tensor) -> Tensor:
    return _prim.pointwise("min", input, 0.0) - log1p(exp(-input.abs()))


@real_op
def softsign(input: Tensor) -> Tensor:
    return input / (1 + input.abs())


@real_op
def tanhshrink(input: Tensor) -> Tensor:
    return input - tanh(input)


@op
def hardshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    return where(input.abs() <= lambd, 0, input)


@real_op
def softshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    require(lambd >= 0, "softshrink: lambd is {}, but must not be negative", lambd)
    return where(input.abs() <= lambd, 0, where(input > 0, input - lambd, input + lambd))


@real_op
def glu(input: Tensor, dim: Any = -1) -> Tensor:
    size = input.size(axis("glu", dim, input.dim()))
    require(size % 2 == 0, "glu: dim {} has the odd size {}", dim, size)
    half = size // 2
    return input.narrow(dim, 0, half) * sigmoid(input.narrow(dim, half, half))
