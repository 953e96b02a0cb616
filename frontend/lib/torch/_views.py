"""Operations whose result shares its elements with the input."""

from collections.abc import Callable, Sequence
from typing import Any

import _prim

from ._checks import (
    Shape,
    as_int,
    as_ints,
    as_shape,
    axes,
    axis,
    broadcast,
    is_one,
    position,
    product,
    require,
)
from ._dtype import dtype
from ._op import op
from ._tensor import Size, Tensor


def identity(rank: int) -> list[int]:
    """The index of a view that changes nothing."""
    return [_prim.axis(k) for k in list(range(rank))]


def rearranged(x: Tensor, order: Sequence[int | None]) -> Tensor:
    """A view with these axes of `x`. None is a new axis, and of one left out, element 0 is kept."""
    sizes = _prim.shape(x)
    shape, index = [], [0] * len(sizes)
    for k, source in enumerate(list(order)):
        shape.append(1 if source is None else sizes[source])
        if source is not None:
            index[source] = _prim.axis(k)
    return _prim.view(x, shape, index)


def strip(x: Tensor, dim: int, start: int, length: int, step: int = 1) -> Tensor:
    """`length` elements along an axis, which the caller keeps in bounds."""
    shape, index = list(_prim.shape(x)), identity(_prim.rank(x))
    shape[dim], index[dim] = length, start + step * index[dim]
    return _prim.view(x, shape, index)


