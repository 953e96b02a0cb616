"""Reading and writing elements at positions that a tensor gives."""

from typing import Any

import _prim

from ._checks import (
    axis,
    conform,
    product,
    require,
    require_option,
    require_rank,
    require_same_dtype,
)
from ._compare import as_mask, where
from ._creation import arange, positions
from ._op import op
from ._promotion import as_tensor_of, orderable
from ._tensor import Tensor
from ._views import atleast_1d, broadcast_tensors, movedim, strip
from .autograd.grad_mode import no_grad

# The modes of the kernels `put` and `scan`.
ASSIGN, SUM, PRODUCT, MAXIMUM, MINIMUM, LOG_SUM_EXP = 0, 1, 2, 3, 4, 5
_MODES = {"sum": SUM, "mean": SUM, "prod": PRODUCT, "amax": MAXIMUM, "amin": MINIMUM}


def _as_index(name: str, index: Tensor) -> Tensor:
    if not isinstance(index, Tensor) or index.dtype.code not in ("i64", "i32"):
        found = index.dtype if isinstance(index, Tensor) else type(index).__name__
        raise TypeError(f"{name}: the index is {found}, but must be an int64 or int32 tensor")
    return index.long()


def take_rows(name: str, x: Tensor, index: Tensor) -> Tensor:
    """x[index], where an index outside [0, len(x)) fails the call."""
    count, *rest = _prim.shape(x)
    flat, width = _as_index(name, index).flatten(), product(rest)
    result = ((flat.size(0), width), _prim.dtype(x))
    (found,) = _prim.call("take", [_prim.reshape(x, (count, width)), flat], [], [result], name)
    return _prim.reshape(found, (*index.shape, *rest))


def put_rows(name: str, x: Tensor, index: Tensor, values: Tensor, mode: int) -> Tensor:
    """`x`, with `values` assigned to or combined with x[index]."""
    count, *rest = _prim.shape(x)
    flat, width = _as_index(name, index).flatten(), product(rest)
    rows, values = _prim.reshape(x, (count, width)), _prim.reshape(values, (flat.size(0), width))
    if mode != ASSIGN:
        rows, values = orderable(rows), orderable(values)
    (result,) = _prim.call(
        "put", [rows, flat, values], [mode], [(rows.shape, _prim.dtype(rows))], name
    )
    return _prim.reshape(as_tensor_of(result, x.dtype), x.shape)


def bounded(name: str, index: Tensor, size: int) -> Tensor:
    """`index`, checked to lie in [0, size)."""
    flat = _as_index(name, index).flatten()
    (checked,) = _prim.call("bounded", [flat], [size], [(flat.shape, "i64")], name)
    return _prim.reshape(checked, index.shape)


def is_better_in_place(x: Tensor, k: int, index: Tensor, size: int) -> bool:
    """Whether to index an axis of `x` where it lies, and not move it to the front. Moving it would
    copy all of `x` for the sake of a few rows, and in a loop that changes `x`, at every step."""
    must_copy = _prim.is_contiguous(x) and not _prim.is_contiguous(movedim(x, k, 0))
    return must_copy and not _prim.proves(4 * index.numel() >= size)


def rows_in_blocks(name: str, blocks: list[int], index: Tensor, size: int) -> Tensor:
    """Where `index` points in each of these consecutive blocks of `size` rows."""
    starts = arange(product(blocks)).view([*blocks, *[1] * index.dim()]) * size
    return starts + bounded(name, index, size)


@op
def index_select(input: Tensor, dim: int, index: Tensor) -> Tensor:
    require_rank("index_select", "the index", index, 0, 1)
    k = axis("index_select", dim, input.dim())
    index = atleast_1d(index)
    if k > 0 and is_better_in_place(input, k, index, input.size(k)):
        rows = rows_in_blocks("index_select", list(input.shape[:k]), index, input.size(k))
        return take_rows("index_select", input.flatten(0, k), rows)
    found = take_rows("index_select", movedim(input, k, 0), index)
    return _prim.copy(movedim(found, 0, k))


@op
def take(input: Tensor, index: Tensor) -> Tensor:
    return input.flatten()[index.flatten()].view(index.shape)


