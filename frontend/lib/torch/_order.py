"""Sorting, searching, and running totals."""

from typing import Any

import _prim

from ._checks import as_int, axis, require, require_option
from ._compare import where
from ._creation import as_tensor, positions
from ._dtype import as_dtype
from ._gather import LOG_SUM_EXP, MAXIMUM, MINIMUM, PRODUCT, SUM, gather
from ._math import NAN
from ._op import op, real_op
from ._promotion import as_tensor_of, orderable, summing_type
from ._reduction import ValuesIndices
from ._tensor import Tensor
from ._views import atleast_1d


def _sorted(
    name: str, input: Tensor, dim: int, descending: bool, count: int | None = None
) -> ValuesIndices:
    """The first `count` elements along an axis, in a stable order."""
    k = axis(name, dim, input.dim())
    x = atleast_1d(input).movedim(k, -1)
    size = x.size(-1)
    count = size if count is None else as_int(count)
    for condition in (count >= 0, count <= size):
        require(condition, name + ": k is {}, but dim {} has size {}", count, k, size)
    rows = _prim.reshape(orderable(x.detach()), (x.shape[:-1].numel(), size))
    results = [((len(rows), count), "i64"), ((4 * size,), "i64")]
    order = _prim.call("argsort", [rows], [int(descending)], results, name)[0]
    order = order.view(*x.shape[:-1], count).movedim(-1, k).clone()
    order = order if input.dim() else order[0]
    return ValuesIndices(gather(input, k, order), order)


@op
def sort(
    input: Tensor, dim: int = -1, descending: bool = False, *, stable: bool = False
) -> ValuesIndices:
    return _sorted("sort", input, dim, descending)


@op
def argsort(
    input: Tensor, dim: int = -1, descending: bool = False, *, stable: bool = False
) -> Tensor:
    return _sorted("argsort", input, dim, descending).indices


@op
def msort(input: Tensor) -> Tensor:
    return sort(input, 0).values


@op
def topk(
    input: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True
) -> ValuesIndices:
    return _sorted("topk", input, dim, largest, k)


def _kept(pair: Any, dim: int, keepdim: bool) -> ValuesIndices:
    return ValuesIndices(*[x if keepdim else x.squeeze(dim) for x in pair])


@op
def kthvalue(input: Tensor, k: int, dim: int = -1, keepdim: bool = False) -> ValuesIndices:
    require(k >= 1, "kthvalue: k is {}, but counts from 1", k)
    smallest = _sorted("kthvalue", input, dim, False, k)
    return _kept([x.narrow(dim, k - 1, 1) for x in smallest], dim, keepdim)


