"""Subscripts: x[...] and x[...] = y."""

from typing import Any

import _prim

from ._checks import as_int, broadcast, conform, is_one, position, product, require
from ._creation import tensor
from ._gather import ASSIGN, SUM, bounded, is_better_in_place, put_rows, rows_in_blocks, take_rows
from ._op import op
from ._promotion import as_tensor_of
from ._tensor import Tensor
from ._views import movedim


def _from_front(index: int, size: int) -> int:
    return _prim.select(index < 0, index + size, index)


def sliced(part: slice, size: int) -> tuple[int, int, int]:
    """The start, length and step of a slice of an axis."""
    step = 1 if part.step is None else as_int(part.step)
    require(step > 0, "a slice of a tensor needs a positive step, not {}; use flip", step)
    first = 0 if part.start is None else as_int(part.start)
    last = size if part.stop is None else as_int(part.stop)
    start, stop = _from_front(first, size), _from_front(last, size)
    if _prim.proves(first < 0) and part.stop is None:
        begin, span = _prim.maximum(start, 0), _prim.minimum(-first, size)
    else:
        begin = _prim.maximum(start, 0)
        span = _prim.maximum(_prim.minimum(stop, size) - begin, 0)
    if not _prim.is_known(span) and (
        is_one(stop - start) or (part.stop is not None and is_one(last - first))
    ):
        # Only an axis known to be 1 can broadcast or be squeezed, which matters more than
        # that such a slice may be empty.
        for condition in (start >= 0, start < size, stop == start + 1):
            require(condition, "the slice {}:{} is outside an axis of size {}", first, last, size)
        return start, 1, 1
    return begin, (span + step - 1) // step, step


def _items(x: Tensor, index: Any) -> list[Any]:
    """One item per axis of `x`, or per several for a mask, with None for each new axis."""
    if isinstance(index, list) and any(
        [
            i is None or isinstance(i, (slice, list)) or _prim.is_tensor(i) and i.dim() > 0
            for i in _prim.samples(index)
        ]
    ):
        index = tuple(index)
    items, used = [], 0
    for item in index if isinstance(index, tuple) else [index]:
        if hasattr(item, "__tensor__"):
            item = tensor(item)
        if isinstance(item, (list, tuple, range)):
            item = tensor(item, dtype=int if _prim.proves(len(item) == 0) else None)
        if isinstance(item, bool):
            item = tensor(item)
        if _prim.is_tensor(item) and item.dtype.is_floating_point:
            raise IndexError(f"a tensor of {item.dtype} cannot be an index")
        if _is_mask(item):
            used += item.dim()
        elif item is not None and item is not ...:
            used += 1
        items.append(item)
    spare = _prim.rank(x) - used
    if spare < 0:
        raise IndexError(f"{used} indices are too many for a tensor of shape {list(x.shape)}")
    dots = [k for k, item in enumerate(items) if item is ...]
    if len(dots) > 1:
        raise IndexError("an index may hold only one ellipsis")
    at = dots[0] if dots else len(items)
    return items[:at] + [slice(None)] * spare + items[at + 1 :]


def _is_mask(item: Any) -> bool:
    return _prim.is_tensor(item) and _prim.dtype(item) in ("bool", "u8")


def _split(x: Tensor, index: Any) -> tuple[Tensor, list[tuple[int, Tensor]]]:
    """The view that the plain items select, and each tensor item with its first axis there."""
    sizes = _prim.shape(x)
    shape: list[int] = []
    where: list[int] = []
    tensors = []

    def keep(start: int, length: int, step: int) -> None:
        where.append(start + step * _prim.axis(len(shape)))
        shape.append(length)

    for item in _items(x, index):
        if item is None:
            shape.append(1)
        elif isinstance(item, slice):
            keep(*sliced(item, sizes[len(where)]))
        elif _is_mask(item) and item.dim() == 0:
            tensors.append((len(shape), item[None]))
            shape.append(1)
        elif _prim.is_tensor(item) and item.dim() > 0:
            tensors.append((len(shape), item))
            for _ in [None] * (item.dim() if _is_mask(item) else 1):
                keep(0, sizes[len(where)], 1)
        else:
            where.append(position("index", as_int(item), sizes[len(where)], len(where)))
    return _prim.view(x, shape, where), tensors


