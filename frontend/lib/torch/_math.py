"""Elementary functions. Integers give the default floating-point type."""

from typing import Any

import _prim

from ._compare import INFINITY, where
from ._op import op, real_op
from ._promotion import as_tensor_of, operands
from ._tensor import Tensor

PI = 3.141592653589793
E = 2.718281828459045
NAN = float("nan")
_LOG_2 = 0.6931471805599453
_LOG_10 = 2.302585092994046


@real_op
def sqrt(input: Tensor) -> Tensor:
    return _prim.pointwise("sqrt", input)


@real_op
def exp(input: Tensor) -> Tensor:
    return _prim.pointwise("exp", input)


@real_op
def expm1(input: Tensor) -> Tensor:
    return _prim.pointwise("expm1", input)


@real_op
def log(input: Tensor) -> Tensor:
    return _prim.pointwise("log", input)


@real_op
def log1p(input: Tensor) -> Tensor:
    return _prim.pointwise("log1p", input)


@real_op
def tanh(input: Tensor) -> Tensor:
    return _prim.pointwise("tanh", input)


@real_op
def sigmoid(input: Tensor) -> Tensor:
    return _prim.pointwise("sigmoid", input)


@real_op
def erf(input: Tensor) -> Tensor:
    return _prim.pointwise("erf", input)


@real_op
def sin(input: Tensor) -> Tensor:
    return _prim.pointwise("sin", input)


@real_op
def cos(input: Tensor) -> Tensor:
    return _prim.pointwise("cos", input)


@real_op
def tan(input: Tensor) -> Tensor:
    return _prim.pointwise("tan", input)


@real_op
def asin(input: Tensor) -> Tensor:
    return _prim.pointwise("asin", input)


@real_op
def acos(input: Tensor) -> Tensor:
    return _prim.pointwise("acos", input)


@real_op
def rsqrt(input: Tensor) -> Tensor:
    return 1 / sqrt(input)


@real_op
def exp2(input: Tensor) -> Tensor:
    return 2.0**input


@real_op
def log2(input: Tensor) -> Tensor:
    # In f64, so that a power of the base gives a whole number.
    return log(input.double()) / _LOG_2


@real_op
def log10(input: Tensor) -> Tensor:
    return log(input.double()) / _LOG_10


@real_op
def atan(input: Tensor) -> Tensor:
    return _prim.pointwise("atan2", input, 1.0)


@real_op
def deg2rad(input: Tensor) -> Tensor:
    return input * (PI / 180)


@real_op
def rad2deg(input: Tensor) -> Tensor:
    return input * (180 / PI)


@real_op
def atanh(input: Tensor) -> Tensor:
    return 0.5 * (log1p(input) - log1p(-input))


@real_op
def sinh(input: Tensor) -> Tensor:
    half = input / 2
    return (expm1(half) - expm1(-half)) * cosh(half)


@real_op
def cosh(input: Tensor) -> Tensor:
    root = exp(input.abs() / 2)  # whose square would overflow just before the result does
    return (0.5 * root) * root + (0.5 / root) / root


@real_op
def asinh(input: Tensor) -> Tensor:
    x = where(input < 0, -input, input)
    huge = x > 1e9
    small = where(huge, 0, x)
    near = log1p(small + small * small / (1 + sqrt(1 + small * small)))
    result = where(huge, log(where(huge, x, 1)) + _LOG_2, near)
    return where(input < 0, -result, result)


@real_op
def acosh(input: Tensor) -> Tensor:
    return 2 * asinh(sqrt((input - 1) / 2))


@real_op
def erfc(input: Tensor) -> Tensor:
    # 1 - erf cancels in the tail, where a continued fraction converges quickly.
    x = input.double()
    far = x > 3
    tail = fraction = where(far, x, 3)
    for k in list(range(30, 0, -1)):
        fraction = tail + (k / 2) / fraction
    return where(far, exp(-tail * tail) / (PI**0.5 * fraction), 1 - erf(x))