def _resolved(name: str, own: Shape, wanted: list[int]) -> list[int]:
    """`wanted` with its -1 worked out, and checked against the number of elements."""
    message = name + ": shape {} does not fit a tensor of shape {}"
    free = [k for k, size in enumerate(wanted) if _prim.proves(size == -1)]
    require(len(free) <= 1, name + ": shape {} has more than one -1", wanted)
    given = [size for k, size in enumerate(wanted) if k not in free]
    for size in given:
        require(size >= len(free), message, wanted, list(own))
    if not free:
        require(product(own) == product(given), message, wanted, list(own))
        return wanted
    # Equal factors cancel first, since dividing by a symbol seldom simplifies.
    left, divisor = list(own), 1
    for size in given:
        same = [k for k, other in enumerate(left) if _prim.proves(other == size)]
        if same:
            left.pop(same[0])
        else:
            divisor *= size
    require(product(left) % divisor == 0, message, wanted, list(own))
    return [*given[: free[0]], product(left) // divisor, *given[free[0] :]]


@op
def view(input: Tensor, *shape: Any, size: Any = None) -> Tensor:
    if shape and isinstance(shape[0], dtype):
        _prim.unsupported("view: reinterpreting the bits as another dtype is not supported")
    return _prim.reshape(
        input, _resolved("view", input.shape, as_ints(shape if size is None else [size]))
    )


def _cuts(shape: Shape) -> list[int]:
    """The boundaries of the axes, each as the number of elements after it."""
    return [product(shape[k:]) for k in list(range(len(shape) + 1))]


def _can_view(x: Tensor, shape: Shape) -> bool:
    """Whether each boundary that `shape` lacks lies within an evenly spaced run of `x`."""
    sizes, strides = _prim.shape(x), _prim.strides(x)
    if strides is None:
        return False
    fits, cuts, wanted = True, _cuts(sizes), _cuts(shape)
    for inner in list(range(1, len(sizes))):
        excused = sizes[inner] == 1
        for place in wanted:
            excused |= cuts[inner] == place
        for outer in list(range(inner))[::-1]:
            is_even = strides[outer] == strides[inner] * sizes[inner]
            fits &= excused | is_even | (sizes[outer] == 1)
            excused |= sizes[outer] != 1
    return fits


def _view_or_copy(view: Tensor, is_view: Callable[[], bool]) -> Tensor:
    """For a tensor that is a view in PyTorch at no sizes, or at some only, such as a batch of 1."""
    if _prim.is_known(view.numel()):
        return _prim.copy(view)
    copy = _prim.guess_copy(view)
    if copy is not None:
        return copy
    if _prim.tries(is_view()):
        return view
    require(
        not is_view(),
        "at shape {} this shares memory with its operand, and one of them is changed in place; "
        "clone() it",
        list(view.shape),
    )
    return _prim.copy(view)


def _reshaped(x: Tensor, shape: Shape) -> Tensor:
    """A view where PyTorch gives one, and otherwise a copy."""
    result = _prim.reshape(x, shape)
    if _prim.has_known_layout(x) and _prim.strides(result) is not None:
        return result
    wanted = _cuts(shape)
    if all([any([_prim.proves(a == b) for b in wanted]) for a in _cuts(x.shape)[1:-1]]):
        return result
    if not _prim.has_known_layout(x):
        return _prim.lay_out_like(_prim.may_share(_prim.copy(result), x), x)
    return _view_or_copy(result, lambda: _can_view(x, shape))


def _is_row_major(x: Tensor) -> bool:
    sizes, strides = _prim.shape(x), _prim.strides(x)
    if strides is None:
        return False
    fits = True
    for size, stride, dense in list(zip(sizes, strides, _cuts(sizes)[1:], strict=True)):
        fits &= (size == 1) | (stride == dense)
    return fits


def contiguous(x: Tensor) -> Tensor:
    if not _prim.has_known_layout(x):
        return _prim.may_share(_prim.copy(x), x)
    return x if _prim.is_contiguous(x) else _view_or_copy(x, lambda: _is_row_major(x))


@op
def reshape(input: Tensor, *sizes: Any, shape: Any = None) -> Tensor:
    return _reshaped(
        input, _resolved("reshape", input.shape, as_ints(sizes if shape is None else [shape]))
    )


@op
def flatten(input: Tensor, start_dim: int = 0, end_dim: int = -1) -> Tensor:
    shape = _prim.shape(input)
    first, last = axis("flatten", start_dim, len(shape)), axis("flatten", end_dim, len(shape))
    require(first <= last, "flatten: start_dim {} comes after end_dim {}", start_dim, end_dim)
    return _reshaped(input, (*shape[:first], product(shape[first : last + 1]), *shape[last + 1 :]))


@op
def ravel(input: Tensor) -> Tensor:
    return flatten(input)


@op
def unflatten(input: Tensor, dim: int, sizes: Shape) -> Tensor:
    shape, k = _prim.shape(input), axis("unflatten", dim, input.dim())
    parts = _resolved("unflatten", [shape[k]], as_ints([sizes]))
    return _prim.reshape(input, (*shape[:k], *parts, *shape[k + 1 :]))


@op
def permute(input: Tensor, *order: Any, dims: Any = None) -> Tensor:
    wanted = as_ints(order if dims is None else [dims])
    require(
        len(wanted) == input.dim(),
        "permute: the order {} does not fit shape {}",
        wanted,
        list(input.shape),
    )
    return rearranged(input, axes("permute", wanted, input.dim()))


@op
def transpose(input: Tensor, dim0: int, dim1: int) -> Tensor:
    order = list(range(_prim.rank(input)))
    a, b = axis("transpose", dim0, len(order)), axis("transpose", dim1, len(order))
    if order:
        order[a], order[b] = b, a
    return rearranged(input, order)


@op
def t(input: Tensor) -> Tensor:
    require(input.dim() <= 2, "t: shape {} has more than 2 axes", list(input.shape))
    return transpose(input, 0, -1)


@op
def adjoint(input: Tensor) -> Tensor:
    return transpose(input, -2, -1)


@op
def movedim(input: Tensor, source: Any, destination: Any) -> Tensor:
    rank = input.dim()
    sources, places = axes("movedim", source, rank), axes("movedim", destination, rank)
    require(len(sources) == len(places), "movedim: {} and {} differ in length", source, destination)
    rest = [k for k in list(range(rank)) if k not in sources]
    return rearranged(
        input, [sources[places.index(k)] if k in places else rest.pop(0) for k in list(range(rank))]
    )


@op
def unsqueeze(input: Tensor, dim: int) -> Tensor:
    order: list[int | None] = list(range(_prim.rank(input)))
    order.insert(axis("unsqueeze", dim, len(order) + 1), None)
    return rearranged(input, order)


@op
def squeeze(input: Tensor, *dims: Any, dim: Any = None) -> Tensor:
    shape = _prim.shape(input)
    given = as_ints(dims) if dims else dim
    is_empty = isinstance(given, (tuple, list)) and not given
    chosen = [] if is_empty else axes("squeeze", given, len(shape))
    open_axes = [k for k in chosen if not is_one(shape[k])]
    for k in open_axes:
        if _prim.depends_on_data(shape[k]) and _prim.tries(shape[k] == 1):
            return squeeze(_prim.conform(input, (*shape[:k], 1, *shape[k + 1 :])), dim=chosen)
        require(
            shape[k] != 1,
            "squeeze: dim {} has size 1 in this call, which would change the number of axes; "
            "give that size as 1 in the inputs",
            k,
        )
    return rearranged(
        input, [k for k in list(range(len(shape))) if k not in chosen or k in open_axes]
    )


@op
def expand(input: Tensor, *sizes: Any, size: Any = None) -> Tensor:
    own, wanted = list(input.shape), as_ints(sizes if size is None else [size])
    message = "expand: shape {} does not expand to {}"
    require(len(wanted) >= len(own), message, own, wanted)
    shape = list(wanted)
    for k, have in enumerate(own, len(wanted) - len(own)):
        if _prim.proves(wanted[k] == -1):
            shape[k] = have
        elif not is_one(have):
            require(have == wanted[k], message, own, wanted)
    for want in shape:
        require(want >= 0, message, own, wanted)
    return _prim.expand(input, shape)


def broadcast_shapes(*shapes: Any) -> Size:
    return Size(broadcast("broadcast_shapes", (), *[as_ints([shape]) for shape in shapes]))


def broadcast_tensors(*tensors: Tensor) -> tuple[Tensor, ...]:
    shape = broadcast("broadcast_tensors", *[x.shape for x in tensors])
    return tuple([expand(x, shape) for x in tensors])


@op
def select(input: Tensor, dim: int, index: int) -> Tensor:
    shape = list(_prim.shape(input))
    k = axis("select", dim, len(shape))
    at = position("select", as_int(index), shape.pop(k), k)
    where = identity(len(shape))
    return _prim.view(input, shape, [*where[:k], at, *where[k:]])


@op
def narrow(input: Tensor, dim: int, start: Any, length: int) -> Tensor:
    k = axis("narrow", dim, input.dim())
    size, start, length = input.size(k), as_int(start), as_int(length)
    first = _prim.select(start < 0, start + size, start)
    for condition in (first >= 0, length >= 0, first + length <= size):
        require(
            condition,
            "narrow: {} elements from {} do not fit dim {} of size {}",
            length,
            start,
            k,
            size,
        )
    return strip(input, k, first, length)


@op
def unfold(input: Tensor, dimension: int, size: int, step: int) -> Tensor:
    shape, index = list(input.shape), identity(input.dim())
    k = axis("unfold", dimension, len(shape))
    require(size >= 0, "unfold: size is {}, but must not be negative", size)
    require(step > 0, "unfold: step is {}, but must be positive", step)
    require(
        size <= shape[k], "unfold: a window of {} does not fit dim {} of size {}", size, k, shape[k]
    )
    shape[k] = (shape[k] - size) // step + 1
    index[k] = step * index[k] + _prim.axis(len(shape))
    return _prim.view(input, [*shape, size], index)


@op
def diagonal(input: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    sizes = input.shape
    a, b = axes("diagonal", (dim1, dim2), len(sizes))
    row, column = _prim.maximum(-offset, 0), _prim.maximum(offset, 0)
    length = _prim.maximum(_prim.minimum(sizes[a] - row, sizes[b] - column), 0)
    x = movedim(input, (a, b), (-2, -1))
    *outer, along = identity(len(sizes) - 1)
    return _prim.view(x, [*x.shape[:-2], length], [*outer, row + along, column + along])


@op
def as_strided(
    input: Tensor, size: Shape, stride: Shape, storage_offset: int | None = None
) -> Tensor:
    if not input.is_contiguous() or not _prim.has_known_layout(input):
        _prim.unsupported("as_strided needs a contiguous tensor; call contiguous() first")
    if storage_offset is not None and not _prim.proves(_prim.fills_storage(input)):
        _prim.unsupported(
            "as_strided: storage_offset counts from the start of the tensor that this is a part "
            "of; call it on that one"
        )
    first = last = storage_offset or 0
    size = as_shape("as_strided", [size])
    require(first >= 0, "as_strided: the offset {} is negative", first)
    for k, (count, step) in enumerate(list(zip(size, stride, strict=True))):
        require(step >= 0, "as_strided: the stride {} is negative", step)
        first, last = first + step * _prim.axis(k), last + step * (count - 1)
    require(last < input.numel(), "as_strided: element {} is outside {}", last, input.numel())
    return _prim.view(flatten(input), list(size), [first])


def _at_least(rank: int, tensors: tuple[Any, ...]) -> Any:
    def lifted(x: Tensor) -> Tensor:
        while x.dim() < rank:
            x = unsqueeze(x, 2 if x.dim() == 2 else 0)
        return x

    if len(tensors) == 1 and isinstance(tensors[0], Tensor):
        return lifted(tensors[0])
    return tuple([lifted(x) for x in (tensors[0] if len(tensors) == 1 else tensors)])


def atleast_1d(*tensors: Any) -> Any:
    return _at_least(1, tensors)


def atleast_2d(*tensors: Any) -> Any:
    return _at_least(2, tensors)


def atleast_3d(*tensors: Any) -> Any:
    return _at_least(3, tensors)


@op
def detach(input: Tensor) -> Tensor:
    return _prim.detach(input)