class _Selection:
    """The elements that tensor indices pick, as rows of a matrix."""

    def __init__(self, x: Tensor, tensors: list[tuple[int, Tensor]]) -> None:
        axes: list[int] = []
        indices = []
        for first, item in tensors:
            covered = item.dim() if _is_mask(item) else 1
            axes += list(range(first, first + covered))
            sizes = x.shape[first : first + covered]
            if _is_mask(item):
                mask = conform("index", "the mask", item, sizes)
                indices.append((mask.flatten().nonzero()[:, 0], product(sizes)))
            else:
                size = sizes[0]
                item = item.long()
                item = item.where((item >= 0) | (item < -size), item + size)
                indices.append((item if len(tensors) == 1 else bounded("index", item, size), size))
        self.lead = broadcast("index", *[item.shape for item, _ in indices])
        self.rows = indices[0][0]
        for item, size in indices[1:]:
            self.rows = self.rows * size + item
        # The indices' axes take the place of the indexed ones if those are adjacent.
        self.place = axes[0] if axes[-1] - axes[0] == len(axes) - 1 else 0
        size = product([size for _, size in indices])
        if self.place and is_better_in_place(x, self.place, self.rows, size):
            blocks = list(x.shape[: self.place])
            self.rows = rows_in_blocks("index", blocks, self.rows, size)
            self.lead, self.place, axes = blocks + self.lead, 0, list(range(axes[-1] + 1))
        self.source = movedim(x, axes, list(range(len(axes))))
        self.rest = list(self.source.shape[len(axes) :])
        self.matrix = self.source.reshape(product(self.source.shape[: len(axes)]), *self.rest)

    def _lead_axes(self, first: int) -> list[int]:
        return list(range(first, first + len(self.lead)))

    def read(self) -> Tensor:
        found = take_rows("index", self.matrix, self.rows)
        return _prim.copy(movedim(found, self._lead_axes(0), self._lead_axes(self.place)))

    def write(self, value: Any, mode: int) -> None:
        shape = self.rest[: self.place] + self.lead + self.rest[self.place :]
        values = _stretched("index assignment", value, self.matrix, shape)
        values = movedim(values, self._lead_axes(self.place), self._lead_axes(0))
        result = put_rows("index assignment", self.matrix, self.rows, values, mode)
        _prim.assign(self.source, result.view(self.source.shape))


def _stretched(name: str, value: Any, like: Tensor, shape: list[int]) -> Tensor:
    """`value` with the type of `like` and this shape. Leading axes of size 1 may be dropped."""
    if isinstance(value, (list, tuple)):
        value = tensor(value, dtype=like.dtype)
    value = value.to(like.dtype) if isinstance(value, Tensor) else as_tensor_of(value, like.dtype)
    given = list(value.shape)
    message = name + ": a value of shape {} does not fit shape {}"
    while value.dim() > len(shape):
        require(value.size(0) == 1, message, given, shape)
        value = value[0]
    for have, want in zip(list(value.shape), shape[len(shape) - value.dim() :], strict=True):
        if not is_one(have):
            require(have == want, message, given, shape)
    return _prim.expand(value, shape)


def overwrite(name: str, x: Tensor, value: Any) -> None:
    _prim.assign(x, _stretched(name, value, x, list(_prim.shape(x))))


def read(x: Tensor, index: Any) -> Tensor:
    view, tensors = _split(x, index)
    return _prim.lay_out_like(_Selection(view, tensors).read(), view) if tensors else view


def write(x: Tensor, index: Any, value: Any, mode: int = ASSIGN) -> None:
    view, tensors = _split(x, index)
    single = value.dim() == 0 if isinstance(value, Tensor) else isinstance(value, (int, float))
    if not tensors:
        overwrite("index assignment", view, value if mode == ASSIGN else view + value)
    elif mode == ASSIGN and single and len(tensors) == 1 and _is_mask(tensors[0][1]):
        first, mask = tensors[0]
        mask = conform("index", "the mask", mask, view.shape[first : first + mask.dim()])
        view.masked_fill_(mask[(..., *[None] * (view.dim() - first - mask.dim()))], value)
    else:
        _Selection(view, tensors).write(value, mode)


@op
def index_put(input: Tensor, indices: Any, values: Tensor, accumulate: bool = False) -> Tensor:
    result = input.clone()
    index = tuple([slice(None) if item is None else item for item in indices])
    write(result, index, values, SUM if accumulate else ASSIGN)
    return result
