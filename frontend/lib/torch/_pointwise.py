"""Arithmetic, with broadcasting and type promotion."""

from typing import Any

import _prim

from ._checks import require, require_option
from ._compare import where
from ._dtype import BOOLEAN, FLOATING, dtype
from ._op import op, real_op
from ._promotion import as_tensor_of, operands
from ._tensor import Tensor


def _arithmetic(name: str, for_booleans: str | None, kind: dtype, a: Tensor, b: Tensor) -> Tensor:
    if kind.kind == BOOLEAN:
        if for_booleans is None:
            raise RuntimeError(f"{name}: the operands are both {kind}; use the logical operators")
        name = for_booleans
    return as_tensor_of(_prim.pointwise(name, a, b), kind)


def _scaled(x: Tensor, factor: Any) -> Tensor:
    return x if not isinstance(factor, Tensor) and _prim.proves(factor == 1) else x * factor


@op
def add(input: Any, other: Any, *, alpha: Any = 1) -> Tensor:
    kind, a, b = operands("add", input, other)
    return _arithmetic("add", "or", kind, a, _scaled(b, alpha))


@op
def sub(input: Any, other: Any, *, alpha: Any = 1) -> Tensor:
    kind, a, b = operands("sub", input, other)
    return _arithmetic("sub", None, kind, a, _scaled(b, alpha))


@op
def rsub(input: Any, other: Any, *, alpha: Any = 1) -> Tensor:
    return sub(other, input, alpha=alpha)


@op
def mul(input: Any, other: Any) -> Tensor:
    return _arithmetic("mul", "and", *operands("mul", input, other))


@op
def maximum(input: Tensor, other: Tensor) -> Tensor:
    return _arithmetic("max", "or", *operands("maximum", input, other))


@op
def minimum(input: Tensor, other: Tensor) -> Tensor:
    return _arithmetic("min", "and", *operands("minimum", input, other))


@op
def fmax(input: Tensor, other: Tensor) -> Tensor:
    return where((input >= other) | other.isnan(), input, other)


@op
def fmin(input: Tensor, other: Tensor) -> Tensor:
    return where((input <= other) | other.isnan(), input, other)


def _division(name: str, dividend: Any, divisor: Any) -> tuple[Any, ...]:
    promoted = operands(name, dividend, divisor)
    if promoted[0].kind < FLOATING:
        nonzero = divisor.all().item() if isinstance(divisor, Tensor) else divisor != 0
        require(nonzero, name + ": integer division by zero")
    return promoted


def _wraps(rest: Tensor, divisor: Tensor) -> Tensor:
    """Whether rounding down differs from rounding towards zero, given the latter's remainder."""
    return (rest != 0) & ((rest < 0) != (divisor < 0))


@op
def true_divide(input: Any, other: Any) -> Tensor:
    return _arithmetic("div", None, *operands("div", input, other, floating=True))


@op
def floor_divide(input: Any, other: Any) -> Tensor:
    kind, a, b = _division("floor_divide", input, other)
    rest = _prim.pointwise("fmod", a, b)
    quotient = _prim.pointwise("div", a - rest, b) - _wraps(rest, b).to(a.dtype)
    if kind.kind == FLOATING:
        quotient = where(b == 0, a / b, round(quotient))
    return as_tensor_of(quotient, kind)


@op
def div(input: Any, other: Any, *, rounding_mode: str | None = None) -> Tensor:
    if rounding_mode is None:
        return true_divide(input, other)
    require_option("div", "rounding_mode", rounding_mode, "floor", "trunc")
    if rounding_mode == "floor":
        return floor_divide(input, other)
    return trunc(_arithmetic("div", None, *_division("div", input, other)))


@op
def fmod(input: Any, other: Any) -> Tensor:
    return _arithmetic("fmod", None, *_division("fmod", input, other))


@op
def remainder(input: Any, other: Any) -> Tensor:
    kind, a, b = _division("remainder", input, other)
    rest = _prim.pointwise("fmod", a, b)
    return as_tensor_of(where(_wraps(rest, b), rest + b, rest), kind)


