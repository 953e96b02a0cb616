"""Reductions over axes."""

from collections.abc import Callable
from typing import Any, NamedTuple

import _prim

from ._checks import axes, axis, product, require
from ._compare import INFINITY, where
from ._creation import positions
from ._dtype import as_dtype
from ._math import guarded_sqrt
from ._op import op, real_op
from ._pointwise import maximum, minimum
from ._promotion import as_tensor_of, floating_type, orderable, summing_type, widen, widen_half
from ._tensor import Tensor
from ._views import rearranged
from .autograd import Function


class ValuesIndices(NamedTuple):
    values: Tensor
    indices: Tensor


class MinMax(NamedTuple):
    min: Tensor
    max: Tensor


def _dropped(x: Tensor, reduced: list[int], keepdim: bool) -> Tensor:
    return x if keepdim else rearranged(x, [k for k in list(range(x.dim())) if k not in reduced])


def _reduce(how: str, x: Tensor, reduced: list[int], keepdim: bool) -> Tensor:
    return _dropped(_prim.reduce(how, x, reduced), reduced, keepdim) if reduced else x.clone()


def count_of(x: Tensor, reduced: list[int]) -> int:
    return product([x.size(k) for k in reduced])


def mean_over(x: Tensor, reduced: list[int]) -> Tensor:
    """Keeps the axes."""
    return _reduce("sum", x, reduced, True) / count_of(x, reduced)


def _accumulated(name: str, x: Tensor, dim: Any, keepdim: bool, dtype: Any) -> Tensor:
    kind = as_dtype(dtype, summing_type(x.dtype))
    wide = orderable(as_tensor_of(x, kind))
    return as_tensor_of(_reduce(name, wide, axes(name, dim, x.dim()), keepdim), kind)