def _flat_index(name: str, x: Tensor, k: int, index: Tensor) -> Tensor:
    """The row-major position in `x` of each element that gather reads or scatter writes."""
    message = name + ": an index of shape {} does not fit shape {} at dim {}"
    shapes = list(index.shape), list(x.shape)
    require(index.dim() == x.dim(), message, *shapes, k)
    flat = bounded(name, index, x.size(k)) * product(x.shape[k + 1 :])
    for other in list(range(x.dim())):
        if other != k:
            require(index.size(other) <= x.size(other), message, *shapes, k)
            flat = flat + positions(index.shape, other) * product(x.shape[other + 1 :])
    return flat


@op
def gather(input: Tensor, dim: int, index: Tensor, *, sparse_grad: bool = False) -> Tensor:
    flat = _flat_index(
        "gather", atleast_1d(input), axis("gather", dim, input.dim()), atleast_1d(index)
    )
    return take_rows("gather", input.flatten(), flat).view(index.shape)


@op
def take_along_dim(input: Tensor, indices: Tensor, dim: int | None = None) -> Tensor:
    if dim is None:
        return gather(input.flatten(), 0, indices.flatten())
    x, index = movedim(input, dim, -1), movedim(indices, dim, -1)
    index = where(index < 0, index + x.size(-1), index)
    outer = broadcast_tensors(x[..., :1], index[..., :1])[0].shape[:-1]
    return movedim(gather(x.expand(*outer, -1), -1, index.expand(*outer, -1)), -1, dim).clone()


def _scatter(name: str, x: Tensor, dim: int, index: Tensor, source: Any, mode: int) -> Tensor:
    index = atleast_1d(index)
    flat = _flat_index(name, atleast_1d(x), axis(name, dim, x.dim()), index)
    if isinstance(source, Tensor) and source.dim():
        require_same_dtype(name, x, source)
        message = name + ": an index of shape {} does not fit a source of shape {}"
        shapes = list(index.shape), list(source.shape)
        require(index.dim() == source.dim(), message, *shapes)
        for k, size in enumerate(shapes[0]):
            require(size <= source.size(k), message, *shapes)
            source = strip(source, k, 0, size)
    values = as_tensor_of(source, x.dtype).expand(index.shape)
    return put_rows(name, x.flatten(), flat, values, mode).view(x.shape)


@op
def scatter(
    input: Tensor,
    dim: int,
    index: Tensor,
    src: Any = None,
    *,
    value: Any = None,
    reduce: str | None = None,
) -> Tensor:
    require_option("scatter", "reduce", reduce, None, "add", "multiply")
    mode = ASSIGN if reduce is None else SUM if reduce == "add" else PRODUCT
    return _scatter("scatter", input, dim, index, value if src is None else src, mode)