@op
def median(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Any:
    if dim is None:
        return median(input.flatten(), 0).values
    require(input.size(dim) > 0, "median: dim {} is empty", dim)
    missing = input.isnan()
    middle = kthvalue(input, (input.size(dim) + 1) // 2, dim, True).indices
    index = where(missing.any(dim, True), missing.byte().argmax(dim, True), middle)
    return _kept([gather(input, dim, index), index], dim, keepdim)


@op
def nanmedian(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Any:
    if dim is None:
        return nanmedian(input.flatten(), 0).values
    middle = ((~input.isnan()).sum(dim, True) - 1).clamp(min=0) // 2  # NaN sorts last
    return _kept([gather(x, dim, middle) for x in sort(input, dim)], dim, keepdim)


@op
def mode(input: Tensor, dim: int = -1, keepdim: bool = False) -> ValuesIndices:
    values, order = sort(input.movedim(dim, -1))
    index = positions(values.shape, values.dim() - 1)
    run_start = cummax(where(values != values.roll(1, -1), index, 0), -1).values
    last = (index - run_start).argmax(-1, True)
    return _kept([gather(x, -1, last).movedim(-1, dim) for x in (values, order)], dim, keepdim)


@op
def quantile(
    input: Tensor,
    q: Any,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    interpolation: str = "linear",
) -> Tensor:
    require_option(
        "quantile",
        "interpolation",
        interpolation,
        "linear",
        "lower",
        "higher",
        "nearest",
        "midpoint",
    )
    values = sort(input.flatten() if dim is None else input.movedim(dim, -1)).values.movedim(-1, 0)
    q = as_tensor(q, input.dtype)
    require(((q >= 0) & (q <= 1)).all().item(), "quantile: q must lie in [0, 1]")
    place = q.flatten() * (len(values) - 1)
    low = (
        place.round()
        if interpolation == "nearest"
        else place.ceil()
        if interpolation == "higher"
        else place.floor()
    )
    result = values[low.long()]
    if interpolation in ("linear", "midpoint"):
        share = (place - low).view(-1, *[1] * (values.dim() - 1))
        result = result.lerp(
            values[place.ceil().long()], share if interpolation == "linear" else 0.5
        )
    result = where(values[-1].isnan(), NAN, result)
    if keepdim:
        result = (
            result.view(-1, *[1] * input.dim())
            if dim is None
            else result.unsqueeze(dim % input.dim() + 1)
        )
    return result if q.dim() else result[0]


def searchsorted(
    sorted_sequence: Tensor,
    input: Any,
    *,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
    sorter: Tensor | None = None,
) -> Tensor:
    require_option("searchsorted", "side", side, None, "left", "right")
    edges = sorted_sequence if sorter is None else gather(sorted_sequence, -1, sorter)
    x = as_tensor(input)
    values = x.flatten() if edges.dim() == 1 else x
    size = edges.size(-1)
    # Bisection, from the highest bit of the answer. One spare edge keeps every probe in bounds.
    edges = _prim.concat([edges, edges.new_zeros(*edges.shape[:-1], 1)], edges.dim() - 1)
    found = values.new_zeros(values.shape, dtype=int)
    stride = size
    while stride > 0:
        step = (stride + 1) // 2
        probe = gather(edges, -1, (found + (step - 1)).clamp(max=size))
        beyond = ~(probe > values if right or side == "right" else probe >= values)
        found = where(beyond, (found + step).clamp(max=size), found)
        stride = stride // 2
    return (found.int() if out_int32 else found).view(x.shape)


def bucketize(
    input: Any, boundaries: Tensor, *, out_int32: bool = False, right: bool = False
) -> Tensor:
    return searchsorted(boundaries, input, out_int32=out_int32, right=right)


@op
def histc(input: Tensor, bins: int = 100, min: float = 0, max: float = 0) -> Tensor:
    x = input.flatten()
    low, high = x.aminmax() if min == max else x.new_tensor([min, max])
    spare = (low == high).int()
    low, high = low - spare, high + spare
    inside = (x >= low) & (x <= high)
    place = where(inside, (x - low) * bins / (high - low), 0).long().clamp(max=bins - 1)
    return x.new_zeros(bins).index_add(0, place, inside.to(x.dtype))


def _runs(x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Of runs of equal rows: each one's first row, each row's run, and each one's length."""
    differs = x != x.roll(1, 0)
    starts = (differs.flatten(1).any(1) if x.dim() > 1 else differs) | (positions([len(x)], 0) == 0)
    (first,) = starts.nonzero(as_tuple=True)
    lengths = _prim.concat([first, first.new_full([1], len(x))], 0).diff()
    return x[first], cumsum(starts, 0) - 1, lengths


def _chosen(
    values: Tensor, inverse: Tensor, counts: Tensor, return_inverse: bool, return_counts: bool
) -> Any:
    extras = [inverse] * return_inverse + [counts] * return_counts
    return (values, *extras) if extras else values


@op
def unique_consecutive(
    input: Tensor, return_inverse: bool = False, return_counts: bool = False, dim: int | None = None
) -> Any:
    values, inverse, counts = _runs(input.flatten() if dim is None else input.movedim(dim, 0))
    if dim is None:
        return _chosen(values, inverse.view(input.shape), counts, return_inverse, return_counts)
    return _chosen(values.movedim(0, dim), inverse, counts, return_inverse, return_counts)


@op
def unique(
    input: Tensor,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Any:
    if dim is not None and input.dim() > 1:
        _prim.unsupported("unique along a dim is not supported")
    ordered, order = sort(input.flatten())
    values, runs, counts = _runs(ordered)
    inverse = runs.scatter(0, order, runs).view(input.shape)
    return _chosen(values, inverse, counts, return_inverse, return_counts)


def _scan(name: str, x: Tensor, dim: int, how: int) -> Tensor:
    k, shape = axis(name, dim, x.dim()), atleast_1d(x).shape
    folded = (shape[:k].numel(), shape[k], shape[k + 1 :].numel())
    wide = _prim.reshape(orderable(x), folded)
    (result,) = _prim.call("scan", [wide], [how], [(folded, _prim.dtype(wide))], name)
    return as_tensor_of(_prim.reshape(result, x.shape), x.dtype)


@op
def cumsum(input: Tensor, dim: int, *, dtype: Any = None) -> Tensor:
    return _scan("cumsum", input.to(as_dtype(dtype, summing_type(input.dtype))), dim, SUM)


@op
def cumprod(input: Tensor, dim: int, *, dtype: Any = None) -> Tensor:
    return _scan("cumprod", input.to(as_dtype(dtype, summing_type(input.dtype))), dim, PRODUCT)


@real_op
def logcumsumexp(input: Tensor, dim: int) -> Tensor:
    return _scan("logcumsumexp", input, dim, LOG_SUM_EXP)


def _running_extreme(name: str, x: Tensor, dim: int, how: int) -> ValuesIndices:
    k = axis(name, dim, x.dim())
    reached = (x == _scan(name, x.detach(), k, how)) | x.isnan()
    indices = _scan(name, where(reached, positions(x.shape, k), 0), k, MAXIMUM)
    return ValuesIndices(gather(x, k, indices), indices)


@op
def cummax(input: Tensor, dim: int) -> ValuesIndices:
    return _running_extreme("cummax", input, dim, MAXIMUM)


@op
def cummin(input: Tensor, dim: int) -> ValuesIndices:
    return _running_extreme("cummin", input, dim, MINIMUM)
