"""Copies that reorder, repeat or mask elements."""

from typing import Any

import _prim

from ._checks import as_int, as_ints, as_shape, axes, axis, conform, require, require_rank
from ._creation import arange, finish, ones, positions
from ._gather import take_rows
from ._join import cat
from ._op import op
from ._order import searchsorted
from ._tensor import Tensor
from ._views import strip


def reverse(x: Tensor, k: int) -> Tensor:
    """A view, unlike flip."""
    return strip(x, k, x.size(k) - 1, x.size(k), -1)


@op
def flip(input: Tensor, *which: Any, dims: Any = None) -> Tensor:
    chosen = as_ints(which if dims is None else [dims])
    for k in axes("flip", chosen, input.dim()) if chosen else []:
        input = reverse(input, k)
    return input.clone()


@op
def flipud(input: Tensor) -> Tensor:
    return flip(input, 0)


@op
def fliplr(input: Tensor) -> Tensor:
    return flip(input, 1)


@op
def rot90(input: Tensor, k: int = 1, dims: Any = (0, 1)) -> Tensor:
    for _ in list(range(k % 4)):
        input = flip(input, dims[1]).transpose(*dims)
    return input.clone()


@op
def roll(input: Tensor, shifts: Any, dims: Any = None) -> Tensor:
    if dims is None or (isinstance(dims, (tuple, list)) and not dims):
        return roll(input.flatten(), shifts, 0).view(input.shape)
    shifts, dims = as_ints([shifts]), as_ints([dims])
    require(len(shifts) == len(dims), "roll: shifts {} and dims {} differ in length", shifts, dims)
    for shift, dim in zip(shifts, dims, strict=True):
        k = axis("roll", dim, input.dim())
        size = input.size(k)
        moved = _prim.minimum(shift % _prim.maximum(size, 1), size)
        input = cat([strip(input, k, size - moved, moved), strip(input, k, 0, size - moved)], k)
    return input


def _repeated(x: Tensor, k: int, count: int, each: bool) -> Tensor:
    """Repeats the whole of an axis, or each element of it."""
    if _prim.proves(count == 1):
        return x
    spread = x.unsqueeze(k + each)
    shape = list(spread.shape)
    shape[k + each] = count
    return spread.expand(shape).flatten(k, k + 1)


@op
def tile(input: Tensor, *counts: Any, dims: Any = None) -> Tensor:
    repeats = as_shape("repeat", counts if dims is None else [dims])
    x = input[(None,) * (len(repeats) - input.dim())]
    for k, count in enumerate(repeats, x.dim() - len(repeats)):
        x = _repeated(x, k, count, False)
    return x.clone()


@op
def repeat_interleave(
    input: Tensor, repeats: Any = None, dim: int | None = None, *, output_size: int | None = None
) -> Tensor:
    name = "repeat_interleave"
    if repeats is None:
        input, repeats = arange(len(input), dtype=input.dtype), input
    x = input.flatten() if dim is None else input
    k = axis(name, dim or 0, x.dim())
    if not isinstance(repeats, Tensor) or _prim.proves(repeats.numel() == 1):
        result = _repeated(x, k, as_shape(name, [as_int(repeats)])[0], True).clone()
    else:
        repeats = conform(name, "repeats", repeats, [x.size(k)]).long()
        require((repeats >= 0).all().item(), name + ": a count is negative")
        sources = searchsorted(
            repeats.cumsum(0), arange(_prim.item(repeats.sum().clamp(min=0), 0)), right=True
        )
        result = take_rows(name, x.movedim(k, 0), sources).movedim(0, k).clone()
    if output_size is None:
        return result
    return conform(name, "the result", result, [*x.shape[:k], output_size, *x.shape[k + 1 :]])


def _offsets(name: str, x: Tensor) -> Tensor:
    """How far each element of a matrix lies above the main diagonal."""
    require(x.dim() >= 2, name + ": shape {} has fewer than 2 axes", list(x.shape))
    return positions(x.shape[-2:], 1) - positions(x.shape[-2:], 0)