@real_op
def erfinv(input: Tensor) -> Tensor:
    # Newton's method on log(erfc), which is nearly a parabola, from that parabola's answer.
    y = input.double()
    size = where(y < 0, -y, y)
    goal = log1p(-size)
    x = sqrt(-goal).detach()
    for _ in range(6):
        rest = erfc(x)
        reached = where(x < 1, log1p(-erf(x.clamp(max=1))), log(rest))
        x = x + (reached - goal) * rest * exp(x * x) * (PI**0.5 / 2)
    x = where(size == 1, INFINITY, x)
    return where(y < 0, -x, x)


@real_op
def lgamma(input: Tensor) -> Tensor:
    # Stirling's series at x + 10, and the reflection formula below one half.
    x = input.double()
    reflected = x < 0.5
    z = where(reflected, 1 - x, x)
    shift = log(z)
    for k in list(range(1, 10)):
        shift = shift + log(z + k)
    z = z + 10
    w = 1 / (z * z)
    series = 1 / 12 - w * (1 / 360 - w * (1 / 1260 - w * (1 / 1680 - w * (1 / 1188))))
    right = (z - 0.5) * log(z) - z + 0.9189385332046728 + series / z - shift
    left = log(PI / sin(PI * where(reflected, x - x.round(), 0.5)).abs()) - right
    return where(x.isinf(), INFINITY, where(reflected, left, right))


@real_op
def digamma(input: Tensor) -> Tensor:
    # The derivative of what lgamma computes.
    x = input.double()
    reflected = x < 0.5
    z = where(reflected, 1 - x, x)
    shift = sum([1 / (z + k) for k in list(range(10))])
    z = z + 10
    w = 1 / (z * z)
    series = w * (1 / 12 - w * (1 / 120 - w * (1 / 252 - w * (1 / 240 - w * (1 / 132)))))
    right = log(z) - 0.5 / z - series - shift
    left = right - PI / tan(PI * where(reflected, x - x.round(), 0.5))
    return where(x == 0, -1 / x, where(reflected, where(x == x.round(), NAN, left), right))


@real_op
def ndtr(input: Tensor) -> Tensor:
    return 0.5 * erfc(input * -(0.5**0.5))


@real_op
def sinc(input: Tensor) -> Tensor:
    angle = PI * where(input == 0, 1, input)
    return where(input == 0, 1, sin(angle) / angle)


@real_op
def logit(input: Tensor, eps: float | None = None) -> Tensor:
    p = input if eps is None else input.clamp(eps, 1 - eps)
    return log(p / (1 - p))


def guarded_sqrt(x: Tensor) -> Tensor:
    """The root, with gradient 0 at 0, as PyTorch's norms have."""
    return where(x == 0, 0, sqrt(where(x == 0, 1, x)))


@op
def atan2(input: Tensor, other: Tensor) -> Tensor:
    kind, a, b = operands("atan2", input, other, floating=True)
    return as_tensor_of(_prim.pointwise("atan2", a, b), kind)


@op
def hypot(input: Tensor, other: Tensor) -> Tensor:
    kind, a, b = operands("hypot", input, other, floating=True)
    scale = a.abs().maximum(b.abs()).detach()
    scale = where((scale > 0) & (scale < INFINITY), scale, 1)
    a, b = a / scale, b / scale
    return as_tensor_of(scale * guarded_sqrt(a * a + b * b), kind)


@op
def logaddexp(input: Tensor, other: Tensor) -> Tensor:
    kind, a, b = operands("logaddexp", input, other, floating=True)
    gap = where(a == b, 0, a - b)  # equal infinities have no difference
    return as_tensor_of(a.maximum(b) + log1p(exp(-gap.abs())), kind)


@op
def logaddexp2(input: Tensor, other: Tensor) -> Tensor:
    return logaddexp(input * _LOG_2, other * _LOG_2) / _LOG_2


@op
def xlogy(input: Any, other: Any) -> Tensor:
    kind, x, y = operands("xlogy", input, other, floating=True)
    return as_tensor_of(x * log(where((x == 0) & (y == y), 1, y)), kind)


@op
def ldexp(input: Tensor, other: Tensor) -> Tensor:
    return input * 2.0**other
