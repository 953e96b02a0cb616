"""Functions of numbers, which may be known only at run time."""

from builtins import _on_float  # type: ignore[attr-defined]
from collections.abc import Callable, Iterable
from typing import Any

import _math
import _prim
from _math import cbrt, frexp, nextafter, remainder  # noqa: F401
from _math import log_gamma as lgamma  # noqa: F401
from _math import tgamma as gamma  # noqa: F401

pi = 3.141592653589793
tau = 2 * pi
e = 2.718281828459045
inf = float("inf")
nan = float("nan")

_IS_OUTSIDE: dict[str, Callable[..., bool]] = {
    "sqrt": lambda x: x < 0,
    **dict.fromkeys(["log", "log2", "log10"], lambda x: x <= 0),
    "log1p": lambda x: x <= -1,
    **dict.fromkeys(["asin", "acos"], lambda x: abs(x) > 1),
    "acosh": lambda x: x < 1,
    "atanh": lambda x: abs(x) >= 1,
    "fmod": lambda x, y: y == 0,
    "pow": lambda x, y: (x < 0 and y % 1 > 0) or (x == 0 and y < 0),
}
_MAY_OVERFLOW = ("exp", "exp2", "expm1", "pow")


def _real(x: Any) -> float:
    if isinstance(x, (str, bytes)):
        raise TypeError(f"must be real number, not {type(x).__name__}")
    return float(x)


def _function(name: str, composed: Callable[..., float] | None = None) -> Callable[..., float]:
    """The C library's function, or at run time `composed`, by default the op of the same name."""

    def function(*arguments: Any) -> float:
        numbers = [_real(x) for x in arguments]
        if all([_prim.is_known(x) for x in numbers]):
            return getattr(_math, name)(*numbers)
        if name in _IS_OUTSIDE and _IS_OUTSIDE[name](*numbers):
            raise ValueError("math domain error")
        result = _on_float(name, *numbers) if composed is None else composed(*numbers)
        if name in _MAY_OVERFLOW and isinf(result) and all([isfinite(x) for x in numbers]):
            raise OverflowError("math range error")
        return result

    return function


sqrt = _function("sqrt")
exp = _function("exp")
expm1 = _function("expm1")
log1p = _function("log1p")
sin = _function("sin")
cos = _function("cos")
tan = _function("tan")
asin = _function("asin")
acos = _function("acos")
atan2 = _function("atan2")
tanh = _function("tanh")
erf = _function("erf")
fmod = _function("fmod")
pow = _function("pow")
_ln = _function("log")
fabs = _function("fabs", abs)
exp2 = _function("exp2", lambda x: 2.0**x)
log2 = _function("log2", lambda x: _logarithm(x, 2.0))
log10 = _function("log10", lambda x: _logarithm(x, 10.0))
atan = _function("atan", lambda x: atan2(x, 1.0))
sinh = _function("sinh", lambda x: (expm1(x) - expm1(-x)) / 2)
cosh = _function("cosh", lambda x: (exp(x) + exp(-x)) / 2)
copysign = _function("copysign", lambda x, y: -abs(x) if atan2(y, -1.0) < 0 else abs(x))
asinh = _function("asinh", lambda x: copysign(log1p(abs(x) + x * x / (1 + hypot(x, 1.0))), x))
acosh = _function("acosh", lambda x: _ln(x + sqrt(x * x - 1)))
atanh = _function("atanh", lambda x: (log1p(x) - log1p(-x)) / 2)
erfc = _function("erfc", lambda x: 1 - erf(x))
_hypot = _function("hypot", lambda x, y: sqrt(x * x + y * y))


def _logarithm(x: float, base: float) -> float:
    """Exact at the powers of the base, for `ceil(log2(n))` to be right."""
    estimate = _ln(x) / _ln(base)
    nearest = _on_float("round", estimate)
    return nearest if _on_float("pow", base, nearest) == x else estimate


def log(x: Any, base: Any = None, /) -> float:
    return _ln(x) if base is None else _ln(x) / _ln(base)


def hypot(*coordinates: float) -> float:
    length = 0.0
    for coordinate in coordinates:
        length = _hypot(length, coordinate)
    return length


def dist(p: Iterable[float], q: Iterable[float], /) -> float:
    return hypot(*[a - b for a, b in zip(p, q, strict=True)])


def floor(x: Any, /) -> int:
    if isinstance(x, int):
        return +x
    x = _real(x)
    return int(x if _prim.proves(isinf(x)) else x // 1)


def ceil(x: Any, /) -> int:
    return +x if isinstance(x, int) else -floor(-_real(x))


def trunc(x: Any, /) -> int:
    return +x if isinstance(x, int) else int(_real(x))


def modf(x: float, /) -> tuple[float, float]:
    fraction = fmod(x, 1.0)
    return fraction, x - fraction


def ldexp(x: float, i: int, /) -> float:
    return x * 2.0 ** (i // 2) * 2.0 ** (i - i // 2)


def degrees(x: float, /) -> float:
    return _real(x) * (180 / pi)


def radians(x: float, /) -> float:
    return _real(x) * (pi / 180)


def isnan(x: Any, /) -> bool:
    return _real(x) != _real(x)


def isinf(x: Any, /) -> bool:
    return abs(_real(x)) == inf


def isfinite(x: Any, /) -> bool:
    return abs(_real(x)) < inf


def isclose(a: float, b: float, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    tolerance = max(rel_tol * max(abs(a), abs(b)), abs_tol)
    return a == b or (isfinite(a - b) and abs(a - b) <= tolerance)


def prod(iterable: Iterable, /, *, start: Any = 1) -> Any:
    for item in iterable:
        start = start * item
    return start


def fsum(iterable: Iterable[float], /) -> float:
    """Compensated, so within a rounding of the exact sum."""
    total = lost = 0.0
    for x in iterable:
        rounded = total + x
        lost += (total - rounded) + x if abs(total) >= abs(x) else (x - rounded) + total
        total = rounded
    return total + lost if isfinite(total) else total


def gcd(*integers: int) -> int:
    divisor = 0
    for rest in integers:
        while rest != 0:
            divisor, rest = rest, divisor % rest
    return abs(divisor)


def lcm(*integers: int) -> int:
    multiple = 1
    for integer in integers:
        multiple = multiple // max(gcd(multiple, integer), 1) * abs(integer)
    return multiple


def isqrt(n: int, /) -> int:
    root = int(sqrt(n))
    return root - (root > n // max(root, 1))


def perm(n: int, k: int | None = None, /) -> int:
    k = n if k is None else k
    if n < 0 or k < 0:
        raise ValueError("the arguments must be non-negative integers")
    return prod(range(n - k + 1, n + 1)) if k <= n else 0


def factorial(n: int, /) -> int:
    return perm(n)


def comb(n: int, k: int, /) -> int:
    if n < 0 or k < 0:
        raise ValueError("the arguments must be non-negative integers")
    ways = 1 if k <= n else 0
    for i in range(min(k, n - k)):
        ways = ways * (n - i) // (i + 1)
    return ways