@op
def scatter_add(input: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    return _scatter("scatter_add", input, dim, index, src, SUM)


@op
def scatter_reduce(
    input: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str, *, include_self: bool = True
) -> Tensor:
    name = "scatter_reduce"
    require_option(name, "reduce", reduce, *_MODES)
    mode = _MODES[reduce]
    if not include_self:
        first = 0 if mode == SUM else 1 if mode == PRODUCT else src
        input = _scatter(name, input, dim, index, first, ASSIGN)
    result = _scatter(name, input, dim, index, src, mode)
    if reduce != "mean":
        return result
    counts = _scatter(name, input.new_full(input.shape, int(include_self)), dim, index, 1, SUM)
    return result.div(
        counts.clamp(min=1), rounding_mode=None if input.dtype.is_floating_point else "floor"
    )


def _put_slices(name: str, x: Tensor, dim: int, index: Tensor, source: Tensor, mode: int) -> Tensor:
    require_rank(name, "the index", index, 0, 1)
    require_same_dtype(name, x, source)
    k, shape = axis(name, dim, x.dim()), list(x.shape)
    shape[k] = index.numel()
    source = conform(name, "the source", source, shape) if source.dim() else source.expand(shape)
    if k > 0 and is_better_in_place(x, k, index, x.size(k)):
        rows = rows_in_blocks(name, shape[:k], index, x.size(k))
        return put_rows(name, x.flatten(0, k), rows, source, mode).view(x.shape)
    return movedim(
        put_rows(name, movedim(x, k, 0), index, movedim(source, k, 0), mode), 0, k
    ).clone()


@op
def index_add(input: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: Any = 1) -> Tensor:
    return _put_slices("index_add", input, dim, index, source * alpha, SUM)


@op
def index_copy(input: Tensor, dim: int, index: Tensor, source: Tensor) -> Tensor:
    return _put_slices("index_copy", input, dim, index, source, ASSIGN)


@op
def index_fill(input: Tensor, dim: int, index: Tensor, value: Any) -> Tensor:
    index = where(index < 0, index + input.size(dim), index)
    return _put_slices("index_fill", input, dim, index, as_tensor_of(value, input.dtype), ASSIGN)


@op
def nonzero(input: Tensor, *, as_tuple: bool = False) -> Any:
    total = input.numel()
    results = [((total,), "i64"), ((), "i64")]
    found, count = _prim.call("nonzero", [input.bool().flatten()], [], results, "nonzero")
    flat = strip(found, 0, 0, _prim.item(count, 0, total))
    columns: list[Tensor] = []
    for size in list(input.shape)[:0:-1]:
        columns.insert(0, _prim.pointwise("fmod", flat, size))
        flat = _prim.pointwise("div", flat, size)
    if as_tuple:
        return flat, *columns
    return _prim.stack([flat, *columns]).t()[:, : input.dim()]


@op
def argwhere(input: Tensor) -> Tensor:
    return nonzero(input)


@op
def masked_select(input: Tensor, mask: Tensor) -> Tensor:
    x, mask = broadcast_tensors(input, as_mask("masked_select", mask))
    return x.flatten()[mask.flatten()]


@op
def masked_scatter(input: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    x, mask = broadcast_tensors(input, as_mask("masked_scatter", mask))
    (places,) = nonzero(mask.flatten(), as_tuple=True)
    values = source.flatten().narrow(0, 0, len(places))
    return put_rows("masked_scatter", x.flatten(), places, values, ASSIGN).view(x.shape)


def embedding(
    input: Tensor,
    weight: Tensor,
    padding_idx: int | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> Tensor:
    require_rank("embedding", "the weight", weight, 2)
    if max_norm is not None:
        with no_grad():
            rows = take_rows("embedding", weight, input)
            norms = rows.norm(norm_type, -1, True)
            rows = where(norms > max_norm, rows * (max_norm / (norms + 1e-7)), rows)
            weight.copy_(put_rows("embedding", weight, input, rows, ASSIGN))
    rows = take_rows("embedding", weight, input)
    if scale_grad_by_freq:
        counts = input.flatten().bincount(minlength=len(weight))[input][..., None]
        rows = rows.detach() + (rows - rows.detach()) / counts
    if padding_idx is not None:
        rows = where((input == padding_idx % len(weight))[..., None], rows.detach(), rows)
    return rows


def embedding_bag(
    input: Tensor,
    weight: Tensor,
    offsets: Tensor | None = None,
    max_norm: float | None = None,
    norm_type: float = 2,
    scale_grad_by_freq: bool = False,
    mode: str = "mean",
    sparse: bool = False,
    per_sample_weights: Tensor | None = None,
    include_last_offset: bool = False,
    padding_idx: int | None = None,
) -> Tensor:
    require_option("embedding_bag", "mode", mode, "sum", "mean", "max")
    require_rank("embedding_bag", "the input", input, 2 if offsets is None else 1)
    if offsets is None:
        count, bags = len(input), positions(input.shape, 0).expand(input.shape).flatten()
    else:
        count = len(offsets) - include_last_offset
        bags = (arange(len(input))[:, None] >= offsets[1:]).sum(1)
    rows = embedding(input.flatten(), weight, None, max_norm, norm_type, scale_grad_by_freq)
    if per_sample_weights is not None:
        rows = rows * per_sample_weights.reshape(-1, 1)
    if padding_idx is not None:  # into a spare bag
        bags = bags.masked_fill(input.flatten() == padding_idx % len(weight), count)
    index, blank = bags[:, None].expand(rows.shape), rows.new_zeros(count + 1, rows.size(1))
    how = "amax" if mode == "max" else mode
    return scatter_reduce(blank, 0, index, rows, how, include_self=False)[:count]


def one_hot(tensor: Tensor, num_classes: int = -1) -> Tensor:
    if _prim.proves(num_classes == -1):
        num_classes = tensor.max().item() + 1
    return (bounded("one_hot", tensor, num_classes)[..., None] == arange(num_classes)).long()


@op
def bincount(input: Tensor, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    require_rank("bincount", "the input", input, 1)
    index = input.long()
    size = _prim.maximum(_prim.concat([index + 1, index.new_zeros(1)], 0).max().item(), minlength)
    if weights is None:
        weights = index.new_ones(index.shape)
    elif weights.dtype.code != "f32":
        weights = weights.double()
    return index_add(weights.new_zeros(size), 0, index, weights)
