"""Sampling an image at positions that a tensor gives."""

from typing import Any

import _prim

from ._checks import Shape, conform, require_option, require_rank
from ._compare import where
from ._creation import arange, meshgrid, ones_like
from ._join import stack
from ._tensor import Tensor


def _pixels(place: Tensor, size: int, padding_mode: str, corners: bool) -> Tensor:
    """From [-1, 1] to positions along an axis."""
    span, low = (size - 1, 0.0) if corners else (size, -0.5)
    share = (place + 1) / 2
    if padding_mode == "reflection":
        share = 1 - (share % 2 - 1).abs()
    result = share * span + low
    return result if padding_mode == "zeros" else result.clamp(0, size - 1)


def grid_sample(
    input: Tensor,
    grid: Tensor,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool | None = None,
) -> Tensor:
    name = "grid_sample"
    if mode == "bicubic":
        _prim.unsupported("grid_sample: the mode 'bicubic' is not supported")
    require_option(name, "mode", mode, "bilinear", "nearest")
    require_option(name, "padding_mode", padding_mode, "zeros", "border", "reflection")
    require_rank(name, "the input", input, 4, 5)
    require_rank(name, "the grid", grid, input.dim())
    sizes = input.shape[2:]
    grid = conform(name, "the grid", grid, (len(input), *grid.shape[1:-1], len(sizes)))
    batch = arange(len(input)).view(-1, *[1] * len(sizes))
    corners: list[tuple[Any, list[Tensor]]] = [(1, [batch])]  # a weight, and an index
    for k, size in enumerate(list(sizes)):
        place = _pixels(grid[..., -1 - k], size, padding_mode, bool(align_corners))
        low = place.floor().detach()
        taps = (
            [(1, place.round())]
            if mode == "nearest"
            else [(1 - (place - low), low), (place - low, low + 1)]
        )
        corners = [
            (
                where((at >= 0) & (at < size), ones_like(at) * weight * share, 0),
                [*index, at.long().clamp(0, size - 1)],
            )
            for weight, index in corners
            for share, at in taps
        ]
    pixels = input.movedim(1, -1)
    blend = sum([pixels[tuple(index)] * weight[..., None] for weight, index in corners])
    return blend.movedim(-1, 1).clone()


def affine_grid(theta: Tensor, size: Shape, align_corners: bool | None = None) -> Tensor:
    batch, _, *sizes = size
    theta = conform("affine_grid", "theta", theta, (batch, len(sizes), len(sizes) + 1))
    lines = [
        (2 * arange(n, dtype=theta.dtype) + 1 - n) / _prim.maximum(n - bool(align_corners), 1)
        for n in sizes
    ]
    planes = meshgrid(lines)
    points = stack([*planes[::-1], ones_like(planes[0])], -1)
    return (points.flatten(0, -2) @ theta.mT).unflatten(1, sizes)