def _whole_power(x: Tensor, exponent: int) -> Tensor:
    if exponent <= 1:
        return x.clone() if exponent else x.new_ones(x.shape)
    root = _whole_power(x * x, exponent // 2)
    return root * x if exponent % 2 else root


def _integer_power(base: Tensor, exponent: Tensor) -> Tensor:
    vanishes = (exponent < 0) & (abs(base) != 1)
    result, bits = base.new_ones(vanishes.shape), abs(exponent)
    for _ in range(8 * base.element_size()):
        result = where(bits & 1 == 1, result * base, result)
        base, bits = base * base, _prim.pointwise("div", bits, 2)
    return where(vanishes, 0, result)


@op
def pow(input: Any, exponent: Any) -> Tensor:
    kind, x, power = operands("pow", input, exponent)
    fixed = not isinstance(exponent, Tensor) and _prim.is_known(exponent)
    if kind.kind < FLOATING:
        if fixed and exponent < 0:
            raise RuntimeError(f"pow: an integer cannot be raised to the power {exponent}")
        result = _whole_power(x, int(exponent)) if fixed else _integer_power(x, power)
    elif fixed and exponent in (1, 2, 3, 4):
        result = _whole_power(x, int(exponent))
    elif fixed and exponent in (-2, -1, -0.5):
        result = 1 / pow(x, -exponent)
    elif fixed and exponent == 0.5:
        result = _prim.pointwise("sqrt", x)
    else:
        result = _prim.pointwise("pow", x, power)
    return as_tensor_of(result, kind)


@op
def float_power(input: Any, exponent: Any) -> Tensor:
    return pow(*[x.double() if isinstance(x, Tensor) else x for x in (input, exponent)])


@op
def square(input: Tensor) -> Tensor:
    return pow(input, 2)


@real_op
def reciprocal(input: Tensor) -> Tensor:
    return 1 / input


@op
def neg(input: Tensor) -> Tensor:
    if input.dtype.kind == BOOLEAN:
        raise RuntimeError("neg: the input is torch.bool; use ~ to invert a mask")
    return _prim.pointwise("neg", input)


@op
def positive(input: Tensor) -> Tensor:
    return input


@op
def abs(input: Tensor) -> Tensor:
    return _prim.pointwise("abs", input) if input.dtype.is_signed else input.clone()


@op
def sign(input: Tensor) -> Tensor:
    if not input.dtype.is_signed:
        return (input != 0).to(input.dtype)
    return (input > 0).to(input.dtype) - (input < 0).to(input.dtype)


@op
def signbit(input: Tensor) -> Tensor:
    return (input < 0) | ((input == 0) & (1 / input < 0))


@op
def copysign(input: Tensor, other: Any) -> Tensor:
    kind, a, b = operands("copysign", input, other, floating=True)
    return as_tensor_of(where(signbit(b), -abs(a), abs(a)), kind)


def _rounded(name: str, x: Tensor) -> Tensor:
    return _prim.pointwise(name, x) if x.dtype.is_floating_point else x.clone()


@op
def floor(input: Tensor) -> Tensor:
    return _rounded("floor", input)


@op
def ceil(input: Tensor) -> Tensor:
    return _rounded("ceil", input)


@op
def trunc(input: Tensor) -> Tensor:
    return _rounded("trunc", input)


@op
def round(input: Tensor, *, decimals: int = 0) -> Tensor:
    if decimals > 0:
        return _rounded("round", input * 10.0**decimals) / 10.0**decimals
    if decimals < 0:
        return _rounded("round", input / 10.0**-decimals) * 10.0**-decimals
    return _rounded("round", input)


@op
def frac(input: Tensor) -> Tensor:
    return input - trunc(input)


@op
def addcmul(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: Any = 1) -> Tensor:
    kind, x, a, b = operands("addcmul", input, tensor1, tensor2)
    return as_tensor_of(x + _scaled(a, value) * b, kind)


@op
def addcdiv(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: Any = 1) -> Tensor:
    kind, x, a, b = operands("addcdiv", input, tensor1, tensor2, floating=True)
    return as_tensor_of(x + _scaled(a, value) / b, kind)


@op
def lerp(input: Tensor, end: Tensor, weight: Any) -> Tensor:
    kind, a, b, w = operands("lerp", input, end, weight, floating=True)
    return as_tensor_of(where(abs(w) < 0.5, a + w * (b - a), b - (b - a) * (1 - w)), kind)