@op
def tril(input: Tensor, diagonal: int = 0) -> Tensor:
    return input.masked_fill(_offsets("tril", input) > diagonal, 0)


@op
def triu(input: Tensor, diagonal: int = 0) -> Tensor:
    return input.masked_fill(_offsets("triu", input) < diagonal, 0)


def tril_indices(
    row: int, col: int, offset: int = 0, *, dtype: Any = int, **options: Any
) -> Tensor:
    return finish(tril(ones(row, col), offset).nonzero().t().to(dtype), **options)


def triu_indices(
    row: int, col: int, offset: int = 0, *, dtype: Any = int, **options: Any
) -> Tensor:
    return finish(triu(ones(row, col), offset).nonzero().t().to(dtype), **options)


@op
def diag_embed(input: Tensor, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    side = input.size(-1) + abs(offset)
    result = input.new_zeros(*input.shape[:-1], side, side)
    result.diagonal(offset, -2, -1).copy_(input)
    return result.movedim((-2, -1), (dim1, dim2))


@op
def diag(input: Tensor, diagonal: int = 0) -> Tensor:
    require_rank("diag", "the input", input, 1, 2)
    return diag_embed(input, diagonal) if input.dim() == 1 else input.diagonal(diagonal).clone()


@op
def diagflat(input: Tensor, offset: int = 0) -> Tensor:
    return diag_embed(input.flatten(), offset)


@op
def diff(
    input: Tensor, n: int = 1, dim: int = -1, prepend: Any = None, append: Any = None
) -> Tensor:
    x = cat([part for part in (prepend, input, append) if part is not None], dim).movedim(dim, 0)
    for _ in list(range(n)):
        x = x[1:] != x[:-1] if x.dtype.code == "bool" else x[1:] - x[:-1]
    return x.movedim(0, dim).clone()


def _trapezoids(y: Tensor, x: Tensor | None, dx: Any, dim: int) -> Tensor:
    """The area over each interval, with that axis last."""
    if x is not None:
        dx = (x.movedim(dim, -1) if x.dim() == y.dim() else x).diff()
    y = y.movedim(dim, -1)
    return (y[..., :-1] + y[..., 1:]) * dx / 2


def trapezoid(y: Tensor, x: Tensor | None = None, *, dx: Any = 1, dim: int = -1) -> Tensor:
    return _trapezoids(y, x, dx, dim).sum(-1)


def cumulative_trapezoid(
    y: Tensor, x: Tensor | None = None, *, dx: Any = 1, dim: int = -1
) -> Tensor:
    return _trapezoids(y, x, dx, dim).cumsum(-1).movedim(-1, dim)


@op
def select_scatter(input: Tensor, src: Tensor, dim: int, index: int) -> Tensor:
    result = input.clone()
    result.select(dim, index).copy_(src)
    return result


@op
def slice_scatter(
    input: Tensor, src: Tensor, dim: int = 0, start: Any = None, end: Any = None, step: int = 1
) -> Tensor:
    result = input.clone()
    result.movedim(dim, 0)[start:end:step] = src.movedim(dim, 0)
    return result


def pixel_shuffle(input: Tensor, upscale_factor: int) -> Tensor:
    blocks = input.unflatten(-3, (-1, upscale_factor, upscale_factor))
    return blocks.movedim((-4, -3), (-3, -1)).flatten(-2).flatten(-3, -2).clone()


def pixel_unshuffle(input: Tensor, downscale_factor: int) -> Tensor:
    blocks = input.unflatten(-1, (-1, downscale_factor)).unflatten(-3, (-1, downscale_factor))
    return blocks.movedim((-3, -1), (-4, -3)).flatten(-5, -3).clone()


def channel_shuffle(input: Tensor, groups: int) -> Tensor:
    return input.unflatten(1, (groups, -1)).transpose(1, 2).flatten(1, 2).clone()
