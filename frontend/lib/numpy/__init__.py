"""The part of NumPy that models use for sizes, constants and tables. Numbers stay plain numbers."""

import builtins
import math
import operator
from collections.abc import Callable
from math import e, inf, nan, pi
from typing import Any

import torch

from . import random
from ._array import array, bool_, float32, float64, int32, int64, ndarray
from ._array import combine as _combine
from ._array import is_scalar as isscalar
from ._array import real_tensor_of as _real
from ._array import tensor_of as _tensor
from ._array import torch_type as _type
from ._array import wrap as _wrap

newaxis = None
copy = array
double, floating, integer = float64, float, int


def _of_reals(name: str, on_number: Callable[[Any], Any] | None = None) -> Callable[[Any], Any]:
    def function(x: Any) -> Any:
        if isscalar(x):
            try:
                return (on_number or getattr(math, name))(x)
            except (ValueError, OverflowError):
                pass  # NumPy gives a NaN or an infinity, as torch does.
        return _wrap(getattr(torch, name)(_real(x)))

    return function


sqrt, exp, expm1 = _of_reals("sqrt"), _of_reals("exp"), _of_reals("expm1")
log, log2, log10, log1p = [_of_reals(name) for name in ("log", "log2", "log10", "log1p")]
sin, cos, tan, tanh = [_of_reals(name) for name in ("sin", "cos", "tan", "tanh")]
arcsin, arccos, arctan = _of_reals("asin"), _of_reals("acos"), _of_reals("atan")
isnan, isinf, isfinite = _of_reals("isnan"), _of_reals("isinf"), _of_reals("isfinite")
floor = _of_reals("floor", lambda x: x // 1)
ceil = _of_reals("ceil", lambda x: 0 - -x // 1)
rint = _of_reals("round", lambda x: float(builtins.round(x)))


def round(a: Any, decimals: int = 0) -> Any:
    if isinstance(a, int):
        return builtins.round(a, decimals)
    return rint(_operand(a) * 10.0**decimals) / 10.0**decimals


def _operand(x: Any) -> Any:
    return x if isscalar(x) else asarray(x)


def abs(x: Any) -> Any:
    return builtins.abs(_operand(x))


def square(x: Any) -> Any:
    return _operand(x) ** 2


def _binary(name: str, on_numbers: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda a, b: on_numbers(a, b) if isscalar(a) and isscalar(b) else _combine(name, a, b)


power, mod = _binary("pow", operator.pow), _binary("remainder", operator.mod)
multiply, divide = _binary("mul", operator.mul), _binary("div", operator.truediv)
maximum, minimum = _binary("maximum", builtins.max), _binary("minimum", builtins.min)


def clip(a: Any, a_min: Any, a_max: Any) -> Any:
    a = a if a_min is None else maximum(a, a_min)
    return a if a_max is None else minimum(a, a_max)


def _reduction(name: str, on_numbers: Callable[[Any], Any]) -> Callable[..., Any]:
    """A list of numbers, such as a shape, is reduced as it is, so that sizes stay formulas."""

    def reduce(a: Any, *args: Any, **options: Any) -> Any:
        values = [a] if isscalar(a) else a
        is_plain = isinstance(values, (list, tuple)) and builtins.all(map(isscalar, values))
        if is_plain and not args and not options:
            return on_numbers(values)
        return getattr(asarray(a), name)(*args, **options)

    return reduce


sum, prod = _reduction("sum", builtins.sum), _reduction("prod", math.prod)
max, min = _reduction("max", builtins.max), _reduction("min", builtins.min)
all, any = _reduction("all", builtins.all), _reduction("any", builtins.any)
absolute, amax, amin, around = abs, max, min, round
argmax, argmin, mean, std = ndarray.argmax, ndarray.argmin, ndarray.mean, ndarray.std
repeat, var = ndarray.repeat, ndarray.var


def shape(a: Any) -> tuple[int, ...]:
    return asarray(a).shape


def ndim(a: Any) -> int:
    return asarray(a).ndim


def size(a: Any) -> int:
    return asarray(a).size


def cumsum(a: Any, axis: int | None = None) -> ndarray:
    return ndarray(_tensor(a).flatten().cumsum(0) if axis is None else _tensor(a).cumsum(axis))


def argsort(a: Any, axis: int = -1) -> ndarray:
    return ndarray(_tensor(a).argsort(axis))


def asarray(a: Any, dtype: Any = None) -> ndarray:
    return ndarray(_tensor(a).to(dtype=_type(dtype)))


def full(shape: Any, fill_value: Any, dtype: Any = None) -> ndarray:
    shape = [shape] if isscalar(shape) else shape
    return ndarray(torch.full(shape, fill_value, dtype=_type(dtype or type(fill_value))))


def zeros(shape: Any, dtype: Any = None) -> ndarray:
    return full(shape, 0.0, dtype)


def ones(shape: Any, dtype: Any = None) -> ndarray:
    return full(shape, 1.0, dtype)


def eye(N: int, M: int | None = None, *, dtype: Any = float) -> ndarray:
    return ndarray(torch.eye(N, M, dtype=_type(dtype)))


def identity(n: int, dtype: Any = float) -> ndarray:
    return eye(n, dtype=dtype)


empty = zeros


def arange(*bounds: Any, dtype: Any = None) -> ndarray:
    is_real = builtins.any([isinstance(bound, float) for bound in bounds])
    return ndarray(torch.arange(*bounds, dtype=_type(dtype or (float if is_real else int))))


def linspace(start: float, stop: float, num: int = 50, endpoint: bool = True) -> ndarray:
    return ndarray(torch.linspace(start, stop, num + (not endpoint), dtype=torch.float64)[:num])


def logspace(
    start: float, stop: float, num: int = 50, endpoint: bool = True, base: float = 10.0
) -> ndarray:
    return power(base, linspace(start, stop, num, endpoint))


def hanning(M: int) -> ndarray:
    return ndarray(torch.hann_window(M, False, dtype=torch.float64))


def hamming(M: int) -> ndarray:
    return ndarray(torch.hamming_window(M, False, dtype=torch.float64))


def concatenate(arrays: Any, axis: int = 0) -> ndarray:
    return ndarray(torch.cat([_tensor(a) for a in arrays], axis))


def stack(arrays: Any, axis: int = 0) -> ndarray:
    return ndarray(torch.stack([_tensor(a) for a in arrays], axis))


def vstack(tup: Any) -> ndarray:
    return ndarray(torch.vstack([_tensor(a) for a in tup]))


def hstack(tup: Any) -> ndarray:
    return ndarray(torch.hstack([_tensor(a) for a in tup]))


def flip(m: Any, axis: int | None = None) -> ndarray:
    return ndarray(_tensor(m).flip(list(range(ndim(m))) if axis is None else axis))


def sort(a: Any, axis: int = -1) -> ndarray:
    return ndarray(_tensor(a).sort(axis).values)


def diff(a: Any, n: int = 1, axis: int = -1) -> ndarray:
    return ndarray(_tensor(a).diff(n, axis))


def reshape(a: Any, shape: Any) -> ndarray:
    return asarray(a).reshape(shape)


def expand_dims(a: Any, axis: int) -> ndarray:
    return ndarray(_tensor(a).unsqueeze(axis))


def tile(A: Any, reps: Any) -> ndarray:
    return ndarray(_tensor(A).tile(reps))


def outer(a: Any, b: Any) -> ndarray:
    return reshape(a, (-1, 1)) * reshape(b, -1)


def diag(v: Any, k: int = 0) -> ndarray:
    return ndarray(_tensor(v).diag(k))


def where(condition: Any, x: Any, y: Any) -> ndarray:
    return ndarray(torch.where(_tensor(condition).bool(), _tensor(x), _tensor(y)))


def zeros_like(a: Any, dtype: Any = None) -> ndarray:
    return ndarray(torch.zeros_like(_tensor(a), dtype=_type(dtype)))


def ones_like(a: Any, dtype: Any = None) -> ndarray:
    return ndarray(torch.ones_like(_tensor(a), dtype=_type(dtype)))


def triu(m: Any, k: int = 0) -> ndarray:
    return ndarray(_tensor(m).triu(k))


def tril(m: Any, k: int = 0) -> ndarray:
    return ndarray(_tensor(m).tril(k))


def finfo(dtype: Any) -> Any:
    return torch.finfo(_type(dtype))