@op
def sum(input: Tensor, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    return _accumulated("sum", input, dim, keepdim, dtype)


@op
def prod(input: Tensor, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    return _accumulated("prod", input, dim, keepdim, dtype)


@op
def nansum(input: Tensor, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    return sum(input.masked_fill(input.isnan(), 0), dim, keepdim, dtype=dtype)


@op
def count_nonzero(input: Tensor, dim: Any = None) -> Tensor:
    return sum(input != 0, dim)


def _floating(name: str, x: Tensor, dtype: Any = None) -> Tensor:
    x = as_tensor_of(x, as_dtype(dtype, x.dtype))
    if not x.dtype.is_floating_point:
        raise RuntimeError(f"{name}: the input is {x.dtype}, but must be floating point")
    return x


@op
def mean(input: Tensor, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    x, reduced = _floating("mean", input, dtype), axes("mean", dim, input.dim())
    return as_tensor_of(_dropped(mean_over(widen_half(x), reduced), reduced, keepdim), x.dtype)


@op
def nanmean(input: Tensor, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    return nansum(input, dim, keepdim, dtype=dtype) / sum(~input.isnan(), dim, keepdim)


def _spread(name: str, root: bool, with_mean: bool) -> op:
    """var, std, var_mean or std_mean."""

    def spread(
        input: Tensor,
        dim: Any = None,
        unbiased: bool | None = None,
        keepdim: bool = False,
        *,
        correction: float | None = None,
    ) -> Any:
        if isinstance(dim, bool):
            dim, unbiased = None, dim
        if correction is None:
            correction = 1 if unbiased is None else int(unbiased)
        x, reduced = widen_half(_floating(name, input)), axes(name, dim, input.dim())
        centre = mean_over(x, reduced)
        freedom = as_tensor_of(count_of(x, reduced) - correction, x.dtype).clamp(min=0)
        result = _reduce("sum", (x - centre).square(), reduced, keepdim) / freedom
        result = as_tensor_of(guarded_sqrt(result) if root else result, input.dtype)
        if with_mean:
            return result, as_tensor_of(_dropped(centre, reduced, keepdim), input.dtype)
        return result

    spread.__name__ = name
    return op(spread)


var = _spread("var", False, False)
std = _spread("std", True, False)
var_mean = _spread("var_mean", False, True)
std_mean = _spread("std_mean", True, True)


def _extreme(name: str, how: str, x: Tensor, dim: Any, keepdim: bool) -> Tensor:
    reduced = axes(name, dim, x.dim())
    for k in reduced:
        require(x.size(k) > 0, name + ": dim {} is empty", k)
    return as_tensor_of(_reduce(how, orderable(x), reduced, keepdim), x.dtype)


@op
def amax(input: Tensor, dim: Any = None, keepdim: bool = False) -> Tensor:
    return _extreme("amax", "max", input, dim, keepdim)


@op
def amin(input: Tensor, dim: Any = None, keepdim: bool = False) -> Tensor:
    return _extreme("amin", "min", input, dim, keepdim)


@op
def aminmax(input: Tensor, *, dim: Any = None, keepdim: bool = False) -> MinMax:
    return MinMax(amin(input, dim, keepdim), amax(input, dim, keepdim))


class _AtFirst(Function):
    """An extreme whose whole gradient goes to one position, where the reduction would share it."""

    @staticmethod
    def forward(context: Any, x: Tensor, values: Tensor, chosen: Tensor) -> Tensor:
        context.chosen = chosen
        return values.clone()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Any, ...]:
        return where(context.chosen, gradient, 0), None, None


def _located(name: str, how: str, x: Tensor, dim: int, keepdim: bool) -> ValuesIndices:
    """The extreme along an axis, and where it first occurs. NaN is more extreme than any number."""
    k = axis(name, dim, x.dim())
    if not x.dim():
        return ValuesIndices(x.clone(), x.new_zeros((), dtype=int))
    values, places = _extreme(name, how, x.detach(), k, True), positions(x.shape, k)
    hit = (x == values) | x.isnan() if x.dtype.is_floating_point else x == values
    indices = _reduce("min", where(hit, places, x.size(k)), [k], True)
    values = _AtFirst.apply(x, values, places == indices)
    return ValuesIndices(_dropped(values, [k], keepdim), _dropped(indices, [k], keepdim))


def _max_or_min(name: str, pairwise: Callable[..., Tensor]) -> op:
    def extreme(
        input: Tensor, dim: Any = None, keepdim: bool = False, *, other: Tensor | None = None
    ) -> Any:
        if isinstance(dim, Tensor) or other is not None:
            return pairwise(input, dim if other is None else other)
        if dim is None:
            return _extreme(name, name, input, None, False)
        return _located(name, name, input, dim, keepdim)

    extreme.__name__ = name
    return op(extreme)


max = _max_or_min("max", maximum)
min = _max_or_min("min", minimum)


def _position(how: str, x: Tensor, dim: int | None, keepdim: bool) -> Tensor:
    if dim is not None:
        return _located("arg" + how, how, x, dim, keepdim).indices
    return _position(how, x.flatten(), 0, False).view([1] * x.dim() if keepdim else ())


@op
def argmax(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    return _position("max", input, dim, keepdim)


@op
def argmin(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    return _position("min", input, dim, keepdim)


def _truth(name: str, how: str, x: Tensor, dim: Any, keepdim: bool) -> Tensor:
    # Unlike the other reductions, these take an empty list for no axes.
    reduced = [] if dim in ((), []) else axes(name, dim, x.dim())
    found = _reduce(how, x.bool().byte(), reduced, keepdim) != 0
    return found.byte() if x.dtype.code == "u8" else found


@op
def any(input: Tensor, dim: Any = None, keepdim: bool = False) -> Tensor:
    return _truth("any", "max", input, dim, keepdim)


@op
def all(input: Tensor, dim: Any = None, keepdim: bool = False) -> Tensor:
    return _truth("all", "min", input, dim, keepdim)


@real_op
def logsumexp(input: Tensor, dim: Any, keepdim: bool = False) -> Tensor:
    reduced = axes("logsumexp", dim, input.dim())
    top = _reduce("max", input.detach(), reduced, True)
    top = where(top.isinf(), 0, top)
    return _dropped(
        _reduce("sum", (input - top).exp(), reduced, True).log() + top, reduced, keepdim
    )


@op
def vector_norm(
    input: Tensor, ord: float = 2, dim: Any = None, keepdim: bool = False, *, dtype: Any = None
) -> Tensor:
    input = _floating("norm", input, dtype)
    x, reduced = widen(input), axes("norm", dim, input.dim())
    if ord == 2:
        result = guarded_sqrt(_reduce("sum", x * x, reduced, keepdim))
    elif ord in (INFINITY, -INFINITY):
        result = _extreme("norm", "max" if ord > 0 else "min", x.abs(), dim, keepdim)
    elif ord == 0:
        result = _reduce("sum", (x != 0).to(x.dtype), reduced, keepdim)
    else:
        result = _reduce("sum", x.abs() ** ord, reduced, keepdim) ** (1 / ord)
    return as_tensor_of(result, input.dtype)


@op
def norm(
    input: Tensor, p: Any = "fro", dim: Any = None, keepdim: bool = False, dtype: Any = None
) -> Tensor:
    if p == "nuc":
        _prim.unsupported("norm: the nuclear norm is not supported")
    return vector_norm(input, 2 if p in ("fro", None) else p, dim, keepdim, dtype=dtype)


@op
def dist(input: Tensor, other: Tensor, p: float = 2) -> Tensor:
    return vector_norm(input - other, p)


@op
def trace(input: Tensor) -> Tensor:
    return sum(input.diagonal())


@op
def cov(input: Tensor, *, correction: int = 1) -> Tensor:
    x = widen(input if input.dim() > 1 else input[None])
    centred = x - mean_over(x, [1])
    result = as_tensor_of(centred @ centred.t() / (x.size(1) - correction), floating_type(input))
    return result[0, 0] if _prim.proves(len(x) == 1) else result


@op
def corrcoef(input: Tensor) -> Tensor:
    covariance = cov(input)
    if not covariance.dim():
        return covariance / covariance
    deviation = covariance.diagonal().sqrt()
    return (covariance / deviation / deviation[:, None]).clamp(-1, 1)
